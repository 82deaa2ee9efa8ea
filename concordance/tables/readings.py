"""A label table: what each rater answered on each image."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.labels import UNANSWERED, Codes, Labels, LabelSet
from concordance.protocol import MAX_QUESTIONS, Protocol
from concordance.tables import headers, limits, questions
from concordance.tables.answers import BINARY_WORDS, parse_answer, plain_number
from concordance.tables.columns import NO_NAME, one_per_image
from concordance.tables.exported import voting_readings
from concordance.tables.files import Source
from concordance.tables.grid import Cells, Grid, Positions
from concordance.tables.layouts import Layout, find_layout
from concordance.tables.names import counted, folded, natural_key, quoted
from concordance.tables.scanning import read_grid

_OCCASION = re.compile(r"\D*[0-9]+\D*|[0-9]{4}-[0-9]{2}-[0-9]{2}.*")


@dataclass(frozen=True, eq=False)
class LabelTable:
    """`description` says how the table was read. `comments` has one text per reading, if the table has that column.

    `labels.occasion` counts from 0 within the table. `first_occasion` is the number that the table gives its earliest,
    or None for a date. Without `images_named`, the images are only row numbers.
    """

    labels: Labels
    description: str
    truth: LabelSet | None = None
    comments: tuple[str, ...] | None = None
    first_occasion: int | None = 1
    images_named: bool = True


def read_labels(
    source: Source,
    *,
    protocol: Protocol | None = None,
    diagnosis: str | None = None,
    ordinal: Mapping[str, Sequence[str]] | None = None,
    question: str | None = None,
    repeats: bool = False,
    truth_column: str | None = None,
) -> LabelTable:
    """Read a CSV or XLSX table, given as a path or as its bytes, in any of the three layouts.

    Without a `protocol`, one is inferred: binary questions are criteria, except the `diagnosis`, and others are nominal
    unless `ordinal` lists their answers, lowest first. `question` names the one question of a table that does not.
    `repeats` lets a rater read an image more than once, in file order; an `occasion` column does so by itself.
    `truth_column` names a column of true answers. Bad input raises InputError, naming the row and column.
    """
    grid = voting_readings(read_grid(source))
    truth_at = None if truth_column is None else grid.require(truth_column)
    if protocol is not None:
        protocol = questions.adjusted(protocol, diagnosis, ordinal or {})
    layout = find_layout(grid, protocol, question, truth_at)
    if not layout.answers:
        raise InputError("The table has a header but no answers.")
    truth_cells = {} if truth_at is None else _truth_cells(grid, layout, truth_at, diagnosis, protocol)
    if protocol is None:
        protocol = _inferred(grid, layout, truth_cells, diagnosis, ordinal or {})

    answered = {}
    for key, (entries, cells) in layout.answers.items():
        codes = cells.parse(partial(parse_answer, protocol.question(key)), np.int16)
        answered[key] = entries[codes != UNANSWERED], codes[codes != UNANSWERED]
    labels, entry_reading = _assemble(grid, layout, protocol, answered, repeats)
    questions.note_missing_words(grid, ((protocol.question(key), cells) for key, (_, cells) in layout.answers.items()))
    _note_unblinded(grid)
    truth = None if truth_at is None else _truth(grid, layout, protocol, truth_at, truth_cells)
    comments = _comments(grid, layout, entry_reading, len(labels.image))
    return LabelTable(
        labels, _describe(grid, layout, labels), truth, comments, _first_occasion(grid), layout.images_named
    )


def _inferred(
    grid: Grid,
    layout: Layout,
    truth: Mapping[str, tuple[Positions, Cells]],
    diagnosis: str | None,
    ordinal: Mapping[str, Sequence[str]],
) -> Protocol:
    limits.check_size(len(layout.answers), MAX_QUESTIONS, "questions")
    cells = {key: [part[key][1] for part in (layout.answers, truth) if key in part] for key in layout.answers}
    named = partial(questions.named_among, layout.answers)
    return questions.infer_protocol(
        cells,
        declared=[questions.ordinal_question(named(name), levels) for name, levels in ordinal.items()],
        diagnosis=None if diagnosis is None else named(diagnosis),
    )


def _assemble(
    grid: Grid, layout: Layout, protocol: Protocol, answered: Mapping[str, tuple[Positions, Codes]], repeats: bool
) -> tuple[Labels, Positions]:
    """The readings, sorted by image, rater and occasion, and which of them each entry belongs to (-1 for none)."""
    live = np.zeros(len(layout.entry_row), dtype=bool)
    part = np.zeros(len(live), dtype=np.int64)  # in the long layout, each question's entries repeat separately
    for key, (entries, _) in answered.items():
        live[entries] = True
        part[entries] = protocol.index(key) if layout.is_long else 0
    entries = np.flatnonzero(live)
    if not len(entries):
        raise InputError("The table has a header but no answers.")
    rows = layout.entry_row[entries]
    image, rater = layout.row_image[rows], layout.entry_rater[entries]
    pair = image.astype(np.int64) * len(layout.raters) + rater
    stated = _stated_occasions(grid, rows)
    sitting = pair if stated is None else np.unique(pair * (stated.max() + 1) + stated, return_inverse=True)[1]
    slot = sitting * len(protocol.questions) + part[entries]
    earlier = _count_earlier(slot)
    if earlier.any() and not repeats:
        again = int(np.argmax(earlier > 0))
        what = f" and question {protocol.keys[part[entries[again]]]}" if layout.is_long else ""
        raise InputError(
            f"{grid.both_rows(rows[np.argmax(slot == slot[again])], rows[again])} both hold image "
            f"{layout.images[image[again]]}, rater {layout.raters[rater[again]]}{what}. Remove one or, if these are "
            f"repeat reads, number them in a column called occasion or give --repeats.{layout.advice_on_repeats}"
        )
    _, first, reading = np.unique(sitting * (earlier.max() + 1) + earlier, return_index=True, return_inverse=True)
    limits.check_size(len(first) * len(protocol.questions), limits.MAX_CELLS, "readings × questions")
    entry_reading = np.full(len(live), -1)
    entry_reading[entries] = reading
    answers = np.full((len(first), len(protocol.questions)), UNANSWERED, dtype=np.int16)
    for key, (entries, codes) in answered.items():
        answers[entry_reading[entries], protocol.index(key)] = codes
    occasion = _count_earlier(pair[first]).astype(np.int32)
    return Labels(protocol, layout.images, layout.raters, image[first], rater[first], occasion, answers), entry_reading


def _count_earlier(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each key, how many times it has occurred before."""
    order = np.argsort(keys, kind="stable")
    ordered, places = keys[order], np.arange(len(keys))
    starts = np.maximum.accumulate(np.where(np.diff(ordered, prepend=-1) != 0, places, 0))
    counts = np.empty(len(keys), dtype=np.int64)
    counts[order] = places - starts
    return counts


