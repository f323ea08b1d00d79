"""Read a table in which a few rows have a true label, and every row a cheap one: its `proxy`."""

from collections.abc import Sequence
from dataclasses import replace

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Columns
from polars_eval._inputs.labels import as_classes, label_checks, read_classes, read_positive
from polars_eval._inputs.models import Model, check_distinct
from polars_eval._inputs.outcomes import read_outcomes
from polars_eval._inputs.predictions import ClassOptions
from polars_eval._metrics.registry import Metric

_NO_LABELS = (
    "{column} is null on every row that has a prediction and a {proxy} label; "
    "give a random sample of those rows their true labels"
)
_NO_ANSWER = (
    "{column} holds {value!r}, which {labels} lacks, and with {proxy} every prediction must be a "
    "class; replace it with the class that it counts as, or list it"
)


def read_with_proxy(metric: Metric, models: Sequence[Columns], classes: ClassOptions) -> Model:
    """Read the rows as `read_outcomes` does, but with the proxy as their actual class.

    The detail `is_gold` says whether a row has a true label, and `truth` whether that is positive.
    """
    truth, proxy = models[0]["y_true"], models[0]["proxy"]
    if truth.stored is not None and truth.stored == proxy.stored:
        text = "{column} is {y_true} as well; name the column that has a cheap label on every row"
        raise refusal(text, column=proxy)
    for columns in models:
        check_distinct(truth, columns["y_pred"])
    is_whole = label_checks([proxy], "compare it with a threshold to make it a label")
    # A model may be its own proxy, as when it is the judge that is being judged.
    roles = {"y_true": replace(proxy, stored=None), "gold": truth}
    as_binary = metric._replace(needs_positive_class=True)
    model = read_outcomes(as_binary, [{**columns, **roles} for columns in models], classes)
    (is_positive,), checks = read_positive([truth], classes.pos_label)
    is_gold = is_positive.is_not_null()
    checks += [check for columns in models for check in _only_classes(columns, classes)]
    checks.append(Check(truth, model.counted, _NO_LABELS, unless_any=model.counted & is_gold))
    details = {**model.details, "is_gold": is_gold, "truth": is_positive.fill_null(False)}
    return replace(model, checks=(*is_whole, *model.checks, *checks), details=details)


def _only_classes(columns: Columns, classes: ClassOptions) -> list[Check]:
    """A prediction that is no class is a miss or a false alarm, and only its label says which."""
    if classes.labels is None or "threshold" in columns:
        return []
    prediction = columns["y_pred"]
    (answer,), dtype, _ = read_classes([prediction])
    listed = as_classes("labels", classes.labels, replace(prediction, dtype=dtype))
    return [Check(prediction, ~answer.is_in(listed), _NO_ANSWER, quotes={"value": answer})]
