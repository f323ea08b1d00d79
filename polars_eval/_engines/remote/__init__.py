"""What Spark and databases share: they merge rows, and `_engines.polars` tallies what is left."""
