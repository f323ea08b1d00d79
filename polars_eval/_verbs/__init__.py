"""Each verb, as a function from a tally to a table. May import `_tally` and below, no engine."""
