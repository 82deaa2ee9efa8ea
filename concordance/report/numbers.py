"""How a number is written, everywhere."""

import math
from collections.abc import Sequence

import numpy as np

from concordance.agreement.bands import EDGES
from concordance.intervals import Estimate
from concordance.report.language import gettext as _
from concordance.report.language import localised
from concordance.report.stored_sentences import retold


def decimal(value: float, places: int = 2) -> str:
    """Returns `value` to so many `places`, never as a negative zero."""
    return localised(f"{value:z.{places}f}")


def briefly(value: float) -> str:
    """Returns a round `value` with no more decimals than it has."""
    return localised(f"{value:zg}")


def count(number: int) -> str:
    """Returns a whole `number` with its thousands apart."""
    return localised(f"{number:,}")


def amount(value: float) -> str:
    """Returns a `value` of unknown scale to three significant digits, or to the unit."""
    if abs(value) >= 100:
        return decimal(value, 0)
    return localised(np.format_float_positional(value + 0.0, precision=3, fractional=False, trim="-"))


def percent(share: float, places: int = 0) -> str:
    """Returns a `share` from 0 to 1 as a percentage to so many `places`, for a table."""
    return localised(f"{share:.{places}%}")


def p_value(p: float) -> str:
    """Returns `p` to four places, or as under the last of them."""
    return decimal(p, 4) if p >= 0.00005 else f"< {decimal(0.0001, 4)}"


def kappa(value: float) -> str:
    """Returns a kappa's `value` for a sentence: two decimals, or more if those would put it on a band's edge."""
    places = next((at for at in (2, 3) if round(value, at) not in EDGES or round(value, 9) in EDGES), 4)
    return decimal(value, places)


def share_in_words(share: float) -> str:
    """Returns a counted `share` for a sentence: never 0% or 100% for one that is not."""
    if 0 < round(share, 9) <= 0.005:
        return _("under %s") % "1%"
    return _("over %s") % "99%" if 0.995 <= round(share, 9) < 1 else percent(share)


def probability(chance: float, threshold: float | None = None) -> str:
    """Returns a model's `chance` as a percentage: never 0% or 100%, since a model is never certain.

    Near a `threshold` it has the decimals that tell which side it is on.
    """
    if threshold is not None and abs(chance - threshold) <= 0.01:
        shown = briefly(math.floor(10_000 * chance + 1e-6) / 100)
        return _("over %s") % percent(0.999, 1) if chance > 0.9999 else f"{shown}%"
    if chance > 0.99:
        return _("over %s") % "99%"
    return _("under %s") % "1%" if chance < 0.01 else percent(chance)


def interval(limits: Sequence[float] | None, places: int = 2) -> str:
    """Returns two `limits` to so many `places`, as `0.91 to 0.99`. Blank if there are none."""
    return "" if limits is None else _from_to(*(decimal(limit, places) for limit in limits))


def amount_interval(limits: Sequence[float] | None) -> str:
    """Returns two `limits` as amounts. Blank if there are none."""
    return "" if limits is None else _from_to(*map(amount, limits))


def percent_interval(limits: Sequence[float] | None, places: int = 0) -> str:
    """Returns the `limits` of a share to so many `places`, as `91% to 99%`. Blank if there are none."""
    return "" if limits is None else _from_to(*(percent(limit, places) for limit in limits))


def percent_range(limits: Sequence[float]) -> str:
    """Returns the `limits` of a share as `91–99`, to stand beside a percentage where room is short."""
    return "–".join(decimal(100 * limit, 0) for limit in limits)


def uncertainty(found: Estimate, places: int = 3) -> str:
    """Returns the interval and n of the estimate `found`, to so many `places`: `0.908 to 0.989, n = 91`."""
    return ", ".join(filter(None, [interval(found.ci, places), f"n = {count(found.n)}"]))


def estimate(found: Estimate, places: int = 3) -> str:
    """Returns the estimate `found` to so many `places`, as `0.967 (0.908 to 0.989, n = 91)`, or why there is none."""
    if found.value is None:
        return retold(found.reason)
    return f"{decimal(found.value, places)} ({uncertainty(found, places)})"


def _from_to(low: str, high: str) -> str:
    return _("%(low)s to %(high)s") % {"low": low, "high": high}
