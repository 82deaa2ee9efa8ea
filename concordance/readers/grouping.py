"""Groups from the values of a field, such as skin tone or years of experience."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

import numpy as np

from concordance.protocol.spelling import MISSING_WORDS, number, plain_number
from concordance.report import numbers
from concordance.tables.names import natural_key, usual_spellings
from concordance.text import folded
from concordance.votes import Mask

MOST_GROUPS = 12
MOST_GRADES = 7  # different numbers, beyond which they are a measurement and not a scale such as Fitzpatrick's
_UNKNOWN = MISSING_WORDS | {"unknown", "?", "-"}


@dataclass(frozen=True, eq=False)
class Grouping:
    """`groups` are masks over the images or the raters. The largest is first, and the rest are in order of name."""

    field: str
    groups: dict[str, Mask]
    unknown: int
    left_out: int


def group_by(field: str, values: Sequence[str], *, cut: float | None = None, is_amount: bool = False) -> Grouping:
    """A group for each value. Amounts make two: under `cut`, which is by default their median, and from it."""
    known = Counter(plain_number(value.strip()) for value in values if folded(value) not in _UNKNOWN)
    amounts = {text: float(amount) for text in known if (amount := number(text)) is not None}
    name_of = usual_spellings(known)
    if known and len(amounts) == len(known) and (is_amount or cut is not None or len(known) > MOST_GRADES):
        every = [amounts[text] for text in known.elements()]
        if cut is None:
            cut = max(median_high(every), min((amount for amount in every if amount > min(every)), default=every[0]))
        name_of = {text: f"{'<' if amounts[text] < cut else '≥'} {numbers.briefly(cut)}" for text in known}
    names = np.array([name_of.get(plain_number(value.strip()), "") for value in values], dtype=object)
    sizes = Counter(filter(None, names))
    by_size = sorted(sizes, key=lambda name: (-sizes[name], natural_key(name)))
    shown = [*by_size[:1], *sorted(by_size[1:MOST_GROUPS], key=natural_key)]
    left_out = sum(sizes[name] for name in by_size[MOST_GROUPS:])
    return Grouping(field, {name: names == name for name in shown}, len(values) - sizes.total(), left_out)
