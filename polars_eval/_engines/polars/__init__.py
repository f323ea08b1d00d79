"""The engine for Polars frames: its optimiser's traps, its fast paths. Imports no other engine."""
