"""Random address programs, a model of a cluster, and a check of Localize against it."""
