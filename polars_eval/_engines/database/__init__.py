"""The engine for a table in a database, which it reads with plain `SELECT`s.

Only `table.py` may be imported without the `database` extra.
"""
