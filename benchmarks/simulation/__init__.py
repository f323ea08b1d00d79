"""The simulation that `benchmarks/coverage.py` prints."""
