"""How sure the verdict is: what its ranges mean, what they assume, and what was left out."""

from __future__ import annotations

import polars as pl

from polars_eval._api.requests import ask
from polars_eval._inputs.columns import Columns, name_of
from polars_eval._inputs.kinds import ByClass
from polars_eval._inputs.models import Model
from polars_eval._inputs.terms import when
from polars_eval._report.parts import Finding, Row, percent
from polars_eval._report.study import Study
from polars_eval._tally.tally import Tally

_FEW_CLUSTERS = 20
"""Below this, `benchmarks/coverage.py` does not vouch for the limits."""


def certainty(study: Study, estimates: list[Row]) -> list[Finding]:
    """Word the assumptions, given a row of `interval` for each model."""
    headline = f"Ranges in brackets are {study.level * 100:g}% confidence intervals, "
    detail = [
        "They hold the values that these rows leave plausible, if no model was trained on them. "
        "\u201cNot shown\u201d means too little evidence, not that there is no difference."
    ]
    few = False
    if study.cluster is None:
        headline += "for independent rows."
        detail.append("If one customer or patient has several rows, name it as the cluster.")
    else:
        count = max(row["n_clusters"] for row in estimates)
        headline += f"for {count:,} independent cluster{'s' * (count != 1)} "
        headline += f"of rows, by {name_of(study.cluster)}."
        few = count < _FEW_CLUSTERS
        detail += [f"With under {_FEW_CLUSTERS} clusters, take them as rough."] * few
    if study.count is not None and study.rankers:
        detail.append(
            "If the scores were rounded for a tally, every figure is that of the rounded scores."
        )
    if study.weight is not None:
        detail.append(_weights(study, name_of(study.weight)))
    if max(len(study.rankers), len(study.deciders)) > 1:
        detail.append("The leading model was picked on these rows, which flatters it a little.")
    sizes = pl.DataFrame(estimates).select("model", "n", "n_dropped").unique(maintain_order=True)
    left_out = [*_unanswered(study, sizes), _left_out(sizes)] if sizes["n_dropped"].sum() else []
    detail += [] if left_out else ["No rows were left out."]
    return [Finding("sure", "bad" if few else "plain", headline, " ".join(detail)), *left_out]


def _weights(study: Study, name: str) -> str:
    if study.weight_kind == "importance":
        return f"Each row is taken as one observation, with the importance in {name}."
    return f"Each row is taken to stand for as many rows as {name} counts."


def _unanswered(study: Study, sizes: pl.DataFrame) -> list[Finding]:
    """A model that answers only the easy rows looks good on them, so the verdict must say so."""
    labelled = _labelled_rows(study)
    return [
        Finding(
            "good",
            "bad",
            f"{model} gave no answer for {labelled - n:,} of {labelled:,} labelled rows "
            f"({percent(1 - n / labelled)}).",
            "Its figures leave those rows out, and flatter it if they are the hard ones.",
        )
        for model, n, _ in sizes.rows()
        if n < labelled
    ]


def _labelled_rows(study: Study) -> int:
    def read(columns: Columns) -> Model:
        has_label = when(columns["y_true"].term.is_not_null(), True)
        return Model.of(columns, has_label, has_label, pl.Boolean())

    specs = {"y_true": study.y_true, "y_pred": study.y_true}
    call = ask(study.frame, ByClass(), read, None, weight=study.weight, count=study.count, **specs)
    rows: int = call.run(Tally.sizes)["n"].item()
    return rows


def _left_out(sizes: pl.DataFrame) -> Finding:
    rows, dropped = sizes["n"][0] + sizes["n_dropped"][0], sizes["n_dropped"].to_list()
    most = max(dropped)
    count = f"{'' if min(dropped) == most else 'Up to '}{most:,} of {rows:,} rows"
    each = ", ".join(f"{n:,} ({percent(n / rows)}) for {model}" for model, _, n in sizes.rows())
    headline = f"{count} {'was' if most == 1 else 'were'} left out."
    return Finding("sure", "bad", headline, f"A label or the model's output is missing in {each}.")
