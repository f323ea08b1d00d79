"""sql/inference/constants.sql: the constants of the closed form, as Python has them."""

from generators.sql_text import file, literal, macro
from polars_eval._inference import fisher, influence, links, rest, sides, spread, switch
from polars_eval._metrics import probabilities


def _double(value: float) -> str:
    return f"'{value!r}'::DOUBLE"


def text() -> str:
    constants = {
        "nudge": influence._STEP,
        "bad_score": spread._BAD_SCORE,
        "noise": spread._NOISE,
        "prior_events": links._PRIOR_EVENTS,
        "fewest_in_a_class": switch.FEWEST_IN_A_CLASS,
        "fewest_misplaced": switch.FEWEST_MISPLACED,
        "fewest_of_a_class": sides.FEWEST_OF_A_CLASS,
        "just_under": switch._JUST_UNDER,
        "most_correlation": sides._MOST_CORRELATION,
        "large_share": rest.LARGE_SHARE,
        "few_copies": rest.FEW_COPIES,
        "most_copies": rest.MOST_COPIES,
        "dust": rest._DUST,
        "fisher_spreads": fisher._SPREADS,
        "as_likely": fisher._AS_LIKELY,
        "sum_tolerance": probabilities.SUM_TOLERANCE,
    }
    events = (f"WHEN {literal(name)} THEN {count}" for name, count in switch.FEWEST_EVENTS.items())
    macros = [macro(f"__eval_{name}()", _double(value)) for name, value in constants.items()]
    macros.append(
        macro("__eval_fewest_events(method)", f"\n    CASE method {' '.join(events)} END")
    )
    return file("Constants that polars_eval/_inference/ and _metrics/ explain.", macros)