def _stated_occasions(grid: Grid, rows: Positions) -> NDArray[np.int64] | None:
    """Each row's rank among the values of the occasion column. A blank comes first."""
    column = grid.find(headers.OCCASION)
    if column is None:
        return None

    def order_of(text: str) -> tuple[str | int, ...]:
        name = plain_number(folded(text))
        if name and not _OCCASION.fullmatch(name):
            raise InputError(f"{quoted(text)} does not say which read came first. Number the occasions 1, 2 and so on.")
        return natural_key(name)[0]

    cells = grid.cells(column, rows)
    orders = cells.parse_values(order_of)
    ranks = {order: rank for rank, order in enumerate(sorted(set(orders)))}
    return np.array([ranks[order] for order in orders], dtype=np.int64)[cells.index]


def _first_occasion(grid: Grid) -> int | None:
    column = grid.find(headers.OCCASION)
    if column is None:
        return 1
    texts = [grid.texts[text] for text in np.unique(grid.body[:, column])]
    numbers = [re.fullmatch(r"\D*([0-9]{1,2})\D*", plain_number(folded(text)) or "1") for text in texts]
    return max(1, min(int(number[1]) for number in numbers if number)) if all(numbers) else None


def _truth_cells(
    grid: Grid, layout: Layout, column: int, diagnosis: str | None, protocol: Protocol | None
) -> dict[str, tuple[Positions, Cells]]:
    named = np.flatnonzero(layout.row_image != NO_NAME)
    if layout.is_long:
        rows = {key: np.intersect1d(entries, named) for key, (entries, _) in layout.answers.items()}
    elif len(layout.answers) == 1:
        rows = dict.fromkeys(layout.answers, named)
    elif protocol is not None and protocol.diagnosis is not None:
        rows = {protocol.diagnosis: named}
    elif diagnosis is not None:
        rows = {questions.named_among(layout.answers, diagnosis): named}
    else:
        raise InputError(f"Name the diagnosis (--diagnosis), to say which question {grid.column_name(column)} answers.")
    return {key: (chosen, grid.cells(column, chosen)) for key, chosen in rows.items()}


def _truth(
    grid: Grid, layout: Layout, protocol: Protocol, column: int, parts: Mapping[str, tuple[Positions, Cells]]
) -> LabelSet:
    limits.check_size(len(layout.images) * len(protocol.questions), limits.MAX_CELLS, "images × questions")
    answers = np.full((len(layout.images), len(protocol.questions)), UNANSWERED, dtype=np.int16)
    for key, (rows, cells) in parts.items():
        codes = cells.parse(partial(parse_answer, protocol.question(key)), np.int16)
        given = rows[codes != UNANSWERED]
        into = answers[:, protocol.index(key)]
        one_per_image(grid, column, given, layout.row_image[given], codes[codes != UNANSWERED], into, layout.images)
    grid.notes.append(f"True answers are in {grid.column_name(column)}.")
    return LabelSet(protocol, layout.images, answers)


def _comments(grid: Grid, layout: Layout, entry_reading: Positions, readings: int) -> tuple[str, ...] | None:
    column = grid.find(headers.COMMENT)
    if column is None:
        return None
    said = grid.body[layout.entry_row, column]
    chosen = (entry_reading >= 0) & (said > 0)
    texts: dict[int, dict[str, None]] = {}
    for reading, text in zip(entry_reading[chosen].tolist(), said[chosen].tolist(), strict=True):
        texts.setdefault(reading, {})[grid.texts[text]] = None
    return tuple("\n".join(texts.get(reading, ())) for reading in range(readings))


def _note_unblinded(grid: Grid) -> None:
    column = grid.find(["blind"])
    if column is not None:
        seen = sum(uses for text, uses in grid.cells(column).uses.items() if BINARY_WORDS.get(folded(text)) == 0)
        if seen:
            grid.notes.append(f"Marked as not blind, and read all the same: {counted(seen, 'row')}.")


def _describe(grid: Grid, layout: Layout, labels: Labels) -> str:
    repeated = int(np.count_nonzero(labels.occasion))
    size = (
        f"{layout.name}: {counted(len(labels.image), 'reading')} of {counted(len(labels.images), 'image')} by "
        f"{counted(len(labels.raters), 'rater')}" + (f", including {counted(repeated, 'repeat')}." if repeated else ".")
    )
    asked = [question for question in labels.protocol.questions if question.key in layout.answers]
    return " ".join([size, questions.describe_questions(asked, labels.protocol.diagnosis), *grid.notes])
