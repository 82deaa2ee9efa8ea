"""The cells that answer each question, wherever a table's layout has put them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.protocol import MAX_QUESTIONS
from concordance.protocol.spelling import NO_ANSWER, answer_key
from concordance.report.language import gettext as _
from concordance.tables import limits
from concordance.tables.chances import is_mark, mark_of
from concordance.tables.entries import Entries, Texts, blank_name
from concordance.tables.grid import Cells, Grid, Positions
from concordance.tables.inquiry import Inquiry
from concordance.tables.items import items_of, says_nothing_is_present
from concordance.tables.names import checked_name, natural_key, usual_spellings
from concordance.tables.questions import parts_named
from concordance.text import counted, folded, quoted, thousands


class Piece(NamedTuple):
    """`held` is the text that each cell stands for. `shares` is each class's probability, where the row gives one."""

    name: str
    column: int
    entries: Positions
    held: Texts
    shares: dict[str, NDArray[np.float64]] | None = None


@dataclass(eq=False)
class Answers:
    """One question's cells. `is_listed` if they come from lists, which name only what is present."""

    grid: Grid
    of: Entries
    pieces: list[Piece] = field(default_factory=list)
    is_listed: bool = False

    def joined(self) -> tuple[Positions, Cells]:
        positions = [self.grid.positions(piece.column, self.of.row[piece.entries]) for piece in self.pieces]
        held = np.concatenate([piece.held for piece in self.pieces])
        entries = np.concatenate([piece.entries for piece in self.pieces])
        return entries, Cells(self.grid, np.concatenate(positions), held)


def find_answers(grid: Grid, inquiry: Inquiry, entries: Entries) -> dict[str, Answers]:
    """By the name that the table gives each question, which is blank where it gives none."""
    found: dict[str, Answers] = defaultdict(lambda: Answers(grid, entries))
    lists: dict[str, list[Piece]] = defaultdict(list)
    asking = _question_rows(grid, inquiry)
    for slot, columns in enumerate(entries.slots):
        for whole in _pieces(grid, inquiry, entries, entries.of_slot(slot), columns):
            for piece in (
                [whole] if whole.name or asking is None else _by_question(grid, inquiry, entries, whole, asking)
            ):
                if inquiry.roles[piece.column].role == "several":
                    lists[piece.name].append(piece)
                else:
                    found[piece.name].pieces.append(piece)
                    found[piece.name].is_listed = not columns
    for name, pieces in _by_item(grid, inquiry, lists, taken={folded(name) for name in found}):
        found[name].pieces, found[name].is_listed = pieces, True
    limits.check_size(len(found), MAX_QUESTIONS, _("questions"))
    return {name: found[name] for name in (found if asking is None else sorted(found, key=natural_key))}


def _pieces(grid: Grid, inquiry: Inquiry, entries: Entries, own: Positions, columns: list[int]) -> Iterator[Piece]:
    rows = entries.row[own]
    if not columns:
        column = inquiry.columns_of("question")[0]
        is_listed = grid.rows_with(column, lambda text: bool(text) and not says_nothing_is_present(text))[rows]
        yield Piece("", column, own[is_listed], np.full(is_listed.sum(), grid.number_of("1"), dtype=np.int32))
    classes: dict[str, list[int]] = defaultdict(list)
    for column in columns:
        role = inquiry.roles[column]
        if role.role == "class":
            classes[role.question].append(column)
        elif role.role == "count":
            vote = grid.number_of(role.answer or grid.titles[column])
            yield Piece(role.question, column, own, np.full(len(own), vote, dtype=np.int32))
        else:
            yield Piece(role.question, column, own, grid.body[rows, column])
    for name, alternatives in classes.items():
        yield Piece(name, alternatives[0], own, *_winners(grid, inquiry, rows, alternatives))


def _mark(text: str) -> float:
    if not is_mark(text):
        raise InputError(_("%s is neither a mark (1 or 0) nor a probability.") % quoted(text))
    return 0 if answer_key(text) in NO_ANSWER else mark_of(text)


