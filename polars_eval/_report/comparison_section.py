"""Which model is best: `compare` for two, and `leaderboard` for more."""

from dataclasses import replace

from polars_eval._api.comparisons import compare, leaderboard
from polars_eval._api.predictions import cost
from polars_eval._metrics.registry import METRICS
from polars_eval._report.content import (
    METHODS,
    WORDINGS,
    Finding,
    Row,
    Section,
    Status,
    TextTable,
    amount,
    estimate,
    in_words,
    methods,
    p_value,
)
from polars_eval._report.evaluation import Evaluation, Measure
from polars_eval._report.prediction_section import ClassBalance
from polars_eval._report.score_sections import ChosenThreshold

Leaders = dict[tuple[str, ...], str]
"""For each set of models, the one in the lead."""


def compare_models(
    evaluation: Evaluation, classes: ClassBalance, chosen: list[ChosenThreshold]
) -> tuple[Section, set[str]]:
    """Compare the models on the rows that all of them scored, and name those in the lead."""
    predictors, section = evaluation.predictors, Section("Comparison")
    leaders: Leaders = {}
    if evaluation.cost_options:
        leaders = _compare_costs(evaluation, chosen, section)
    contests = [Measure(evaluation.scorers, "auc", {})]
    if classes.has_rare:
        contests.append(Measure(predictors, "balanced_accuracy", {"average": classes.average}))
    contests.append(Measure(predictors, "accuracy", {}))
    with evaluation.if_possible("better", "the comparison of the models"):
        leaders = _hold(evaluation, contests, section, is_aside=bool(section.findings)) | leaders
    for models in (evaluation.scorers, predictors):
        if not any(model.name in leaders.values() for model in models):
            leaders |= {(model.name,): model.name for model in models}
    return section, set(leaders.values())


def _compare_costs(
    evaluation: Evaluation, chosen: list[ChosenThreshold], section: Section
) -> Leaders:
    """Find the cheapest decisions, and the cheapest of any scores that make none yet."""
    predictors, leaders = evaluation.predictors, {}
    names = tuple(model.name for model in predictors)
    if evaluation.prices:
        contest = Measure(predictors, "total_cost", evaluation.prices)
        with evaluation.if_possible("better", "the comparison of the costs"):
            leaders = _hold(evaluation, [contest], section, is_aside=False)
    if len(names) > 1 and names not in leaders:
        spent = cost(
            evaluation.frame, **evaluation.arguments(predictors), **evaluation.cost_options
        )
        leaders[names] = spent.sort("mean_cost", nulls_last=True, maintain_order=True)["model"][0]
        detail = "This table cannot show whether that is luck."
        section.findings.append(Finding("better", "note", f"{leaders[names]} costs least.", detail))
    scorers = tuple(model.name for model in evaluation.scorers)
    if len(chosen) > 1 and scorers not in leaders:
        leaders[scorers], finding = _cheapest_held_out(evaluation, chosen)
        section.findings.append(finding)
    elif chosen:
        leaders.setdefault(scorers, chosen[0].model.name)
    return leaders


def _cheapest_held_out(
    evaluation: Evaluation, chosen: list[ChosenThreshold]
) -> tuple[str, Finding]:
    """Name the model that costs least on held-out rows, and say whether that could be luck.

    It is called cheaper than another only if the paired test at the chosen thresholds agrees.
    """
    expected = {each.model.name: each.expected_cost for each in chosen}
    board: list[Row] = []
    with evaluation.if_possible("better", "the test of the costs"):
        models = [each.model for each in chosen]
        board = _board(evaluation, Measure(models, "total_cost", evaluation.score_charges))
    # A model must not look cheap because it left rows out, so each is charged for the shared rows.
    as_chosen = {each.model.name: each.row["total_cost"] for each in chosen}
    for row in board:
        if row["estimate"] is not None:
            expected[row["model"]] += row["estimate"] - as_chosen[row["model"]]
    best, *others = ranked = sorted(expected, key=expected.__getitem__)
    agrees = bool(board) and board[0]["model"] == best
    worse = [row["model"] for row in board if agrees and row["worse_than_best"]]
    status, headline = _standing(best, others, worse, "cost")
    costs = in_words([f"{amount(expected[name])} for {name}" for name in ranked])
    detail = f"With each at its cheapest threshold, expect a cost of {costs}."
    if any(each.is_flattered and "cross_fitted" not in each.row for each in chosen):
        detail = f"On the rows that chose each threshold, the cost is {costs}. Expect more."
    shared = board[0]["n"] if board else 0
    if 0 < shared < max(each.row["n"] for each in chosen):
        detail += (
            f" Those costs are for the {shared:,} rows that all models scored. Elsewhere, a "
            "model's cost is for all the rows that it scored."
        )
    return best, Finding("better", status, headline, detail)


def _hold(
    evaluation: Evaluation, contests: list[Measure], section: Section, *, is_aside: bool
) -> Leaders:
    """Hold some contests, and add their findings and tables to the section.

    The first contest with a clear winner names the leader, or else the first of all.
    """
    winners: dict[str, str] = {}  # by metric
    leaders: Leaders = {}
    clear: Leaders = {}
    pairs: dict[str, Row] = {}
    findings = []

    def is_quoted(metric: str) -> bool:
        """Accuracy has no say where it contradicts balanced accuracy."""
        return metric != "accuracy" or winners.get("balanced_accuracy") in (None, winners[metric])

    for contest in filter(lambda each: each.models, contests):
        names, metric = tuple(model.name for model in contest.models), contest.metric
        winners[metric], is_clear = names[0], False
        if len(names) == 2:
            pairs[metric] = row = _compare(evaluation, contest)
            is_clear = row["better"] is not None
            if (row["difference"] or 0) * METRICS[metric].direction > 0:
                winners[metric] = names[1]
        elif len(names) > 2:
            board = _board(evaluation, contest)
            winners[metric] = board[0]["model"]
            is_clear = all(row["worse_than_best"] for row in board[1:])
            section.tables.append(_board_table(metric, board))
            if is_quoted(metric):
                findings.append(_board_finding(metric, board))
        leaders.setdefault(names, winners[metric])
        if is_clear and is_quoted(metric):
            clear.setdefault(names, winners[metric])
    if pairs:
        section.tables.append(_pair_table(pairs))
        quoted = {metric: row for metric, row in pairs.items() if is_quoted(metric)}
        findings.append(_pair_finding(quoted))
    section.findings += [replace(finding, is_aside=is_aside) for finding in findings]
    return leaders | clear


