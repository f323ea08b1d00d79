"""The calls that the next recording freezes. Each release stores the text of its own.

Every interval and test names its `method`, and its `weight_kind` if it has weights.
"""

import polars_eval as pe

_COLUMN_OPTIONS = {"weight", "threshold", "stratify", "groups", "fn_cost", "split"}


def _python(columns, options):
    named = (f"{k}={v if k == 'costs' else repr(v)}" for k, v in options.items())
    return [*map(repr, columns), *named]


def _sql(columns, options):
    def value(name, given):
        if given is None:
            return "NULL"
        return given if name in _COLUMN_OPTIONS and isinstance(given, str) else repr(given)

    return [*map(str, columns), *(f'"{k}" := {value(k, v)}' for k, v in options.items())]


def polars(verb, table, *columns, **options):
    return f"{table}.eval.{verb}({', '.join(_python(columns, options))})", None


def macro(verb, table, *columns, **options):
    return f"SELECT * FROM eval_{verb}({', '.join([repr(table), *_sql(columns, options)])})"


def both(*call, **options):
    return polars(*call, **options)[0], macro(*call, **options)


def _of_numbers(name, *numbers, **options):
    python, sql = (", ".join(spell(numbers, options)) for spell in (_python, _sql))
    return f"pe.{name}({python})", f"SELECT * FROM eval_{name}({sql})"


FLAGGED = ("payments", "is_fraud", "flagged")
SCORED = ("payments", "is_fraud", "challenger")
MODELS = ("payments", "is_fraud", ["gappy", "challenger"])
RIVALS = ("payments", "is_fraud", "challenger", "gappy")
HARD = ("cancer", "y_true", "y_pred")
SOFT = ("cancer", "y_true", "y_score")
TIED = ("cancer", "diagnosis", "tied")
DIGITS = ("digits", "digit", "predicted")
COSTS = {"fp_cost": 5, "fn_cost": "amount"}
FOUR_COSTS = {"tp_cost": -1, **COSTS, "tn_cost": 0.25}
HALVES = {"weight": "copies", "by": ["half"]}
SITES = {"pos_label": "malignant", "weight": "share", "by": ["site"]}
_SCORES = {digit: f"p_{digit}" for digit in range(10)}
_MAP = "MAP {" + ", ".join(f"{k}: {v}" for k, v in _SCORES.items()) + "}"
OF_SCORES = ("auc", "gini", "average_precision", "ks", "log_loss", "brier")


def _predictions():
    yield both("confusion", *DIGITS)
    yield both("confusion", *DIGITS, labels=[8, 1], normalize="actual", weight="copies")
    yield both("confusion", *TIED, threshold=0.5, normalize="predicted", **SITES)
    yield polars("confusion", "cancer", "diagnosis", "diagnosis")
    yield both("metrics", *FLAGGED)
    yield both("metrics", *TIED, threshold=0.5, beta=2, **SITES)
    yield both("metrics", *DIGITS, average="macro")
    yield both("metrics", *DIGITS, average="weighted", labels=[3, 8, 11], zero_division=None)
    yield polars("metrics", *DIGITS, average="micro", weight="copies")
    yield polars("metrics", *MODELS, threshold=[0.2, 0.1], by="half")
    yield both("class_metrics", *HARD)
    yield both("class_metrics", *DIGITS, labels=[8, 1], beta=0.5, weight="copies")
    yield both("cost", *FLAGGED)
    yield both("cost", *SCORED, threshold=0.1, **FOUR_COSTS, **HALVES)
    yield both("cost", *DIGITS, costs="prices")
    for verb in ("confusion", "class_metrics", "cost"):
        yield polars(verb, "cancer", "y_true", ["a", "b"])
    for verb in ("confusion", "metrics", "cost"):
        yield polars(verb, "cancer")
        yield polars(verb, "cancer.head(0)")