def _winners(
    grid: Grid, inquiry: Inquiry, rows: Positions, columns: list[int]
) -> tuple[Texts, dict[str, NDArray[np.float64]] | None]:
    marks = np.array([grid.cells(column, rows).parse(_mark, np.float64) for column in columns])
    best, is_one_hot = marks.max(axis=0, initial=0), bool(np.isin(marks, (0, 1)).all())
    tied = ((marks == best).sum(axis=0) > 1) & (best > 0)
    if tied.any() and is_one_hot:
        first, second = (columns[at] for at in np.flatnonzero(marks[:, np.argmax(tied)])[:2])
        raise InputError(
            _("Row %(row_name)s marks both %(column_name)s and %(other)s, but the question takes one answer.")
            % {
                "row_name": grid.row_name(rows[np.argmax(tied)]),
                "column_name": grid.column_name(first),
                "other": grid.column_name(second),
            }
        )
    if tied.any():
        grid.notes.append(
            _("Left unanswered, as two classes are equally likely: %s.") % counted(int(tied.sum()), "row")
        )
    names = [inquiry.roles[column].answer or grid.titles[column] for column in columns]
    answers = list(map(grid.number_of, names))
    held = np.where(tied | (best == 0), 0, np.array(answers)[marks.argmax(axis=0)]).astype(np.int32)
    whole, of_name = 100 if best.max(initial=0) > 1 else 1, np.array(names)
    return held, None if is_one_hot else {name: marks[of_name == name].sum(axis=0) / whole for name in names}


def _question_rows(grid: Grid, inquiry: Inquiry) -> tuple[list[str], Positions] | None:
    """The questions that a column names, and which of them each row has."""
    column = inquiry.column_of("question")
    if column is None:
        return None
    cells = grid.cells(column)
    usual = usual_spellings(cells.uses)
    spelled = cells.parse_values(lambda text: usual[checked_name(text)])
    names = sorted(set(spelled))
    if len(names) > MAX_QUESTIONS:
        raise InputError(
            _("%(header_place)s names %(count)s questions; the limit is %(max_questions)s.")
            % {
                "header_place": grid.header_place(column),
                "count": thousands(len(names)),
                "max_questions": MAX_QUESTIONS,
            }
        )
    return names, np.array([names.index(name) for name in spelled], dtype=np.intp)[cells.index]


def _by_question(
    grid: Grid, inquiry: Inquiry, entries: Entries, piece: Piece, asking: tuple[list[str], Positions]
) -> Iterator[Piece]:
    names, of_row = asking
    of_entry = of_row[entries.row[piece.entries]]
    for number, name in enumerate(names):
        own = np.flatnonzero(of_entry == number)
        if not name and piece.held[own].any():
            row = entries.row[piece.entries[own[np.argmax(piece.held[own] > 0)]]]
            raise blank_name(grid, int(row), inquiry.columns_of("question")[0], "question")
        if name and len(own):
            shares = piece.shares and {answer: each[own] for answer, each in piece.shares.items()}
            yield Piece(name, piece.column, piece.entries[own], piece.held[own], shares)


def _by_item(
    grid: Grid, inquiry: Inquiry, lists: dict[str, list[Piece]], taken: set[str]
) -> Iterator[tuple[str, list[Piece]]]:
    """Each item of a list is a binary question, present where it is listed and absent in any other list."""
    items_by_list = {name: _items_by_text(grid, pieces) for name, pieces in lists.items()}
    every = {name: sorted(set().union(*held.values()), key=natural_key) for name, held in items_by_list.items()}
    limits.check_size(sum(map(len, every.values())), MAX_QUESTIONS, _("different items in its lists"))
    cells = sum(len(every[name]) * len(piece.held) for name, pieces in lists.items() for piece in pieces)
    limits.check_size(cells, limits.MAX_CELLS, _("readings × questions"))
    absent, present = grid.number_of("0"), grid.number_of("1")
    for name, pieces in lists.items():
        others = taken.union(folded(item) for other in every if other != name for item in every[other])
        parts = {folded(part.label): part.key for part in parts_named(inquiry.protocol, name)}
        for item in [*every[name], *(part for part in parts if part not in map(folded, every[name]))]:
            meaning = np.arange(len(grid.texts), dtype=np.int32)  # a blank or "?" stays what it is
            for text, items in items_by_list[name].items():
                meaning[text] = present if item in items else absent
            own = f"{name}: {item}" if folded(item) in others else item
            yield (
                parts.get(folded(item)) or checked_name(own),
                [piece._replace(held=meaning[piece.held]) for piece in pieces],
            )


def _items_by_text(grid: Grid, pieces: list[Piece]) -> dict[int, set[str]]:
    texts, counts = np.unique(np.concatenate([piece.held for piece in pieces]), return_counts=True)
    items = {at: items_of(grid.texts[at]) for at in texts.tolist() if answer_key(grid.texts[at]) not in NO_ANSWER}
    uses: dict[str, int] = defaultdict(int)
    for at, count in zip(texts.tolist(), counts.tolist(), strict=True):
        for item in items.get(at, ()):
            uses[item] += count
    usual = usual_spellings(uses)
    return {at: {usual[item] for item in each} for at, each in items.items()}
