"""Runs a PTX kernel on the CPU, so that tests can execute what tilefit rewrites."""
