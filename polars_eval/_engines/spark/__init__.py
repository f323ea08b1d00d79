"""The engine for Spark. The cluster shrinks the rows, and `_engines.polars` tallies the rest."""
