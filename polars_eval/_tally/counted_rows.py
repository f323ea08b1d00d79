"""The tally that users store: rows like their own, each standing for many."""

from polars_eval._tally.tally import Tally


class CountedRows(Tally):
    """A row for each distinct set of a model's details, with its `count` and summed charges."""