def _scores():
    for verb in ("roc", "pr", "auc", "score_metrics", "gains", "calibration", "roc_hull"):
        yield both(verb, *SCORED)
        yield both(verb, *TIED, **SITES)
        yield polars(verb, *MODELS, by="half")
        yield polars(verb, "cancer")
    for verb in ("roc", "pr", "auc"):
        yield both(verb, *SCORED, resolution=100)
    yield both("auc", *SCORED, max_fpr=0.1)
    yield both("auc", *SCORED, min_tpr=0.9, **HALVES)
    yield polars("auc", *MODELS, max_fpr=0.1, resolution=100)
    yield polars("gains", *SCORED, bins=4)
    yield both("calibration", *SCORED, bins=4, strategy="quantile")
    unpivot = "WITH long AS (FROM cancer UNPIVOT (p FOR model IN (logistic, naive_bayes))) "
    yield (
        polars("roc_hull", "cancer", "y_true", ["logistic", "naive_bayes"])[0],
        unpivot + "FROM eval_roc_hull('long', y_true, p, model := model)",
    )
    yield both("thresholds", *SOFT)
    yield both("thresholds", *SCORED, at=[0.1], beta=2, **FOUR_COSTS, **HALVES)
    yield polars("thresholds", *MODELS, resolution=2)
    yield both("best_threshold", *SOFT, metric="f1")
    limit = {"at_most": {"predicted_positives": 500}, "resolution": 1000}
    yield both("best_threshold", *SCORED, metric="total_cost", **limit, **COSTS, **HALVES)
    yield polars("best_threshold", *MODELS, metric="recall", at_least={"precision": 0.5})
    for options in ({}, {"average": "weighted", "weight": "copies"}, {"average": "hand_till"}):
        yield (
            polars("multiclass_auc", "digits", "digit", _SCORES, **options)[0],
            macro("multiclass_auc", "digits", "digit", _MAP, **options),
        )
    yield polars("multiclass_auc", "digits", "digit", _SCORES, by="copies")


def _aggregates():
    for name in pe.expr.__all__:
        plain = {"fp_cost": 1, "fn_cost": 4} if name.endswith("_cost") else {}
        options = {**plain, "pos_label": "malignant", "weight": "share"}
        options |= {} if name in OF_SCORES else {"threshold": 0.5}
        options |= {"beta": 2} if name == "fbeta" else {}
        python, sql = (", ".join(spell(TIED[1:], options)) for spell in (_python, _sql))
        yield (
            f"cancer.group_by('site').agg(pe.expr.{name}({python})).sort('site', nulls_last=True)",
            f'SELECT site, eval_{name}({sql}) AS "{name}" FROM cancer GROUP BY 1 ORDER BY 1',
        )
        yield f"cancer.select(pl.col('y_true').eval.{name}({', '.join(_python((), plain))}))", None


def _uncertainty():
    yield both("interval", *FLAGGED, method="wilson")
    yield both("interval", *SCORED, metric="recall", method="exact", threshold=0.1, by=["half"])
    yield both("interval", *DIGITS, metric="accuracy", method="normal", level=0.9)
    yield both("interval", *SCORED, metric="auc", method="delong")
    yield polars("interval", *MODELS, metric="gini", method="delong", by="half")
    yield both("compare", *HARD[:2], "a", "b", method="mcnemar")
    cuts = {"threshold_a": 0.1, "threshold_b": 0.2}
    yield polars("compare", *RIVALS, metric="recall", method="mcnemar", level=0.9, **cuts)
    yield both("compare", *RIVALS, metric="auc", method="delong", adjust="holm", by=["country"])
    yield both("compare", *RIVALS, metric="total_cost", method="paired", **cuts, **COSTS)
    yield polars("compare", *RIVALS, metric="log_loss", method="paired")
    yield polars("compare", *DIGITS, "rival", metric="mean_cost", method="paired", costs="prices")
    folds = ("compare_folds", "results", "new", "old")
    yield both(*folds, higher_is_better=True, method="corrected", test_fraction=0.2)
    yield both(*folds, higher_is_better=False, method="paired", adjust="holm", by=["task"])
    yield _of_numbers("compare_rates", 0.15, 30, 0.25, 5000, method="newcombe")
    yield _of_numbers("compare_rates", 0.9, 800, 0.8, 500, method="normal", higher_is_better=True)
    yield both("baseline", *DIGITS)
    yield both("baseline", *SCORED, threshold=0.5, level=0.9, by=["half"])
    yield polars("baseline", "cancer", "y_true", ["a", "b"])
    yield both("fit_check", *HARD)
    yield polars("fit_check", "cancer", "y_true", ["a", "b"], tolerance=0, by="site")
    yield _of_numbers("error_distribution", 20, 0.1)
    yield (
        "pl.DataFrame({'n': [pe.sample_size(0.1, 0.01)]})",
        "SELECT eval_sample_size(0.1, 0.01) AS n",
    )
    yield None, "SELECT * FROM eval_sample_size(0.1, 0.01, level := 0.9)"
    yield both("gate", "results", at_least={"new": 0.9})
    yield both("gate", "results", at_least={"new": 0.7}, at_most={"old": 0.88}, by=["task"])


