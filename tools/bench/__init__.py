"""The benchmarks that need no GPU. Run them with `tools/dev bench`."""
