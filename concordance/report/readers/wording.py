"""How the measures of a reader study are named and written."""

from concordance.intervals import Estimate
from concordance.report import cells, numbers
from concordance.report.language import gettext as _
from concordance.report.language import localised
from concordance.report.table import Cell

_SHARES = ("sensitivity", "specificity", "balanced_accuracy")


def title(measure: str) -> str:
    """Returns the heading of a `measure`."""
    return {
        "auc": _("AUC"),
        "sensitivity": _("Sensitivity"),
        "specificity": _("Specificity"),
        "balanced_accuracy": _("Balanced accuracy"),
        "fleiss_kappa": _("Fleiss' κ"),
    }[measure]


def round_title(name: str) -> str:
    """Returns the `name` of a round for a reader: one that is only a number gets a word."""
    return _("Round %s") % name if name.isdigit() else name


def round_titles(first: str, second: str) -> dict[str, str]:
    """Returns the titles of the rounds `first` and `second`, for a sentence."""
    return {"first": round_title(first), "second": round_title(second)}


def less(first: str, second: str) -> str:
    """Returns the name of a difference: `first` less `second`."""
    return _("%(first)s less %(second)s") % round_titles(first, second)


def _written(measure: str, value: float, *, is_difference: bool) -> str:
    places = 1 if measure in _SHARES else 3 if measure == "auc" else 2
    value = round(value * (100 if measure in _SHARES else 1), 9)
    if is_difference and value and not round(value, places):  # which side of zero it lies on is the finding
        places += 1
    text = localised(f"{value:{'+' if is_difference and value else 'z'}.{places}f}")
    return f"{text}%" if measure in _SHARES and not is_difference else text


def _limits(measure: str, found: Estimate, *, is_difference: bool) -> str:
    if found.ci is None:
        return ""
    low, high = (_written(measure, limit, is_difference=is_difference) for limit in found.ci)
    return _("%(low)s to %(high)s") % {"low": low, "high": high}


def cell(measure: str, found: Estimate | None, *, is_difference: bool = False) -> Cell:
    """Returns the estimate `found` of a `measure` over its interval. If it `is_difference`, shares are in points."""
    if found is None:
        return Cell()
    if found.value is None:
        return cells.missing(found.reason)
    text = _written(measure, found.value, is_difference=is_difference)
    return Cell(text, _limits(measure, found, is_difference=is_difference), found.n, reason=found.reason)


def phrase(measure: str, found: Estimate, *, is_difference: bool = False) -> str:
    """Returns the estimate `found` of a `measure` for a sentence. If it `is_difference`, shares are in points."""
    text = _written(measure, found.value or 0, is_difference=is_difference)
    if is_difference and measure in _SHARES:
        text = _("%s points") % text
    limits = _limits(measure, found, is_difference=is_difference)
    return _("%(value)s (95%% interval %(limits)s)") % {"value": text, "limits": limits} if limits else text


def reversed_difference(found: Estimate) -> Estimate:
    """Returns the difference `found` the other way round."""
    if found.value is None:
        return found
    return Estimate(-found.value, found.se, found.ci and (-found.ci[1], -found.ci[0]), found.n, found.reason)


def is_clear(difference: Estimate) -> bool:
    """Returns whether the interval of a `difference` leaves out zero."""
    return difference.ci is not None and not difference.ci[0] <= 0 <= difference.ci[1]


def p_in_words(p: float) -> str:
    """Returns `p` with its name."""
    text = numbers.p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"
