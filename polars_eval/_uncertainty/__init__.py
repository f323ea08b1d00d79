"""Intervals, tests and baselines."""

__all__: list[str] = []
