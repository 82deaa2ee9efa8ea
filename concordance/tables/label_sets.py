"""A table with one answer per image and question: a reference, predictions, training labels or a consensus."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.labels import UNANSWERED, Codes, Indices, LabelSet
from concordance.protocol import Protocol, Question
from concordance.tables import columns, headers, limits, questions
from concordance.tables.answers import NO_ANSWER, answer_key, number, parse_answer
from concordance.tables.diagnoses import holds_names, named_diagnoses
from concordance.tables.files import Source
from concordance.tables.grid import Cells, Grid, Positions
from concordance.tables.headers import header_key
from concordance.tables.model_outputs import ANSWER_ENDING, Side, experiment_columns, scored_by
from concordance.tables.names import counted, listed, quoted
from concordance.tables.scanning import read_grid

THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class LabelSetTable:
    """`description` says how the table was read. `kept` holds each `keep` column's text, in the order of the images."""

    label_set: LabelSet
    description: str
    kept: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class _Part:
    """Where one question's answers stand, under the name that the table gives it.

    The probability is that of the answer or, if `from_model` and the question is binary, that of "present".
    """

    name: str
    rows: Positions
    column: int
    probability_column: int | None
    from_model: bool = False


def read_label_set(
    source: Source,
    *,
    protocol: Protocol | None = None,
    question: str | None = None,
    keep: Sequence[str] = (),
    new_answers: bool = False,
    side: Side | None = None,
) -> LabelSetTable:
    """Read a table without raters: `image,question,answer`, or a column per question.

    A binary question may hold probabilities; 0.5 or more is present. With a `protocol`, the result has all of its
    questions, and what the table holds besides is passed over. `question` picks one question, or names the only one.
    With `new_answers`, a nominal question gains the answers that only this table has, as a protocol that was inferred
    from other labels needs. A model's own answers, in `Q_answer` beside `Q`, are taken before its probabilities.
    `side` picks one of an experiment's two models.
    """
    grid = read_grid(source)
    image_column = columns.require_image_column(grid)
    _refuse_raters(grid)
    kept_columns = {name: grid.require(name) for name in keep}
    layout, found = _find_parts(grid, {image_column, *kept_columns.values()}, protocol, question, side)
    parts = _choose(grid, found, protocol, question)
    columns.require_filled(grid, image_column, "image", sorted({part.column for part in parts.values()}))
    images, row_image = columns.read_images(grid.cells(image_column))
    cells = {key: grid.cells(part.column, part.rows) for key, part in parts.items()}
    as_probabilities = [key for key in parts if _holds_probabilities(cells[key])]
    if protocol is None:
        declared = [Question(key) for key in as_probabilities]
        protocol = questions.infer_protocol({key: [cells[key]] for key in parts}, declared=declared)
    elif new_answers:
        protocol = questions.widened(protocol, cells)
    as_probabilities = [key for key in as_probabilities if protocol.question(key).kind == "binary"]

    limits.check_size(len(images) * len(protocol.questions), limits.MAX_CELLS, "images × questions")
    answers = np.full((len(images), len(protocol.questions)), UNANSWERED, dtype=np.int16)
    known = as_probabilities or any(part.probability_column is not None for part in parts.values())
    probability = np.full(answers.shape, np.nan) if known else None
    for key, part in parts.items():
        codes, chances = _read_part(grid, part, cells[key], protocol, key, key in as_probabilities)
        given, at = codes != UNANSWERED, protocol.index(key)
        rows = part.rows[given]
        columns.one_per_image(grid, part.column, rows, row_image[rows], codes[given], answers[:, at], images)
        if probability is not None and chances is not None:
            np.fmax.at(probability[:, at], row_image[rows], chances[given])

    if (answers == UNANSWERED).all() and not any(
        key.endswith("status") for key in grid.keys
    ):  # a consensus may be all ties
        raise InputError(f"The table has no answers: every cell for {listed(parts)} is blank.")
    if as_probabilities:
        grid.notes.append(f"Read as probabilities, with {THRESHOLD} or more as present: {listed(as_probabilities)}.")
    questions.note_missing_words(grid, ((protocol.question(key), cells[key]) for key in parts))
    asked = questions.describe_questions([q for q in protocol.questions if q.key in parts], protocol.diagnosis)
    return LabelSetTable(
        LabelSet(protocol, images, answers, probability),
        " ".join([f"{layout}: {counted(len(images), 'image')}.", asked, *grid.notes]),
        {name: _text_per_image(grid, column, row_image, images) for name, column in kept_columns.items()},
    )