def _board(evaluation: Evaluation, contest: Measure) -> list[Row]:
    options = evaluation.arguments(contest.models) | evaluation.sampling | contest.options
    return leaderboard(evaluation.frame, metric=contest.metric, **options).rows(named=True)


def _compare(evaluation: Evaluation, contest: Measure) -> Row:
    """Set the second model, as `a`, against the first."""
    b, a = contest.models
    options = evaluation.options | evaluation.sampling | contest.options | {"labels": a.labels}
    options |= {"threshold_a": a.threshold, "threshold_b": b.threshold, "metric": contest.metric}
    result = compare(evaluation.frame, evaluation.y_true, a.output, b.output, **options)
    return result.row(0, named=True) | {"a": a.name, "b": b.name}


def _pair_finding(pairs: dict[str, Row]) -> Finding:
    outcomes: dict[str, list[str]] = {}  # the metrics in which each holds
    details, size = [], None
    for metric, row in pairs.items():
        noun, value, difference = WORDINGS[metric]
        a, b = (row["b"], row["a"]) if row["better"] == "b" else (row["a"], row["b"])
        won, drawn = f"{a} is better than {b}", f"The data cannot tell {a} and {b} apart"
        if row["difference"] is None:
            drawn = f"{a} and {b} cannot be compared"
        outcomes.setdefault(won if row["better"] else drawn, []).append(noun)
        opening = "The" if size == row["n"] else f"On the same {row['n']:,} rows, the"
        size = row["n"]
        doubt = "" if row["better"] else ", which could be luck"
        details.append(
            f"{opening} {noun} is {value(row['estimate_a'])} for {row['a']} and "
            f"{value(row['estimate_b'])} for {row['b']}: a difference of "
            f"{estimate(row, difference, 'difference')}{doubt}."
        )
    headline = " ".join(f"{outcome} in {in_words(nouns)}." for outcome, nouns in outcomes.items())
    winners = {row["better"] and row[row["better"]] for row in pairs.values()}
    status: Status = "good" if len(winners) == 1 and None not in winners else "note"
    return Finding("better", status, headline, " ".join(details))


def _pair_table(pairs: dict[str, Row]) -> TextTable:
    rows = [
        [
            f"{row['a']} \u2212 {row['b']}",
            WORDINGS[metric].title,
            METHODS[row["method"]],
            amount(row["n"]),
            estimate(row, WORDINGS[metric].difference, "difference"),
            p_value(row["p_value"]),
        ]
        for metric, row in pairs.items()
    ]
    header = ["Models", "Metric", "Tested by", "Rows", "Difference", "p-value"]
    return TextTable("Each test pairs the rows that both models scored.", header, rows, 3)


def _board_finding(metric: str, board: list[Row]) -> Finding:
    noun, value, _ = WORDINGS[metric]
    best, *others = board
    if best["estimate"] is None:
        detail = "It is undefined on the rows that all of them scored."
        return Finding("better", "note", f"The models cannot be ranked by {noun}.", detail)
    worse = [row["model"] for row in others if row["worse_than_best"]]
    status, headline = _standing(best["model"], [row["model"] for row in others], worse, noun)
    detail = (
        f"On the same {best['n']:,} rows, the {noun} is {value(best['estimate'])} for "
        f"{best['model']}, and next {value(others[0]['estimate'])} for {others[0]['model']}."
    )
    return Finding("better", status, headline, detail)


def _standing(best: str, others: list[str], worse: list[str], noun: str) -> tuple[Status, str]:
    """Say first which models could be as good as the best, and then which are worse."""
    close = [name for name in others if name not in worse]
    if not close:
        rivals = others[0] if len(others) == 1 else "every other model"
        return "good", f"{best} is better than {rivals} in {noun}."
    headline = f"The data cannot tell {in_words([best, *close])} apart in {noun}."
    if worse:
        headline += f" {best} is better than {in_words(worse)}."
    return "note", headline


def _board_table(metric: str, board: list[Row]) -> TextTable:
    noun, value, difference = wording = WORDINGS[metric]
    best, *others = board
    rows = [[amount(row["rank"]), row["model"], value(row["estimate"])] for row in board]
    rows[0] += ["", "", ""]
    for cells, row in zip(rows[1:], others, strict=True):
        is_worse = "yes" if row["worse_than_best"] else "not shown"
        cells += [difference(row["difference"]), p_value(row["p_adjusted"]), is_worse]
    caption = f"The leaderboard by {noun}, on the {best['n']:,} rows that all models scored."
    if tests := methods((row["model"], row["method"]) for row in others):
        caption += f" Each is tested against the best by {tests}. The p-values allow for the"
        caption += " best having been picked by looking."
    header = ["Rank", "Model", wording.title, "Against the best", "p-value", "Worse than the best?"]
    return TextTable(caption, header, rows, 2)
