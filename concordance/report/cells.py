"""The usual cells of a table. Wherever one takes a `url`, that is where its figure leads."""

from concordance.agreement.bands import is_low
from concordance.intervals import Estimate
from concordance.report import numbers
from concordance.report.language import gettext as _
from concordance.report.table import Cell
from concordance.truth.accuracy import NO_DATA


def missing(reason: str | None, url: str = "") -> Cell:
    """Returns the cell of a figure that could not be computed, with its `reason` as a note."""
    return Cell(_("no data"), url=url) if reason == NO_DATA else Cell(_("n/a"), url=url, reason=reason)


def estimate(found: Estimate, url: str = "", places: int = 3) -> Cell:
    """Returns the estimate `found` to so many `places`, over its interval."""
    if found.value is None:
        return missing(found.reason)
    shown = numbers.decimal(found.value, places)
    return Cell(shown, numbers.interval(found.ci, places), found.n, url, reason=found.reason)


def percentage(found: Estimate) -> Cell:
    """Returns the share `found` out of 100, over its interval."""
    if found.value is None:
        return missing(found.reason)
    return Cell(numbers.percent(found.value), f"{numbers.percent_range(found.ci)}%" if found.ci else "")


def kappa(found: Estimate, url: str = "") -> Cell:
    """Returns the kappa `found` to four places, as papers give it, and marked if it is low."""
    value = found.value
    if value is None:
        return missing(found.reason, url if found.n else "")
    return Cell(numbers.decimal(value, 4), numbers.interval(found.ci), found.n, url, is_low(value), reason=found.reason)


def spelled_out(found: Estimate, url: str = "", *, is_kappa: bool = False) -> list[Cell]:
    """Returns the estimate `found` as the cells under `spelled_out_head`. If it `is_kappa`, a low one is marked."""
    n = count(found.n, url)
    if found.value is None:
        return [missing(found.reason), Cell(), Cell(), n]
    first = Cell(numbers.decimal(found.value, 4), url=url, low=is_kappa and is_low(found.value))
    return [first, number(found.se, found.reason), Cell(numbers.interval(found.ci, 3)), n]


def spelled_out_head(name: str) -> list[str]:
    """Returns the headings of an estimate called `name`, its standard error, its interval and its n."""
    return [name, _("SE"), _("95% interval"), "n"]


def number(value: float | None, reason: str | None = None, url: str = "") -> Cell:
    """Returns a `value` to four places, or the `reason` why there is none."""
    return missing(reason) if value is None else Cell(numbers.decimal(value, 4), url=url)


def count(images: int, url: str = "") -> Cell:
    """Returns a number of `images`. Zero leads nowhere."""
    return Cell(numbers.count(images), url=url if images else "")


def p_value(p: float | None) -> Cell:
    """Returns the cell of `p`, which is blank if there is no test."""
    return Cell() if p is None else Cell(numbers.p_value(p))


def low_legend() -> str:
    """Returns what the mark on a low kappa means."""
    return _("▼ marks a kappa under 0.40.")
