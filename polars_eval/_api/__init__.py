"""The public functions, which join a request, an engine and a verb. May import all three."""