def _refuse_raters(grid: Grid) -> None:
    column = grid.find(headers.RATER)
    if column is not None and len(set(grid.cells(column).values) - {""}) > 1:
        raise InputError(
            f"{grid.header_place(column)} names several raters, but this table needs one answer per image. "
            "Keep one rater's rows, or make a consensus first (analyze --consensus)."
        )


def _find_parts(
    grid: Grid, used: set[int], protocol: Protocol | None, question: str | None, side: Side | None
) -> tuple[str, list[_Part]]:
    if not len(grid.body):
        raise InputError("The table has a header but no answers.")
    free = [column for column in range(len(grid.header)) if column not in used and grid.header[column]]
    of_model = experiment_columns(grid, side)
    if long_columns := of_model or _long_columns(grid):
        asked, answer, chance = long_columns
        columns.require_filled(grid, asked, "question", [answer])
        grid.pass_over([column for column in free if column not in (asked, answer, chance)])
        groups = columns.rows_by_question(grid, asked)
        ordered = questions.in_asking_order(groups, keep_order=False)
        return "A row per answer", [_Part(name, groups[name], answer, chance, bool(of_model)) for name in ordered]

    def holds_answers(column: int) -> bool:
        key = grid.keys[column]
        if key == "answer" or (question is not None and key == header_key(question)):
            return True
        exported = f"{key}_status" in grid.keys
        if protocol is None and not exported and (key in headers.ABOUT_THE_IMAGE or grid.is_empty(column)):
            return False
        return not questions.is_extra(grid, column, protocol)

    rows = np.arange(len(grid.body))
    decided = _model_answers(grid, free, protocol, rows)
    scores = {at for column in decided for at in scored_by(grid, column)} - decided.keys()
    chosen = [column for column in free if column in decided or (column not in scores and holds_answers(column))]
    parts = []
    for column in chosen:
        if column in decided:
            parts.append(decided[column])
            continue
        chance = grid.find([f"{grid.keys[column]}_probability", *["probability"] * (len(chosen) == 1)])
        name = " ".join(grid.header[column].split())
        if grid.keys[column].endswith("_probability"):
            name = name[: -len("_probability")] or name
        parts.append(_Part(name, rows, column, chance))
    read = {column for part in parts for column in (part.column, part.probability_column)}
    grid.pass_over([column for column in free if column not in read])
    return "A column per question", parts


def _long_columns(grid: Grid) -> tuple[int, int, int | None] | None:
    found = columns.find_long_columns(grid)
    return None if found is None else (*found, grid.find(["probability"]))


def _model_answers(grid: Grid, free: list[int], protocol: Protocol | None, rows: Positions) -> dict[int, _Part]:
    """By column, the answers that a model wrote beside its probabilities."""
    parts = {}
    for column in free:
        scores = [at for at in scored_by(grid, column) if all(map(_is_chance, grid.cells(at).values))]
        if scores and not (protocol and questions.match_question(protocol, grid.header[column])):
            name = " ".join(grid.header[column].split())[: -len(ANSWER_ENDING)]
            parts[column] = _Part(name, rows, column, grid.find([header_key(name)]), from_model=True)
    if parts:
        grid.notes.append("The model's own answers were read, and not its probabilities.")
    return parts


def _choose(grid: Grid, found: list[_Part], protocol: Protocol | None, question: str | None) -> dict[str, _Part]:
    """The parts to read, by the key of their question."""
    if protocol is None:
        keyed = _keyed_by_own_names(found, question)
    else:
        keyed = _keyed_by_protocol(grid, found, protocol, question)
    if not keyed:
        wanted = [question] if question else protocol.keys if protocol else ()
        has = f"Its questions are {listed(part.name for part in found)}." if found else grid.header_sentence
        raise InputError(f"The table has no answers{' to ' * bool(wanted)}{listed(wanted)}. {has}")
    others = [part.name for part in found if not any(part is taken for _, taken in keyed)]
    if others:
        grid.notes.append(f"Not among the questions, and passed over: {listed(others, 20)}.")
    parts: dict[str, _Part] = {}
    for key, part in keyed:
        if key in parts:
            grid.refuse_twins(sorted({parts[key].column, part.column}))
            part = replace(part, rows=np.union1d(parts[key].rows, part.rows))
        parts[key] = part
    return parts


