"""Tables that record only what is present. Whether the rest is absent or unanswered is for a person to say."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from concordance.labels import UNANSWERED, Codes
from concordance.protocol import Protocol
from concordance.protocol.spelling import NO_ANSWER, answer_key
from concordance.report.language import gettext as _
from concordance.tables.answer_cells import Answers
from concordance.tables.diagnoses import known_diagnosis
from concordance.tables.grid import Grid
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import MISSING, UNLISTED, worded
from concordance.tables.values import Values
from concordance.text import listed

_TICKS = frozenset("x✓✔☑√")
_SIGNS = {"+": "1", "-": "0", "−": "0", "–": "0"}
_FEWEST_TICKS = 3  # fewer may well be a few answers that happen to be yes
_FEWEST_WITHOUT_GAPS = 6


def recognise_ticks(values: Values) -> None:
    """Where nothing else is ever written, a cross or a tick marks what is present, and so does + beside -."""
    marks = [text for text in values.open if answer_key(text) not in NO_ANSWER]
    if set(map(_SIGNS.get, marks)) == {"0", "1"} and not values.given:
        values.meanings |= {text: _SIGNS[text] for text in marks}
    elif marks and not values.given and all(answer_key(text) in _TICKS for text in marks):
        is_mixed = len({answer_key(text) == "x" for text in marks}) > 1  # then a cross may mean no
        if not is_mixed:
            values.meanings |= dict.fromkeys(marks, "1")


def names_diseases(values: Values) -> bool:
    return any(map(known_diagnosis, values.uses))


def said_missing(values: Values) -> NDArray[np.bool_]:
    """The cells with a value that is known to mean no answer, and so no absence. R saves every blank as NA."""
    return np.array([values.meanings.get(text) == MISSING for text in values.cells.values], dtype=bool)[
        values.cells.index
    ]


def present_only(protocol: Protocol, found: Mapping[str, Answers], codes: Mapping[str, Codes]) -> list[str]:
    """The questions that are never recorded as absent, except by being left out of a list."""
    keys = [
        key
        for key in found
        if protocol.question(key).answers.are_yes_or_no and (found[key].is_listed or not (codes[key] == 0).any())
    ]
    if any(found[key].is_listed and protocol.question(key).criterion for key in keys):
        keys += [question.key for question in protocol.criteria if question.key not in found]
    return keys


def absent_columns(
    grid: Grid,
    inquiry: Inquiry,
    protocol: Protocol,
    found: Mapping[str, Answers],
    keys: list[str],
    answers: Codes,
    *,
    blank: int,
    is_incomplete: bool = False,
) -> list[int]:
    """The places in the protocol of the questions whose gaps are absences, once that has been asked.

    `answers` has a row per reading. `blank` more readings are in the table with nothing in them. If it `is_incomplete`,
    raters share images, but some pair of image and rater is not in it at all.
    """
    choice = inquiry.given.unlisted
    if choice and not keys:
        grid.notes.append(_("Every question records its absences, so what is not listed stays unanswered."))
    if choice:
        if choice != "missing" and keys:
            grid.notes.append(_("Read as absent where not listed: %s.") % listed(keys, 20))
        return [] if choice == "missing" else list(map(protocol.index, keys))
    doubted = _doubted(protocol, found, keys, answers, blank, is_incomplete=is_incomplete)
    if doubted and not _is_our_export(grid):
        choices = [pair for pair in worded(UNLISTED) if pair[0] != "all-absent" or is_incomplete]
        cause = _("For %s, the table lists only what is present. What does it mean when one is not listed?") % listed(
            doubted, 8
        )
        inquiry.ask_first(("unlisted",), cause, choices)
    return []


def _doubted(
    protocol: Protocol,
    found: Mapping[str, Answers],
    keys: list[str],
    answers: Codes,
    blank: int,
    *,
    is_incomplete: bool,
) -> list[str]:
    is_whole_table = all(key in keys for key in found if protocol.question(key).answers.are_yes_or_no)
    columns = {key: answers[:, protocol.index(key)] for key in keys}
    all_ticks = sum(int((column == 1).sum()) for column in columns.values())
    doubted = []
    for key, column in columns.items():
        gaps = blank + int((column == UNANSWERED).sum())
        if key not in found or found[key].is_listed:
            is_doubted = gaps > 0 or (is_incomplete and not (column == 0).any() and is_whole_table)
        elif is_whole_table:
            is_doubted = (gaps > 0 and all_ticks >= _FEWEST_TICKS) or (
                is_incomplete and all_ticks >= _FEWEST_WITHOUT_GAPS
            )
        else:
            is_doubted = min(gaps, int((column == 1).sum())) >= _FEWEST_TICKS
        if is_doubted:
            doubted.append(key)
    return doubted


def _is_our_export(grid: Grid) -> bool:
    """Readings, or a consensus, in which a blank is known to be no answer."""
    keys = set(grid.keys)
    consensus = any(key.endswith("status") and key.removesuffix("status") + "probability" in keys for key in keys)
    return consensus or "codeword" in keys or {"occasion", "submitted_at"} <= keys
