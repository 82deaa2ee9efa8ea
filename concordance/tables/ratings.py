"""A table of a reader study: a row for each image, rater and round, with a rating and the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.intervals import Floats
from concordance.labels import Indices
from concordance.protocol.remarks import CONFIDENCE_ENDING
from concordance.protocol.spelling import BINARY_WORDS, answer_key, number, plain_number
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.diagnoses import no_result_code
from concordance.tables.entries import Entries, find_entries
from concordance.tables.exported import HISTORY_COLUMNS, keep_first_readings
from concordance.tables.files import Source
from concordance.tables.grid import Cells, Grid, Positions
from concordance.tables.identities import Names, identify_images, identify_raters
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import Column, TableMapping
from concordance.tables.per_image import one_per_image
from concordance.tables.preview import Proposal
from concordance.tables.proposing import propose
from concordance.tables.roles.casting import Casting
from concordance.tables.rounds import name_arms
from concordance.text import counted, listed, quoted

RATING = (*headers.ANSWER, "score", "confidence", "probability", "likelihood")


@dataclass(frozen=True)
class Wanted:
    """The columns to read, by name. `positive` are the answers that count as such, where they are not yes and no.

    Without `has_truth`, that comes from another table, and is unknown in this one.
    """

    truth_column: str | None = None
    question: str | None = None
    positive: Sequence[str] = ()
    fields: Sequence[str] = ()
    has_truth: bool = True


@dataclass(frozen=True, eq=False)
class RatingTable:
    """A row for each rating. `value` is a number as it was written, or 1 or 0 if the answers `are_calls`.

    `truth` is by image: 1, 0, or -1 for unknown. `clusters` name each image's patient or lesion. Fields are in
    `of_images` or `of_raters`, by whose they are.
    """

    images: tuple[str, ...]
    raters: tuple[str, ...]
    rounds: tuple[str, ...]
    image: Indices
    rater: Indices
    round: Indices
    question: str
    value: Floats
    are_calls: bool
    confidence: Floats | None
    truth: NDArray[np.int8]
    clusters: Sequence[str]
    description: str
    of_images: Mapping[str, Sequence[str]] = field(default_factory=dict)
    of_raters: Mapping[str, Sequence[str]] = field(default_factory=dict)


def propose_ratings(source: Source, *, wanted: Wanted, mapping: Any = None) -> Proposal[RatingTable]:
    """How the table in `source` would be read."""
    inquiry = Inquiry(TableMapping.from_json(mapping), has_raters=True)
    return propose(source, inquiry, partial(_read, inquiry=inquiry, wanted=wanted))


def _read(grid: Grid, inquiry: Inquiry, wanted: Wanted) -> RatingTable:
    keep_first_readings(grid)
    truth_column, rating_column, confidence_column = _cast(Casting(grid, inquiry), wanted)
    entries = find_entries(grid, inquiry)
    images = identify_images(grid, inquiry, entries.image, entries.rater)
    raters = identify_raters(grid, inquiry, entries)
    rounds = name_arms(grid, inquiry, entries.arm)
    inquiry.halt_if_in_doubt()
    entries = entries.only(
        (images.place[entries.image] >= 0) & (raters.place[entries.rater] >= 0) & (rounds.place[entries.arm] >= 0)
    )
    positive = frozenset(map(answer_key, wanted.positive))
    truth = np.full(len(images.names), -1, dtype=np.int8)
    if truth_column is not None:
        truth = _truth(grid, inquiry, images, entries, grid.cells(truth_column, entries.row), positive)
    value, are_calls = _values(grid.cells(rating_column, entries.row), positive)
    given = np.isfinite(value)
    if not given.any():
        raise InputError(_("The table has a header but no ratings."))
    if not given.all():
        grid.notes.append(_("Passed over for want of an answer: %s.") % counted(int((~given).sum()), "row"))
    of_images, of_raters = _fields(grid, wanted.fields, entries, images, raters)
    clusters = _clusters(grid, entries, images, inquiry.column_of("image"))
    entries = entries.only(given)
    image, rater, arm = images.place[entries.image], raters.place[entries.rater], rounds.place[entries.arm]
    _refuse_doubles(grid, entries.row, np.column_stack([image, rater, arm]))
    confidence = (
        None if confidence_column is None or not are_calls else _confidence(grid.cells(confidence_column, entries.row))
    )
    size = _("%(ratings)s of %(images)s") % {
        "ratings": counted(len(image), "rating"),
        "images": counted(len(images.names), "image"),
    }
    size += _(" by %s") % counted(len(raters.names), "rater")
    size += _(", in the rounds %s.") % listed(rounds.names) if len(rounds.names) > 1 else "."
    columns = _("Ratings are in %s.") % grid.column_name(rating_column)
    if truth_column is not None:
        columns += _(" The truth is in %s.") % grid.column_name(truth_column)
    if confidence is not None and confidence_column is not None:
        columns += _(" The confidence in %s grades each answer.") % grid.column_name(confidence_column)
    return RatingTable(
        images=images.names,
        raters=raters.names,
        rounds=rounds.names,
        image=image,
        rater=rater,
        round=arm,
        question=grid.titles[rating_column],
        value=value[given],
        are_calls=are_calls,
        confidence=confidence,
        truth=truth,
        clusters=clusters,
        description=" ".join([size, columns, *grid.notes]),
        of_images=of_images,
        of_raters=of_raters,
    )


def _cast(casting: Casting, wanted: Wanted) -> tuple[int | None, int, int | None]:
    """The columns of the truth, the rating, and any confidence in it."""
    grid = casting.grid
    if not len(grid.body):
        raise InputError(_("The table has a header but no ratings."))
    for role, name in (("truth", wanted.truth_column), ("answer", wanted.question)):
        if name:
            casting.give(grid.require(name), Column(role))
    if casting.cast("rater", headers.RATER + headers.RATER_STAND_INS) is None:
        raise InputError(_("No column names the raters. Give a row for each rating. %s") % grid.header_sentence)
    casting.require_image()
    for column in casting.having("round"):
        casting.roles[column] = Column("arm")
    casting.cast("arm", (*headers.ARM_NAMES, *headers.ROUND))
    truth = casting.cast("truth", headers.VERDICTS) if wanted.has_truth else None
    if truth is None and wanted.has_truth:
        raise InputError(_("No column holds the truth. Give --truth-column or --reference. %s") % grid.header_sentence)
    fields = {grid.require(name) for name in wanted.fields}
    rating = casting.cast("answer", RATING[:-3])
    if rating is None:
        aside = {*headers.NEVER_ANSWERS, *headers.ABOUT_THE_IMAGE, *headers.ABOUT_THE_RATER, *HISTORY_COLUMNS, ""}
        free = [
            at
            for at in casting.free
            if at not in fields and (casting.keys[at] in RATING or casting.keys[at] not in aside)
        ]
        free = [at for at in free if not casting.keys[at].endswith(CONFIDENCE_ENDING[1:])] or free
        if len(free) != 1:
            raise InputError(_("Name the column of ratings with --question. %s") % grid.header_sentence)
        casting.give(rating := free[0], Column("answer"))
    confidence = casting.find([grid.keys[rating] + CONFIDENCE_ENDING, CONFIDENCE_ENDING[1:]])
    casting.ignore(casting.free)
    casting.inquiry.decide(layout="row-per-reading")
    return truth, rating, confidence


def _side(text: str, positive: frozenset[str]) -> int | None:
    """1 or 0, -1 for no answer, and None for a text that does not say."""
    key = answer_key(text)
    if key in positive:
        return 1
    if no_result_code(text) is not None:
        return -1
    return 0 if positive else BINARY_WORDS.get(key)


def _sides(cells: Cells, positive: frozenset[str]) -> NDArray[np.int8]:
    """Yes and no stay what they are, in a column that holds none of the positive answers."""
    named = positive.intersection(map(answer_key, cells.values))
    if not named and all(_side(text, frozenset()) is not None for text in cells.values):
        positive = frozenset()

    def parse(text: str) -> int:
        if (side := _side(text, positive)) is None:
            raise InputError(
                _("%s is neither yes nor no. Say which answers are positive, with --positive.") % quoted(text)
            )
        return side

    return cells.parse(parse, np.int8)


def _truth(
    grid: Grid, inquiry: Inquiry, images: Names, entries: Entries, cells: Cells, positive: frozenset[str]
) -> NDArray[np.int8]:
    sides, truth = _sides(cells, positive), np.full(len(images.names), -1, dtype=np.int8)
    known = sides >= 0
    one_per_image(grid, inquiry, images, cells.positions[known], entries.image[known], sides[known], truth)
    for side, name in ((1, "positive"), (0, "negative")):
        if side not in truth:
            raise InputError(
                _("No case is %(name)s. The truth has: %(answers)s.")
                % {"name": name, "answers": listed(map(quoted, filter(None, cells.values)))}
            )
    if positive:
        others = [text for text in cells.values if _side(text, positive) == 0]
        grid.notes.append(_("True answers taken as negative: %s.") % listed(others))
    return truth


def _number(text: str) -> float:
    """NaN for no answer."""
    value = number(text.removesuffix("%").strip())
    if value is None and no_result_code(text) is None:
        raise InputError(_("%s is not a number, unlike the rest of its column.") % quoted(text))
    return np.nan if value is None else float(value)


def _values(cells: Cells, positive: frozenset[str]) -> tuple[Floats, bool]:
    """With whether they are calls, and not ratings on a scale."""
    answers = [text for text in cells.values if no_result_code(text) is None]
    numeric = [text for text in answers if number(text.removesuffix("%").strip()) is not None]
    is_scale = sum(cells.uses[text] for text in numeric) > sum(cells.uses[text] for text in answers) / 2
    if is_scale and not set(map(plain_number, numeric)) <= {"0", "1"}:
        return cells.parse(_number, np.float64), False
    sides = _sides(cells, positive)
    return np.where(sides >= 0, sides, np.nan), True


def _confidence(cells: Cells) -> Floats:
    """A blank is as unsure as the least sure answer."""
    confidence = cells.parse(_number, np.float64)
    return np.nan_to_num(confidence, nan=np.nanmin(confidence) if np.isfinite(confidence).any() else 0)


def _refuse_doubles(grid: Grid, rows: Positions, owners: NDArray[np.int32]) -> None:
    _kinds, first, kind = np.unique(owners, axis=0, return_index=True, return_inverse=True)
    if len(again := np.flatnonzero(first[kind.ravel()] != np.arange(len(rows)))):
        both = grid.both_rows(rows[first[kind.ravel()[again[0]]]], rows[again[0]])
        raise InputError(
            _(
                "%s hold the same image, rater and round. Remove one, or name the column that tells them apart, "
                "as --column NAME=arm."
            )
            % both
        )


def _one_each(grid: Grid, column: int, rows: Positions, owner: Indices, owners: int) -> list[str] | None:
    """Each owner's text in a column, or None if some owner has two."""
    held = grid.body[rows, column]
    texts = np.zeros(owners, dtype=np.int32)
    texts[owner[held > 0]] = held[held > 0]
    return [grid.texts[at] for at in texts.tolist()] if (texts[owner] == held)[held > 0].all() else None


def _fields(
    grid: Grid, names: Sequence[str], entries: Entries, images: Names, raters: Names
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    of_images, of_raters = {}, {}
    for column in map(grid.require, names):
        if (own := _one_each(grid, column, entries.row, images.place[entries.image], len(images.names))) is not None:
            of_images[grid.titles[column]] = own
        elif (own := _one_each(grid, column, entries.row, raters.place[entries.rater], len(raters.names))) is not None:
            of_raters[grid.titles[column]] = own
        else:
            raise InputError(
                _("%s has neither one value for each image nor one for each rater.") % grid.header_place(column)
            )
    return of_images, of_raters


def _clusters(grid: Grid, entries: Entries, images: Names, image_column: int | None) -> list[str]:
    others = [column for column in grid.columns if column != image_column]
    column = grid.find(headers.PATIENT + headers.LESION, others)
    named = column is not None and _one_each(grid, column, entries.row, images.place[entries.image], len(images.names))
    if not named or column is None:
        return list(images.names)
    grid.notes.append(_("Images with the same %s count as one unit in the intervals.") % grid.titles[column])
    return [
        name if no_result_code(name) is None else f" {image}" for name, image in zip(named, images.names, strict=True)
    ]
