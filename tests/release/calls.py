"""The calls that the latest release added. Each release stores the text of its own.

Every interval and test names its `method`, and its `weight_kind` if it has weights.
"""

_COLUMN_OPTIONS = {"weight", "count", "threshold", "cluster", "fn_cost", "split"}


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


def tally(table, options):
    """Write `eval_tally` for the arguments of `pe.tally`."""
    options = dict(options)
    columns = options.pop("y_score"), options.pop("y_pred")
    return macro("tally", table, "y_true", *columns, **options)


FLAGGED = ("payments", "is_fraud", "flagged")
SCORED = ("payments", "is_fraud", "challenger")
HARD = ("cancer", "y_true", "y_pred")
SOFT = ("cancer", "y_true", "y_score")
TIED = ("cancer", "y_true", "tied")
RIVALS = ("cancer", "y_true", "logistic", "naive_bayes")
DIGITS = ("digits", "digit", "predicted")
TAGS = ("lists", "tags", "guessed")
COSTS = {"fp_cost": 5, "fn_cost": "amount"}
SAMPLE = {"weight": "share", "weight_kind": "importance"}
CLASSES = list(range(10))


def _predictions():
    yield both("confusion", *HARD, count="copies")
    yield polars("confusion", *DIGITS, wide=True)
    yield both("metrics", *DIGITS, average="macro", kappa_weights="quadratic", count="copies")
    yield polars("metrics", *HARD, select=["recall", "f1"], by="site")
    yield polars("class_metrics", *DIGITS, select=["recall"])
    yield both("cost", *FLAGGED, **COSTS, count="copies")
    yield both("multilabel_metrics", *TAGS)
    yield both("multilabel_metrics", *TAGS, per_label=True, weight="copies")
    yield polars("multilabel_metrics", *TAGS, average="macro", by="copies")
    yield "pe.table(connection(), 'cancer').eval.metrics(by='site')", None
    yield "pe.metrics(cancer.lazy().collect().to_arrow())", None


def _scores():
    yield both("tally", *SCORED, digits=2, mean=["amount"], by=["country"])
    yield both("tally", *SOFT, "y_pred", digits=None, weight="share", count="copies")
    yield both("auc", *TIED, bounds=True, count="copies")
    yield polars("score_metrics", *SOFT, select=["auc", "brier"])
    yield both("thresholds", *TIED, costs="stakes")
    yield both("best_threshold", *SOFT, metric="total_cost", costs="stakes")
    yield polars("best_threshold", *SOFT, metric="f1", select=["threshold", "f1"])
    yield both("net_benefit", *SOFT)
    yield both("net_benefit", *TIED, at=[0.1, 0.5], weight="share", by=["site"])
    yield both("calibration", *SOFT, edges=[0.1, 0.9], level=0.9)
    yield polars("calibration_fit", *SCORED, by="half")
    yield both("multiclass_metrics", "lists", "digit", "scores", labels=CLASSES, top_k=2)
    yield both("multiclass_auc", "lists", "digit", "scores", labels=CLASSES)
    yield "pe.table(connection(), query='FROM cancer WHERE id < 300').eval.auc()", None


def _uncertainty():
    closed = {"method": "analytic"}
    yield both("interval", *HARD, metric="f1", **closed)
    yield both("interval", *SCORED, metric="auc", cluster="customer", **closed)
    yield both("interval", *DIGITS, metric="f1", average="macro", count="copies", **closed)
    yield polars("interval", *SOFT, metric="brier", **SAMPLE, **closed)
    yield polars("interval", *FLAGGED, metric="mean_cost", **COSTS, **closed)
    yield both("compare", *RIVALS, metric="average_precision", adjust="holm", **SAMPLE, **closed)
    yield both("compare_slices", *FLAGGED, slice="country")
    yield polars("compare_slices", *SCORED, slice="half", reference="odd", metric="auc")
    yield both("drift", "payments", "challenger", slice="half", reference="odd")
    yield polars("leaderboard", *HARD[:2], ["logistic", "naive_bayes", "tied"], metric="auc")
    yield both("baseline", *FLAGGED, **COSTS, details=True)
    yield both("fit_check", *HARD, **SAMPLE, details=True)
    yield (
        "pl.DataFrame({'n': [pe.sample_size(0.01, 0.01, method='wilson')]})",
        "SELECT eval_sample_size(0.01, 0.01, method := 'wilson') AS n",
    )
    result = "payments.eval.auc('is_fraud', 'gappy')"
    yield f"{result}.eval.gate(at_least={{'auc': 0.7}}, max_dropped=0.05)", None


