"""Cells that hold a probability, as a fraction or a percentage, or a mark that stands for one."""

import math
import re
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.protocol.spelling import BINARY_WORDS, NO_ANSWER, answer_key, number
from concordance.report.language import gettext as _
from concordance.tables.grid import Cells
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import SCALES, worded
from concordance.text import quoted

THRESHOLD = 0.5
_SAYS_PERCENT = re.compile(r"%|(\b|_)(pct|percent|percentage)\b", re.IGNORECASE)
_LONGEST_SCALE = 10  # whole numbers up to this are grades or codes


def says_percent(title: str) -> bool:
    return bool(_SAYS_PERCENT.search(title))


def _value(text: str) -> float:
    """NaN for what is no number."""
    value = number(text.removesuffix("%").strip())
    return math.nan if value is None else float(value) / (100 if text.endswith("%") else 1)


def mark_of(text: str) -> float:
    bit = BINARY_WORDS.get(answer_key(text))
    return _value(text) if bit is None else bit


def is_mark(text: str) -> bool:
    return answer_key(text) in NO_ANSWER or 0 <= mark_of(text) <= 100


def _numbers(texts: Collection[str]) -> list[float]:
    return [_value(text) for text in texts if answer_key(text) not in NO_ANSWER]


def holds_fractions(texts: Collection[str]) -> bool:
    """Whether most values lie from 0 to 1, and some strictly between."""
    given = _numbers(texts)
    inside = [value for value in given if 0 <= value <= 1]
    is_marked = any(text.endswith("%") for text in texts)
    return (is_marked or any(0 < value < 1 for value in inside)) and len(inside) > 0.6 * len(given)


def holds_scores(texts: Collection[str]) -> bool:
    """Whether the answers to a binary question are probabilities on some scale, and not codes."""
    given = _numbers(texts)
    inside = [value for value in given if 0 <= value <= 100]
    is_spread = sum(value > 1 for value in inside) > 2 and max(inside) > _LONGEST_SCALE
    is_score = is_spread or any(value % 1 for value in inside) or set(inside) == {0, 100}
    return holds_fractions(texts) or (is_score and len(inside) > 0.6 * len(given))


def whole_of(columns: Mapping[str, Cells], inquiry: Inquiry) -> int:
    """What certainty is written as, 1 or 100, in these titled columns of one table."""
    scale = inquiry.given.scale
    bare = {
        title: [text for text in cells.values if not text.endswith("%") and _value(text) > 0]
        for title, cells in columns.items()
    }
    above = {title: [text for text in texts if 1 < _value(text) <= 100] for title, texts in bare.items()}

    def is_percent(title: str) -> bool:
        is_high = len(above[title]) > len(bare[title]) / 2 and max(map(_value, above[title])) > 50
        return is_high or says_percent(title)

    if not scale and not any(above.values()) and not any(says_percent(title) and bare[title] for title in bare):
        return 1
    clear = [title for title in columns if above[title] and is_percent(title)]
    if not scale and not (clear and all(above[title] or is_percent(title) or not bare[title] for title in columns)):
        title = next(title for title in (*filter(above.get, above), *filter(bare.get, bare)))
        text = max(above[title] or bare[title], key=_value)
        cause = _("%(place)s: %(text)s leaves it unclear whether these are percentages.") % {
            "place": columns[title].place(text),
            "text": quoted(text),
        }
        inquiry.ask_first(("scale",), cause, worded(SCALES))
    inquiry.decide(scale=scale or "percent")
    return 1 if scale == "fraction" else 100


def chance_of(text: str, whole: int = 1) -> float:
    if answer_key(text) in NO_ANSWER:
        return math.nan
    chance = _value(text) / (1 if text.endswith("%") else whole)
    if not 0 <= chance <= 1:
        what = _("a probability between 0 and 1") if whole == 1 else _("a percentage")
        raise InputError(_("%(text)s is not %(what)s.") % {"text": quoted(text), "what": what})
    return chance


def chances_in(cells: Cells, whole: int) -> NDArray[np.float64]:
    return cells.parse(lambda text: chance_of(text, whole), np.float64)