def _bootstraps():
    counts = {"weight": "copies", "weight_kind": "counts"}
    importance = {"weight": "share", "weight_kind": "importance"}
    money = {"fp_cost": 1, "fn_cost": "share"}
    hard, soft = ("y_true", "a", "b"), ("y_true", "logistic", "naive_bayes")
    digits = ("digit", "predicted", "rival")
    cases = [
        *(("cancer", hard, {"metric": m}) for m in ("error_rate", "f1", "mcc", "lr_positive")),
        ("cancer", soft, {"metric": "fbeta", "beta": 2, "threshold": 0.3, "level": 0.8}),
        *(("digits", digits, {"metric": "f1", "average": a}) for a in ("macro", "micro")),
        ("digits", digits, {"metric": "precision", "average": "weighted", **counts}),
        ("digits", digits, {"metric": "accuracy"}),
        *(("cancer", soft, {"metric": metric}) for metric in OF_SCORES),
        ("payments", ("is_fraud", "gappy", "challenger"), {"metric": "auc"}),
        ("cancer", hard, {"metric": "total_cost", "fp_cost": 1, "fn_cost": 4}),
        ("cancer", hard, {"metric": "mean_cost", **money}),
        ("digits", digits, {"metric": "mean_cost", "costs": "prices"}),
        *(
            ("cancer", columns, {**metric, **weights})
            for columns, metric in (
                (hard, {"metric": "f1"}),
                (soft, {"metric": "auc"}),
                (soft, {"metric": "brier"}),
                (hard, {"metric": "total_cost", **money}),
            )
            for weights in (counts, importance)
        ),
        ("cancer", hard, {"metric": "recall", "weight": "copies", "weight_kind": "importance"}),
        ("cancer", hard, {"metric": "kappa", "by": "site"}),
        ("cancer", soft, {"metric": "average_precision", "by": "site"}),
        ("few", hard, {"metric": "accuracy"}),
        ("few", ("y_true", "tied", "share"), {"metric": "auc"}),
        ("few", soft, {"metric": "log_loss"}),
        ("few.head(1)", hard, {"metric": "accuracy"}),
    ]
    for seed, (table, (label, a, b), options) in enumerate(cases):
        options = {**options, "method": "bootstrap", "resamples": 200, "seed": seed}
        yield polars("interval", table, label, b, **options)
        yield polars("compare", table, label, a, b, **options)
    yield polars("interval", "cancer", "y_true", ["a", "b"], metric="f1", method="bootstrap")
    yield polars("compare", "cancer", metric="f1", method="bootstrap", adjust="holm", by="site")


