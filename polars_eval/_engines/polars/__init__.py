"""The engine for Polars frames, with all that is known of its optimiser and its fast paths."""
