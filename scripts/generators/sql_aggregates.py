"""sql/metrics/aggregates.sql: the public aggregate macro of each metric."""

from generators.facts import AREAS, COSTS, columns, options, proportion_cells, uses_beta
from generators.sql_text import WIDTH, file, items, literal, macro
from polars_eval._metrics.registry import METRICS, Metric

_PREDICTIONS = "y_true, y_pred, threshold, pos_label, weight"
_SCORES = "y_true, y_score, pos_label, weight"


def _body(metric: Metric) -> str:
    name = metric.name
    if name in AREAS:
        auc = f"__eval_aggregate_auc({_SCORES})"
        return auc if name == "auc" else f"__eval_{name}({auc})"
    if metric.family in ("ranking", "loss"):
        return f"__eval_aggregate_{metric.family}('{name}', {_SCORES})"
    if metric.family == "cost":
        costs = ", ".join(f"{cost} := {cost}" for cost in COSTS)
        arguments = f"\n        {_PREDICTIONS},\n        {costs}\n    "
        return f"__eval_aggregate_costs({arguments})['{name.removesuffix('_cost')}']"
    if not metric.needs_positive_class:
        counts_hits = "tp" in proportion_cells(metric)[0]
        return f"__eval_aggregate_hits({_PREDICTIONS}, hit := {str(counts_hits).lower()})"
    beta = ", beta := beta" if uses_beta(metric) else ""
    return f"__eval_aggregate_cells({_PREDICTIONS}{beta})['{name}']"


def _aggregate(metric: Metric) -> str:
    defaults = [f"{option} := {1 if option == 'beta' else 'NULL'}" for option in options(metric)]
    parameters = [*columns(metric), *defaults]
    signature = f"eval_{metric.name}({', '.join(parameters)})"
    if len(macro(signature, "")) > WIDTH:
        signature = f"eval_{metric.name}{items(parameters, '()')}"
    sentence = metric.description.replace("`", "") + "."
    if sentence.split()[0] not in METRICS:
        sentence = sentence[0].upper() + sentence[1:]
    definition = macro(signature, f"\n    {_body(metric)}")
    return f"{definition}\nCOMMENT ON MACRO eval_{metric.name} IS {literal(sentence)};"


def text() -> str:
    subject = "Each metric as an aggregate: one number per group, plain or with GROUP BY."
    return file(subject, map(_aggregate, METRICS.values()))