def _bootstraps():
    seeded = {"method": "bootstrap", "resamples": 200, "seed": 1}
    yield polars("interval", *FLAGGED, metric="f1", cluster="customer", **seeded)
    yield polars("interval", *SOFT, metric="recall", at_least={"precision": 0.9}, **seeded)
    yield polars("best_threshold", *SOFT, metric="f1", cross_fit=3, seed=1)


def _splits():
    narrow = "cancer.select('id', 'y_true', 'share', 'tied').eval.cross_validate"
    features = "['id', 'tied']"
    two = f"{narrow}({{'bayes': naive_bayes(), 'tied': lambda train, _, test: test['tied']}}"
    yield f"{two}, {features}, threshold=0.5, metrics=['auc', 'f1']).summary", None
    priced = "weight='share', fp_cost=1, fn_cost=4, metrics=['total_cost']"
    yield f"{narrow}(naive_bayes(), {features}, {priced}).folds", None
    yield f"{narrow}(naive_bayes(), {features}, train_sizes=[0.5, 1.0]).summary", None
    yield "scored(pe.scorer('total_cost', fp_cost=1, fn_cost=4, threshold=0.2))", None


# Each file's `(Python, SQL)` pairs, with None where a call has only one spelling.
CALLS = {
    "predictions": _predictions,
    "scores": _scores,
    "uncertainty": _uncertainty,
    "bootstraps": _bootstraps,
    "splits": _splits,
}


def views():
    """Give a query over each new macro, on the tables that the database file holds."""
    hard, soft = ("sample", "y_true", "y_pred"), ("sample", "y_true", "tied")
    return {
        "auc_of_a_tally": macro("auc", "tally", "y_true", "y_score", weight="weight", bounds=True),
        "interval": macro("interval", *hard, metric="f1", method="analytic"),
        "net_benefit": macro("net_benefit", *soft, at=[0.25, 0.5]),
        "compare_slices": macro("compare_slices", *hard, slice="split"),
        "drift": macro("drift", "sample", "tied", slice="split", reference="train"),
        "multiclass_metrics": macro("multiclass_metrics", *soft[:2], "[1 - tied, tied]"),
        "multilabel_metrics": macro("multilabel_metrics", "sample", "[y_true, 2]", "[y_pred, 2]"),
    }


def command_lines():
    """Run each new command and flag."""
    out = "-o out.parquet"
    fraud = "payments.parquet --y-true is_fraud"
    lists = "lists.parquet --y-true digit --scores scores"
    two_classes = "cancer.parquet --class-score 0=share --class-score 1=logistic"
    for line in (
        "tally cancer.parquet",
        f"tally {fraud} --y-score challenger --digits 2 --mean amount --by 'month(day)'",
        "tally cancer.parquet --y-score tied --digits all --weight share --count copies",
        "auc cancer.parquet --y-score tied --count copies --bounds --where 'id < 300'",
        "metrics cancer.parquet --truth few.parquet --on id --select recall --select f1",
        "metrics digits.parquet --y-true digit --y-pred predicted --average macro "
        "--kappa-weights linear",
        "confusion cancer.parquet --wide",
        "thresholds cancer.parquet --y-score tied --costs stakes.parquet",
        "calibration cancer.parquet --edges 0.1 --edges 0.9 --level 0.9",
        f"calibration-fit {fraud} --y-score challenger",
        "net-benefit cancer.parquet --at 0.1 --at 0.5",
        f"multiclass-metrics {lists} --top-k 2",
        f"multiclass-auc {lists} --average weighted",
        f"multiclass-auc {two_classes}",
        "multilabel-metrics lists.parquet --y-true tags --y-pred guessed --per-label",
        f"interval {fraud} --y-pred flagged --metric f1 --method analytic --cluster customer",
        f"baseline {fraud} --y-pred flagged --fp-cost 5 --fn-cost amount --details",
        f"compare-slices {fraud} --y-pred flagged --slice country --adjust none",
        "drift payments.parquet --y-score challenger --slice half --reference odd",
        "leaderboard cancer.parquet --y-score logistic --y-score naive_bayes --metric auc",
        f"gate {fraud} --y-score gappy --at-least auc=0.7 --max-dropped 0.05",
        "kfold rows.parquet --where 'id < 100'",
    ):
        yield f"{line} {out}"
