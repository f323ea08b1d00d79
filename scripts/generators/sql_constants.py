"""sql/inference/constants.sql: the constants of the closed form, as Python has them."""

from generators.sql_text import file, macro
from polars_eval._inference import few_events, fisher, influence, ks, links, rest, sides, spread
from polars_eval._metrics import probabilities


def _double(value: float) -> str:
    return f"'{value!r}'::DOUBLE"


def text() -> str:
    constants = {
        "nudge": influence._STEP,
        "bad_score": spread._BAD_SCORE,
        "noise": spread.NOISE,
        "prior_events": links._PRIOR_EVENTS,
        "ks_lower_tail": ks.LOWER_TAIL,
        "fewest_events": few_events.FEWEST_EVENTS,
        "fewest_in_a_class": few_events.FEWEST_IN_A_CLASS,
        "fewest_misplaced": few_events.FEWEST_MISPLACED,
        "fewest_of_a_class": sides.FEWEST_OF_A_CLASS,
        "just_under": few_events.JUST_UNDER,
        "most_correlation": sides._MOST_CORRELATION,
        "large_share": rest.LARGE_SHARE,
        "few_copies": rest.FEW_COPIES,
        "most_copies": rest.MOST_COPIES,
        "dust": rest._DUST,
        "fisher_spreads": fisher._SPREADS,
        "as_likely": fisher._AS_LIKELY,
        "sum_tolerance": probabilities.SUM_TOLERANCE,
    }
    macros = [macro(f"__eval_{name}()", _double(value)) for name, value in constants.items()]
    return file("Constants that polars_eval/_inference/ and _metrics/ explain.", macros)