def _keyed_by_own_names(found: list[_Part], question: str | None) -> list[tuple[str, _Part]]:
    if question:
        named = [(part.name, part) for part in found if header_key(part.name) == header_key(question)]
        only = len(found) == 1 and header_key(found[0].name) in headers.ANSWER + headers.TRUTH
        return named or [(question, found[0]) for _ in range(only)]
    return [(questions.DEFAULT_QUESTION if header_key(part.name) == "answer" else part.name, part) for part in found]


def _keyed_by_protocol(
    grid: Grid, found: list[_Part], protocol: Protocol, question: str | None
) -> list[tuple[str, _Part]]:
    matches = [(questions.match_question(protocol, part.name), part) for part in found]
    keyed = [(match.key, part) for match, part in matches if match]
    if question:
        target: str | None = questions.require_question(protocol, question).key
        keyed = [(key, part) for key, part in keyed if key == target]
    else:
        target = protocol.keys[0] if len(protocol.keys) == 1 else _diagnosis_key(protocol)
    if target is None or target in dict(keyed):
        return keyed
    # A reference seldom knows the protocol's key: its column is called diagnosis, dx or truth.
    unmatched = {header_key(part.name): part for match, part in matches if not match}
    usual: tuple[str, ...] = headers.TRUTH + headers.ANSWER + ("result",)
    if target == _diagnosis_key(protocol) or not protocol.question(target).label:
        usual = headers.DIAGNOSIS + usual
    stand_in = next((unmatched[name] for name in usual if name in unmatched), None)
    if stand_in is not None:
        grid.notes.append(f"{quoted(stand_in.name)} was read as {target}.")
        keyed.append((target, stand_in))
    return keyed


def _diagnosis_key(protocol: Protocol) -> str | None:
    return protocol.diagnosis or ("BCC" if "BCC" in protocol.keys else None)


def _chance(text: str) -> float:
    if answer_key(text) in NO_ANSWER:
        return math.nan
    value = number(text.removesuffix("%").strip())
    chance = math.nan if value is None else float(value) / (100 if text.endswith("%") else 1)
    if not 0 <= chance <= 1:
        raise InputError(f"{quoted(text)} is not a probability between 0 and 1.")
    return chance


def _is_chance(text: str) -> bool:
    try:
        _chance(text)
    except InputError:
        return False
    return True


def _holds_probabilities(cells: Cells) -> bool:
    """Whether most values lie from 0 to 1, and some strictly between. The rest are then faults, and are named."""
    given = [text for text in cells.values if answer_key(text) not in NO_ANSWER]
    inside = [_chance(text) for text in given if _is_chance(text)]
    return any(0 < chance < 1 for chance in inside) and len(inside) > 0.6 * len(given)


def _read_part(
    grid: Grid, part: _Part, cells: Cells, protocol: Protocol, key: str, as_probabilities: bool
) -> tuple[Codes, NDArray[np.float64] | None]:
    """Each row's answer, and the probability of that answer."""
    question = protocol.question(key)
    if as_probabilities:
        present = cells.parse(_chance, np.float64)
        codes = cells.parse(lambda text: NO_ANSWER.get(answer_key(text), _chance(text) >= THRESHOLD), np.int16)
        return codes, np.maximum(present, 1 - present)
    if question.kind == "binary" and key == _diagnosis_key(protocol) and holds_names(cells):
        codes = cells.parse(named_diagnoses(question, cells).__getitem__, np.int16)
    else:
        codes = cells.parse(partial(parse_answer, question), np.int16)
    if part.probability_column is None:
        return codes, None
    chances = grid.cells(part.probability_column, part.rows).parse(_chance, np.float64)
    if part.from_model and question.kind == "binary":
        chances = np.where(codes == 0, 1 - chances, chances)
    return codes, chances


def _text_per_image(grid: Grid, column: int, row_image: Indices, images: tuple[str, ...]) -> tuple[str, ...]:
    rows = np.flatnonzero((grid.body[:, column] > 0) & (row_image != columns.NO_NAME))
    texts = np.zeros(len(images), dtype=np.int32)
    columns.one_per_image(grid, column, rows, row_image[rows], grid.body[rows, column], texts, images)
    return tuple(grid.texts[text] for text in texts.tolist())
