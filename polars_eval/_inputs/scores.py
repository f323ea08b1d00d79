"""Read one model's scores."""

from polars_eval._errors import refusal
from polars_eval._inputs.columns import Columns, Label
from polars_eval._inputs.labels import read_positive
from polars_eval._inputs.matrices import one_score
from polars_eval._inputs.models import Model, check_distinct
from polars_eval._inputs.numbers import probability_check, read_number
from polars_eval._inputs.rounding import one_grid


def read_scores(
    columns: Columns,
    pos_label: Label | None,
    *,
    probabilities_for: str | None = None,
    role: str = "y_score",
) -> Model:
    """Read scores from `y_true`, `role`, and any `weight` and `count`.

    `probabilities_for` names the feature that needs them to lie in [0, 1], if one does.
    """
    if "threshold" in columns:
        raise refusal(
            "{argument} does not apply to a metric of scores; leave it out", argument="threshold"
        )
    check_distinct(columns["y_true"], columns[role])
    column, shape_checks = one_score(columns[role], columns["y_true"], pos_label)
    score, dtype, score_checks = read_number(column)
    (actual,), checks = read_positive([columns["y_true"]], pos_label)
    checks += [*shape_checks, *score_checks, *one_grid(columns)]
    model = Model.of(columns, actual, score, dtype, *checks)
    if probabilities_for:
        return model.with_checks(probability_check(column, model.counted, probabilities_for))
    return model
