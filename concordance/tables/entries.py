"""Every layout brought to one shape: entries, each what one rater said of one image in one row."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.labels import anonymous_rater
from concordance.protocol.spelling import NO_ANSWER, answer_key, plain_number
from concordance.report.language import gettext as _
from concordance.tables import limits
from concordance.tables.grid import Grid, Positions
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import ANSWER_ROLES, role_noun
from concordance.text import quoted

Texts = NDArray[np.int32]  # places in a grid's `texts`
MOST_VOTES = 5_000  # on one image


@dataclass(frozen=True, eq=False)
class Entries:
    """A slot is the columns that one rater filled for one image. Entries are in order of slot, and then of row.

    `round` names the occasion of a repeat, and `arm` the round of the study.
    `blank` counts the entries that were not made, because all their cells are empty.
    """

    slots: list[list[int]]
    slot: Positions
    row: Positions
    image: Texts
    rater: Texts
    round: Texts
    arm: Texts
    blank: int = 0

    def only(self, kept: NDArray[np.bool_]) -> "Entries":
        if kept.all():
            return self
        return replace(
            self, **{name: getattr(self, name)[kept] for name in ("slot", "row", "image", "rater", "round", "arm")}
        )

    def of_slot(self, slot: int) -> Positions:
        return np.arange(*np.searchsorted(self.slot, [slot, slot + 1]))


def row_images(grid: Grid, inquiry: Inquiry) -> Texts:
    """Each row's image. A table that names none has them numbered."""
    column = inquiry.column_of("image")
    if column is not None:
        return grid.body[:, column]
    if any(role.image for role in inquiry.roles.values()):
        return np.zeros(len(grid.body), dtype=np.int32)
    return np.array([grid.number_of(str(row + 1)) for row in range(len(grid.body))], dtype=np.int32)


def find_entries(grid: Grid, inquiry: Inquiry) -> Entries:
    by_owner: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for column in inquiry.columns_of(*ANSWER_ROLES):
        role = inquiry.roles[column]
        by_owner[role.image, role.rater, role.round].append(column)
    if inquiry.columns_of("count"):
        return _votes(grid, inquiry)
    if not by_owner:  # a list of what is present has no column of answers
        by_owner["", "", ""] = []
    images, parts, blank = row_images(grid, inquiry), [], 0
    for slot, ((image, rater, round_name), columns) in enumerate(by_owner.items()):
        filled = np.count_nonzero(grid.body[:, columns or inquiry.columns_of("question")], axis=1) > 0
        own_image = np.full(len(images), grid.number_of(image), dtype=np.int32) if image else images
        own_rater = _named(grid, inquiry, "rater", rater, inquiry.given.rater)
        named = _require_filled(grid, inquiry, "image", own_image, filled)
        if inquiry.has_raters:
            named &= _require_filled(grid, inquiry, "rater", own_rater, filled, columns)
        keeps_blanks = inquiry.given.unlisted in ("absent", "all-absent") or len(by_owner) == 1
        rows = np.flatnonzero(named if keeps_blanks else filled)
        blank += int(named.sum()) - len(rows)
        rounds, arms = _rounds_and_arms(grid, inquiry, round_name)
        parts.append((np.full(len(rows), slot), rows, own_image[rows], own_rater[rows], rounds[rows], arms[rows]))
    slots, row, images, raters, rounds, arms = map(np.concatenate, zip(*parts, strict=True))
    return Entries(list(by_owner.values()), slots, row, images, raters, rounds, arms, blank)


def _rounds_and_arms(grid: Grid, inquiry: Inquiry, fixed: str) -> tuple[Texts, Texts]:
    """For a study that has several rounds, the rounds that a header or the sheets name are those."""
    rounds, arms = _named(grid, inquiry, "round", fixed), _named(grid, inquiry, "arm", "")
    is_in_a_name = bool(fixed) or inquiry.column_of("round") == grid.sheet_column
    return (arms, rounds) if inquiry.known_rounds and is_in_a_name and not arms.any() else (rounds, arms)


def _named(grid: Grid, inquiry: Inquiry, role: str, fixed: str, default: str = "") -> Texts:
    column = inquiry.column_of(role)
    if column is not None and not fixed:
        return grid.body[:, column]
    return np.full(len(grid.body), grid.number_of(fixed or default), dtype=np.int32)


def _require_filled(
    grid: Grid, inquiry: Inquiry, role: str, names: Texts, filled: NDArray[np.bool_], columns: list[int] | None = None
) -> NDArray[np.bool_]:
    orphans, column = np.flatnonzero(filled & (names == 0)), inquiry.column_of(role)
    if len(orphans) and column is None:
        where = grid.header_place(columns[0]) if columns else "A column"
        raise InputError(
            _("%(where)s holds answers, but nothing names their %(role)s.") % {"where": where, "role": role_noun(role)}
        )
    if len(orphans):
        assert column is not None
        raise blank_name(grid, int(orphans[0]), column, role)
    return names > 0


def blank_name(grid: Grid, row: int, column: int, what: str) -> InputError:
    return InputError(
        _(
            "%(place)s: the %(what)s is blank. Every row with an answer needs one; a merged cell fills only its "
            "first row."
        )
        % {"place": grid.place(row, column), "what": role_noun(what)}
    )


def _votes(grid: Grid, inquiry: Inquiry) -> Entries:
    """An entry for each vote, whose rater is only its place among the image's votes."""
    columns = inquiry.columns_of("count")
    if others := inquiry.columns_of("answer", "several", "class", "rater"):
        raise InputError(
            _("Counts of votes name no raters, so %s cannot be read with them.") % grid.column_name(others[0])
        )
    images, (rounds, arms) = row_images(grid, inquiry), _rounds_and_arms(grid, inquiry, "")
    counts = {column: grid.cells(column).parse(_count, np.int64) for column in columns}
    limits.check_size(int(sum(each.sum() for each in counts.values())), limits.MAX_ROWS, _("votes"))
    taken: dict[str, NDArray[np.int64]] = defaultdict(lambda: np.zeros(len(images), dtype=np.int64))
    slots, rows, places = [], [], []
    for slot, (column, count) in enumerate(counts.items()):
        _require_filled(grid, inquiry, "image", images, count > 0)
        before = taken[inquiry.roles[column].question]
        rows.append(np.repeat(np.arange(len(count)), count))
        slots.append(np.full(len(rows[-1]), slot))
        places.append(np.arange(len(rows[-1])) - (np.cumsum(count) - count - before)[rows[-1]])
        before += count
    row, place = np.concatenate(rows), np.concatenate(places)
    most = int(place.max(initial=0)) + 1
    limits.check_size(most, MOST_VOTES, _("votes on one image"))
    raters = np.array([grid.number_of(anonymous_rater(at + 1)) for at in range(most)], dtype=np.int32)
    return Entries(
        [[at] for at in columns], np.concatenate(slots), row, images[row], raters[place], rounds[row], arms[row]
    )


def _count(text: str) -> int:
    if answer_key(text) in NO_ANSWER:
        return 0
    digits = plain_number(text)
    if not (digits.isascii() and digits.isdigit() and len(digits) < 9):
        raise InputError(_("%s is not a number of votes.") % quoted(text))
    return int(digits)
