"""`--unanswered wrong`: give a wrong prediction to each labelled row that has none."""

from collections.abc import Mapping
from math import inf
from typing import Any

import polars as pl

from polars_eval._cli.source import column
from polars_eval._cli.uses import MODELS, Use
from polars_eval._errors import EvalError, refusal
from polars_eval._inputs.labels import is_text
from polars_eval._options import as_list

NO_ANSWER = "(unanswered)"


def without_meaning(what: str) -> EvalError:
    return EvalError(
        f"--unanswered wrong has no meaning for {what}; leave it out, or judge classes with "
        "--y-pred, or with --y-score and --threshold"
    )


def as_wrong(
    frame: pl.LazyFrame, arguments: Mapping[str, Any], uses: Mapping[str, Use], *, is_macro: bool
) -> tuple[pl.LazyFrame, dict[str, Any]]:
    """Fill in the predictions. A macro average also gets `labels`, which leave the filling out."""
    schema, actual = frame.collect_schema(), arguments["y_true"]
    models = {name: use for name, use in uses.items() if use.option in MODELS and name in schema}
    filled, settled = frame, dict(arguments)
    for name, use in models.items():
        if use.kind == "number" and {"threshold", f"threshold_{use.option}", "at"} & {*arguments}:
            width = schema[name] if schema[name].is_float() else pl.Float64
            worst = _worst_score(actual, arguments, schema).cast(width)
            filled = filled.with_columns(column(name).cast(width).fill_null(worst))
            continue
        if use.kind != "label":
            raise without_meaning("lists" if use.kind == "labels" else "a metric of scores")
        answer = _answer(name, schema[name], schema[actual])
        seen = frame.select(actual=column(actual), answer=answer).unique().collect()
        labelled = seen.drop_nulls("actual")
        can_match = is_text(seen["actual"].dtype) == is_text(seen["answer"].dtype)
        if not (labelled["answer"].has_nulls() and can_match):
            continue
        truths, answers = (set(each.drop_nulls()) for each in labelled)
        wrong = _opposite(actual, truths, answers, arguments, schema)
        if wrong is None:
            if "kappa_weights" in arguments:
                raise EvalError(
                    "--kappa-weights needs each prediction's place among the classes, which an "
                    "unanswered row lacks; leave out either that or --unanswered"
                )
            is_word = is_text(schema[actual])
            wrong = (
                pl.lit(NO_ANSWER) if is_word else pl.lit(min(0, *truths, *answers) - 1, pl.Int64)
            )
            if is_macro and "labels" not in arguments and "pos_label" not in arguments:
                settled["labels"] = _classes_to_average(frame, arguments, truths, answers)
        filled = filled.with_columns(pl.coalesce(answer, wrong).alias(name))
    return filled, settled


def _answer(name: str, dtype: pl.DataType, of_labels: pl.DataType) -> pl.Expr:
    """Give the predictions, with null for a blank one."""
    if not is_text(of_labels if dtype == pl.Null else dtype):
        return column(name).cast(of_labels) if dtype == pl.Null else column(name)
    text = column(name).cast(pl.String)
    return pl.when(text.str.strip_chars() != "").then(text)


def _worst_score(actual: str, arguments: Mapping[str, Any], schema: pl.Schema) -> pl.Expr:
    """Give a score on the wrong side of the thresholds, and a probability if one will do."""
    cuts = as_list(arguments.get("at"))
    low, high = (0, 1) if cuts and all(0 < cut <= 1 for cut in cuts) else (-inf, inf)
    return pl.when(_is_positive(actual, arguments, schema)).then(low).otherwise(high)


def _is_positive(actual: str, arguments: Mapping[str, Any], schema: pl.Schema) -> pl.Expr:
    """A `pos_label` of the wrong type matches nothing here, and the verb then refuses it."""
    label = arguments.get("pos_label", 1)
    if is_text(schema[actual]) or isinstance(label, str):
        return column(actual).cast(pl.String) == str(label)
    return column(actual).cast(pl.Float64) == float(label)


def _opposite(
    actual: str,
    truths: set[Any],
    answers: set[Any],
    arguments: Mapping[str, Any],
    schema: pl.Schema,
) -> pl.Expr | None:
    """Where the call has a positive and a negative class, give each row the other one."""
    seen = truths | answers
    negatives = sorted([truths - {1}, answers - {1}], key=lambda each: 0 in each)
    if negatives == [{-1}, {0}] and not {0, -1} <= {*arguments.get("labels", ())}:
        raise EvalError(
            "the labels and the predictions are 0/1 and -1/1; "
            "spell the classes alike in both, or list both in --labels"
        )
    is_coded = seen <= {0, 1} or seen <= {-1, 1}
    positive = arguments.get("pos_label", 1 if is_coded else None)
    # To fill in a misspelt positive class would hide that it never occurs.
    if positive is None or (positive not in seen and len(seen) > 1):
        return None
    if is_text(schema[actual]) != isinstance(positive, str):
        return None
    spare = NO_ANSWER if isinstance(positive, str) else int(positive == 0)
    negative = min(truths - {positive} or answers - {positive} or {spare})
    kind = bool if schema[actual] == pl.Boolean else type(negative)
    is_positive = _is_positive(actual, arguments, schema)
    return pl.when(is_positive).then(pl.lit(kind(negative))).otherwise(pl.lit(kind(positive)))


def _classes_to_average(
    frame: pl.LazyFrame, arguments: Mapping[str, Any], truths: set[Any], answers: set[Any]
) -> list[Any]:
    """Give the true labels, where they are evidently the classes of every group."""
    actual, fix = column(arguments["y_true"]), "list the classes to average with {labels=}"
    if strays := answers - truths:
        text = "the prediction {value!r} never occurs among the labels, and may be a class; "
        raise refusal(text + fix, value=min(strays))
    if keys := [*as_list(arguments.get("by")), *as_list(arguments.get("slice"))]:
        groups = frame.filter(actual.is_not_null()).group_by(map(column, dict.fromkeys(keys)))
        fewest = groups.agg(__eval_classes=actual.n_unique()).select(pl.min("__eval_classes"))
        if fewest.collect().item() < len(truths):
            raise refusal("some groups lack some of the classes; " + fix)
    return sorted(truths)