def _splits():
    key, largest = {"key": ["id"]}, {"seed": 2**63 - 1}
    yield both("kfold", "rows")
    yield both("kfold", "rows", k=3, repeats=2, validation=0.2, stratify="country", seed=7, **key)
    yield both("kfold", "rows", k=4, groups="customer", stratify="is_fraud", seed=1)
    yield both("kfold", "rows", stable=True, **key, **largest)
    yield polars("kfold", "rows", "loo", groups="country")
    yield polars("kfold", "rows", 3, validation=0.25, key=["country", "id"])
    yield polars("kfold", "payments.select('id', 'is_fraud')", stratify="is_fraud", **key)
    yield both("holdout", "rows")
    resampled = {"validation": 0.1, "repeats": 2, "replace": True}
    yield both("holdout", "rows", test=0.3, **resampled, stratify="country", seed=7, **key)
    yield both("holdout", "rows", groups="customer", replace=True, seed=1)
    yield both("holdout", "rows", stable=True, **resampled, **key, **largest)
    yield polars("holdout", "rows", validation=0.2, groups="country", stable=True)
    yield both("time_folds", "rows", "day")
    yield both("time_folds", "rows", "id", k=3, gap=10)
    yield (
        polars("time_folds", "rows", "day", 2, gap="3d")[0],
        "SELECT * FROM eval_time_folds('rows', day, 2, INTERVAL 3 DAY)",
    )
    for split, options in (
        ("kfold(3, validation=0.2)", ""),
        ("kfold(3, validation=0.2)", ", score_on='validation'"),
        ("holdout(repeats=2, replace=True)", ""),
    ):
        cv = f"pe.cv(few.select('id').eval.{split}{options})"
        pairs = f"[[str(part.tolist()) for part in pair] for pair in {cv}]"
        yield f"pl.DataFrame({pairs}, ['train', 'scored'], orient='row')", None
    narrow = "cancer.select('id', 'y_true', 'share', 'tied').eval.cross_validate"
    for call in (
        f"{narrow}(naive_bayes(), ['share', 'tied'])",
        f"{narrow}(lambda train, validation, test: test['tied'], test=0.3, validation=0.1, "
        "repeats=2, key='id', seed=3, threshold=0.5, metrics=['auc', 'f1'])",
        "digits.filter(pl.col('digit') < 3).select('digit', 'id', 'p_1')"
        ".eval.cross_validate(naive_bayes(), ['id', 'p_1'], 'digit', 2)",
    ):
        for field in ("predictions", "folds", "summary"):
            yield f"{call}.{field}", None


# Each file's `(Python, SQL)` pairs, with None where a call has only one spelling.
CALLS = {
    "predictions": _predictions,
    "scores": _scores,
    "aggregates": _aggregates,
    "uncertainty": _uncertainty,
    "bootstraps": _bootstraps,
    "splits": _splits,
}


def views():
    """Give a query over each public macro, on the one table that the database file holds."""
    hard, soft = ("sample", "y_true", "y_pred"), ("sample", "y_true", "tied")
    of_scores = ("roc", "pr", "auc", "score_metrics", "gains", "calibration", "roc_hull")
    found = {verb: macro(verb, *soft) for verb in (*of_scores, "thresholds")}
    for verb in ("confusion", "metrics", "class_metrics", "cost", "baseline", "fit_check"):
        found[verb] = macro(verb, *hard)
    folds = {"higher_is_better": True, "method": "corrected", "test_fraction": 0.2}
    found |= {
        "auc_by_position": "SELECT * FROM eval_auc('sample', y_true, tied, 0.5, by := ['split'])",
        "best_threshold": macro("best_threshold", *soft, metric="f1"),
        "multiclass_auc": macro("multiclass_auc", *soft[:2], "MAP {0: 1 - tied, 1: tied}"),
        "interval": macro("interval", *hard, method="wilson"),
        "compare": macro("compare", *hard, "b", method="mcnemar"),
        "compare_folds": macro("compare_folds", "sample", "tied", "share", **folds),
        "compare_rates": _of_numbers("compare_rates", 0.15, 30, 0.25, 500, method="newcombe")[1],
        "error_distribution": _of_numbers("error_distribution", 4, 0.1)[1],
        "sample_size": _of_numbers("sample_size", 0.1, 0.01)[1],
        "gate": macro("gate", "sample", at_least={"tied": 0.5}),
        "kfold": macro("kfold", "sample", key=["id"]),
        "holdout": macro("holdout", "sample", key=["id"]),
        "time_folds": macro("time_folds", "sample", "id"),
    }
    aggregates = ["eval_sample_size(0.1, 0.01) AS sample_size"]
    for name in pe.expr.__all__:
        rest = ", fp_cost := 1, fn_cost := 4" if name.endswith("_cost") else ""
        output = "tied" if name in OF_SCORES else "b"
        aggregates.append(f'eval_{name}(y_true, {output}{rest}) AS "{name}"')
    return found | {"aggregates": f'SELECT {", ".join(aggregates)} FROM "sample"'}


