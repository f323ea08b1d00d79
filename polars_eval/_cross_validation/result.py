"""The result of `cross_validate`."""

import os
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Literal

import polars as pl

from polars_eval._api.results import compare_folds
from polars_eval._cross_validation.out_of_fold import Tested, report_arguments, side_by_side_models
from polars_eval._cross_validation.scoring import SCORABLE
from polars_eval._docstrings import described
from polars_eval._errors import refusal
from polars_eval._metrics.registry import SYNONYMS
from polars_eval._options import bad_option, one_of


@dataclass(frozen=True)
class CrossValidation:
    """What `cross_validate` found.

    Each table ends in `model` for a mapping of models, and in `train_size` with `train_sizes`.
    """

    __module__ = "polars_eval"  # so that a pickle holds the public name

    predictions: pl.DataFrame
    """The test rows with `repeat, fold, y_pred`, and `y_score` or each `y_score_<class>`; with
    `threshold="best"`, also the fold's `threshold`."""
    folds: pl.DataFrame
    """`repeat, fold, split, metric, value`, with `n_unanswered` if labelled rows got no answer."""
    summary: pl.DataFrame
    """`split, metric, mean, std, n_folds`, over the folds where the metric is defined."""
    models: Any = None
    """With `keep_models`, the fitted models in the order of `folds`: `models[i]`, and
    `models[name][train_size][i]` with a mapping and `train_sizes`."""
    test_fraction: float | None = None
    """The share of a fold's rows that are tested, on average."""
    _tested: Tested | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"CrossValidation of {self.predictions.height} predictions\n{self.summary}"

    @described()
    def compare(
        self,
        metric: str | None = None,
        *,
        level: float = 0.95,
        adjust: Literal["holm"] | None = "holm",
        higher_is_better: bool | None = None,
    ) -> pl.DataFrame:
        """Test each pair of models on the test folds, by Nadeau and Bengio's corrected t-test.

        Parameters
        ----------
        metric
            One of the `metrics` that were computed; by default the first.
        higher_is_better
            The metric's direction. Needed only if its name does not say.

        Returns
        -------
        `model_a, model_b`, `train_size` if there is one, and the columns of `compare_folds`.

        Examples
        --------
        >>> df = pl.DataFrame({"x": range(100), "y_true": [0] * 50 + [1] * 50})
        >>> rules = {"fair": lambda *p: p[2]["x"] >= 48, "strict": lambda *p: p[2]["x"] >= 90}
        >>> tests = df.eval.cross_validate(rules).compare("accuracy")
        >>> tests.select("model_a", "model_b", pl.col("difference").round(2), "better").row(0)
        ('fair', 'strict', 0.38, 'a')
        """
        tested = self.folds.filter(split="test")
        names = tested["model"].unique(maintain_order=True).to_list() if "model" in tested else []
        if len(names) < 2:
            raise refusal("compare needs two or more models; pass a mapping of names as {model}")
        metric = computed_metric(tested, metric)
        if higher_is_better is None:
            known = SCORABLE.get(SYNONYMS.get(metric, metric))
            if known is None or known.better is None:
                raise bad_option("metric", metric, "has no direction; pass {higher_is_better=}")
            higher_is_better = known.better == "higher"
        values = tested.filter(metric=metric)
        sizes = ["train_size"] if "train_size" in tested else []
        keys = ["repeat", "fold", *sizes]
        pairs = pl.DataFrame(list(combinations(names, 2)), ["model_a", "model_b"], orient="row")
        pairs = pairs.with_row_index("pair")
        with_a = pairs.join(values.select(*keys, model_a="model", a="value"), "model_a")
        paired = with_a.join(values.select(*keys, model_b="model", b="value"), ["model_b", *keys])
        tests = compare_folds(
            paired.sort("pair", *keys),
            "a",
            "b",
            higher_is_better=higher_is_better,
            test_fraction=self.test_fraction,
            level=level,
            adjust=adjust,
            by=["pair", *sizes],
        )
        named = pairs.join(tests, "pair", maintain_order="right").drop("pair")
        return named.with_columns(metric=pl.lit(metric))

    @described()
    def wide(self, values: Literal["y_score", "y_pred"] | None = None) -> pl.DataFrame:
        """Give the test rows with a column for each model, as the verbs take several.

        Parameters
        ----------
        values
            What those columns hold: by default the scores, if any model gave some. The scores of
            many classes are a list, in the sorted order of the classes.

        Returns
        -------
        The table's columns, `repeat, fold`, any `train_size`, `eval_row`, and the models, which
        replace any columns of their names. `eval_row` numbers the table's rows, so it is the
        `cluster` that keeps a row's repeats together.

        Examples
        --------
        >>> df = pl.DataFrame({"x": range(10), "y_true": [0] * 5 + [1] * 5})
        >>> rules = {"up": lambda *p: p[2]["x"], "down": lambda *p: -p[2]["x"]}
        >>> wide = df.eval.cross_validate(rules, threshold=5).wide()
        >>> wide.eval.auc(y_score=["up", "down"])["auc"].to_list()
        [1.0, 0.0]
        """
        return side_by_side_models(self._each_model(self.predictions), self._about(), values)

    @described()
    def report(self, path: str | os.PathLike[str] | None = None, **options: Any) -> Any:
        """Run `report` on the test rows, at the largest training size.

        It gets the labels, weights and costs of the loop. Each of the loop's `groups`, or else all
        the repeats of a row, is one cluster.

        Parameters
        ----------
        path
            A file to write at once: Markdown if it ends in `.md`, and otherwise HTML.
        **options
            Other arguments of `report`, such as `by` for the columns whose groups are compared,
            `features` for those to search for weak slices, `title` and `weight_kind`.

        Returns
        -------
        A `Report`, or with `path`, the path that was written.

        Examples
        --------
        >>> df = pl.DataFrame({"x": range(100), "y_true": [0] * 50 + [1] * 50})
        >>> result = df.eval.cross_validate(lambda train, labels, test: test["x"] >= 48)
        >>> result.report().findings.select("question", "status").row(0)
        ('Is it good?', 'good')
        """
        rows = self.predictions
        if "train_size" in self.folds:
            rows = rows.filter(pl.col("train_size") == pl.max("train_size"))
        cluster = options.pop("cluster", None)
        table, own = report_arguments(self._each_model(rows), self._about(), cluster)
        if options.get("threshold") is not None:
            del own["y_pred"]
        frame: Any = table  # The report is a front end, which is reached through the namespace.
        return frame.eval.report(path=path, **own | options)

    def _each_model(self, rows: pl.DataFrame) -> dict[str | None, pl.DataFrame]:
        if "model" not in self.folds:
            return {None: rows}
        each = rows.partition_by("model", as_dict=True, include_key=False)
        return {name: own for (name,), own in each.items()}

    def _about(self) -> Tested:
        if self._tested is None:
            raise refusal("this result does not say which rows were tested; run the loop again")
        return self._tested


# doctest passes over a class that claims another module.
__test__ = {"compare": CrossValidation.compare, "wide": CrossValidation.wide}


def computed_metric(table: pl.DataFrame, metric: str | None) -> str:
    """Find a metric, or a synonym of it, in `folds` or `summary`. By default it is the first."""
    names: list[str] = table["metric"].unique(maintain_order=True).to_list()
    if metric is None:
        return names[0]
    alike = (name for name in names if SYNONYMS.get(name, name) == SYNONYMS.get(metric, metric))
    return one_of("metric", metric if metric in names else next(alike, metric), names)


def summarise(folds: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Make `summary` from `folds`, for each value of some further keys."""
    value = pl.col("value")
    summary = folds.group_by("split", "metric", *keys, maintain_order=True).agg(
        mean=value.mean(), std=value.std(), n_folds=value.count().cast(pl.Int64)
    )
    return summary.select("split", "metric", "mean", "std", "n_folds", *keys)
