"""Bad input is refused by every engine, with the column, the value and the fix."""

import polars as pl
import pytest
from support.errors import IN_THE_CALL, IN_THE_DATA, TEXT, cases, table

import polars_eval as pe


@cases(IN_THE_DATA + IN_THE_CALL)
def test_refused(engine, verb, aggregate, columns, changes, options, message):
    with pytest.raises(engine.error, match=message):
        engine.verb(verb, table(**changes), *columns, **options)
    if aggregate:
        with pytest.raises(engine.error, match=message):
            engine.aggregate(aggregate, table(**changes), *columns, **options)


@cases(IN_THE_CALL)
def test_what_the_schema_reveals_is_raised_at_the_call(
    verb, aggregate, columns, changes, options, message
):
    with pytest.raises(pe.EvalError, match=message):
        getattr(pe, verb)(table(**changes).lazy(), *columns, **options)


@cases(IN_THE_DATA)
def test_the_rest_is_raised_however_little_is_kept(
    verb, aggregate, columns, changes, options, message
):
    result = getattr(pe, verb)(table(**changes).lazy(), *columns, **options, by="g")
    for kept in (result.select("g"), result.select(pl.len()), result.head(1)):
        with pytest.raises(pe.EvalError, match=message):
            kept.collect()


def test_an_eval_error_is_a_value_error_that_shows_text_labels():
    with pytest.raises(ValueError, match="'y' holds 'fraud', 'ok' and 'spam'; say which"):
        table(y=TEXT).eval.auc("y", "p")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda df: df.eval.auc("y", "Pred "), "'Pred ' is not in the table; did you mean 'pred'"),
        (lambda df: df.eval.auc("y", pl.col("q") + 1), "y_score column 'q' is not in the table"),
        (lambda df: df.eval.auc("y", pl.col("p", "w")), "selects 2 columns"),
        (lambda df: df.eval.auc("y", None), "pass a column name"),
        (lambda df: df.eval.auc("y", []), "empty list"),
        (lambda df: df.eval.auc("y", ["p", pl.col("p") * 2]), "'p' twice.*alias"),
        (
            lambda df: df.eval.auc("y", ["p", "w"], by=pl.col("g").alias("model")),
            "'model' is named",
        ),
        (lambda df: df.eval.metrics("y", ["p", "w"], threshold=[0.5]), "1 values for 2 model"),
        (lambda df: df.eval.cost("y", "pred", costs=df), "costs lacks 'actual'"),
        (lambda df: pe.auc(df.rows(), "y", "p"), "got list where a table goes"),
    ],
)
def test_python_arguments(call, message):
    with pytest.raises(pe.EvalError, match=message):
        call(table())


def test_an_id_column_is_refused_as_classes(engine):
    ids = pl.DataFrame({"y_true": range(6_000), "y_pred": range(1, 6_001)})
    with pytest.raises(engine.error, match="more than 5,000 classes"):
        engine.verb("confusion", ids)
    shortest = ids.head(2_501).with_columns(-pl.col("y_pred"))
    with pytest.raises(engine.error, match="more than 5,000 classes"):
        engine.verb("confusion", shortest)
    assert engine.verb("class_metrics", ids).height == 6_001
    assert engine.verb("metrics", ids, average="macro")["f1"][0] == 0