def command_lines():
    """Run each command with its defaults, and with the flags that repeat given twice."""
    out = "-o out.parquet"
    messy = "messy.csv --null ? --null - --as-text ward --as-text wing"
    grouped = f"{messy} --by ward --by wing"
    classes, scores = "--y-pred a --y-pred b", "--y-score logistic --y-score naive_bayes"
    cut = f"{scores} --threshold 0.3 --threshold 0.6"
    bounds = "--at-least recall=0.9 --at-least npv=0.9 --at-most fpr=0.05 --at-most fdr=0.1"
    for command, needed, more in (
        ("confusion", "", "--labels 1 --labels 0"),
        ("metrics", "", "--average macro --labels 1 --labels 0"),
        ("class-metrics", "", "--labels 1 --labels 0"),
        ("cost", "", "--fp-cost 1 --fn-cost share --weight copies"),
        ("baseline", "", "--level 0.9"),
        ("interval", "--method wilson", "--metric recall"),
        ("compare", "--method mcnemar", "--adjust holm"),
        ("gate", "--at-least accuracy=0.5", bounds),
    ):
        pair = "--a a --b b" if command == "compare" else ""
        yield f"{command} cancer.parquet {needed} {pair} {out}"
        yield f"{command} {grouped} {needed} {classes} {more} {out}"
        yield f"{command} {messy} {needed} {cut} {out}"
    for command, needed, more in (
        *((name, "", "--resolution 10") for name in ("roc", "pr")),
        ("auc", "", "--max-fpr 0.1"),
        ("score-metrics", "", "--y-true diagnosis --pos-label malignant"),
        ("thresholds", "", "--at 0.3 --at 0.6"),
        ("best-threshold", "--metric f1", bounds),
        ("gains", "", "--bins 4"),
        ("calibration", "", "--strategy quantile"),
    ):
        yield f"{command} cancer.parquet {needed} {out}"
        yield f"{command} {grouped} {needed} {scores} {more} {out}"
    for command, more in (("kfold", "-k 3"), ("holdout", "--test 0.3 --replace")):
        yield f"{command} rows.parquet {out}"
        strata = "--stratify country --stratify is_fraud --key country --key id"
        yield f"{command} rows.parquet {more} {strata} --repeats 2 --validation 0.1 --seed 3 {out}"
        yield f"{command} rows.parquet --groups country --groups customer --stable {out}"
    yield f"cost digits.parquet --y-true digit --y-pred predicted --costs prices.parquet {out}"
    yield "auc cancer.parquet --output out.csv"
    yield "auc cancer.parquet -o out.json"
    yield "auc local.csv --separator : --decimal , --encoding cp1251 --by город --format csv"
    yield "confusion formula.csv --format csv"
    yield "confusion formula.csv --format csv --no-escape-formulas"
    yield "kfold formula.csv -k 2"
    yield f"gate results.parquet --results --at-least new=0.5 {out}"
    yield f"gate results.parquet --results --at-least new=0.8 {out}"
    yield "auc absent.parquet"
    yield "auc cancer.parquet --y-score absent"
    yield "auc cancer.parquet --absent"
    yield "gate cancer.parquet"
    yield "absent"
