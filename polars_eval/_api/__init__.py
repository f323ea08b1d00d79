"""The public functions: arguments, to a request, to an engine, to a verb. May import all four."""
