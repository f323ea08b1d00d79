"""The tally of tests that pair the rows of two models, or resample them."""

from polars_eval._tally.tally import Tally


class Outcomes(Tally):
    """The finest: `actual, predicted`, the details and any `weight` of each row that counts.

    `predicted` is the model's output, such as a score or its loss. With a `count`, a row stands
    for that many equal ones.
    """
