"""Intervals and tests, as functions of a tally. May import `_verbs` and below, no engine."""
