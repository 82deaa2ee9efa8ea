"""The roles given so far to a grid's columns, and the steps that every kind of table shares."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np

from concordance.errors import InputError
from concordance.protocol.spelling import is_yes_or_no
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.grid import Grid
from concordance.tables.headers import header_key
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import ANSWER_ROLES, LAYOUTS, ROLES, Column, role_noun
from concordance.tables.questions import match_question
from concordance.text import listed, quoted

IGNORED = Column("ignored")
_NEEDED = ("image", "rater", "question", "round", "arm")


class Casting:
    """A role that the mapping gives always stands, and takes from the proposal only what it leaves unsaid.

    `titles` are the names to go by, less what a tool puts around them.
    """

    def __init__(self, grid: Grid, inquiry: Inquiry) -> None:
        self.grid, self.inquiry, self.roles = grid, inquiry, inquiry.roles
        self.titles, self.keys, self.tiers = list(grid.titles), list(grid.keys), dict(grid.tiers)
        for column, title in enumerate(self.titles):
            if self.keys[column] != header_key(inquiry.given.question) and not self.question_of(column):
                self.keys[column] = headers.usual_key(title)
        self.tool = ""
        self.given = self._given_roles()
        self.roles.update(self.given)

    def _given_roles(self) -> dict[int, Column]:
        grid, given = self.grid, self.inquiry.given.columns
        found = {name: grid.named(name) for name in given}
        lacking = [name for name, column in found.items() if column is None]
        # A saved mapping outlives a rater's column, but one that fits so little is for another table.
        for name in lacking:
            if given[name].role in (*_NEEDED, "truth") or len(lacking) >= len(given) / 2:
                grid.require(name)
        if lacking:
            grid.notes.append(_("Columns of the mapping that the table lacks: %s.") % listed(lacking))
        return {column: given[name] for name, column in found.items() if column is not None}

    def retitle(self, column: int, title: str) -> None:
        self.titles[column], self.keys[column] = title, header_key(title)

    def give(self, column: int, role: Column) -> None:
        own = self.given.get(column)
        if own is None:
            self.roles[column] = role
        elif own.role == role.role or (own.role in ANSWER_ROLES and role.role in ANSWER_ROLES):
            said = {name: value for name, value in vars(own).items() if value}
            self.roles[column] = replace(role, **said)

    def ignore(self, columns: Iterable[int]) -> None:
        for column in list(columns):
            self.give(column, IGNORED)

    def ask(self, column: int, cause: str, roles: Iterable[Column | str | tuple[Column, str]]) -> None:
        """Until it is settled, the column is not read."""
        choices = []
        for role in roles:
            if isinstance(role, tuple):
                choices.append((role[0].to_json(), role[1]))
            else:
                chosen = Column(role) if isinstance(role, str) else role
                choices.append((chosen.to_json(), _(ROLES[chosen.role])))
        self.inquiry.ask(("columns", self.grid.names[column]), f"{self.grid.header_place(column)} {cause}", choices)
        self.roles[column] = IGNORED

    def ask_layout(self, cause: str, layouts: Sequence[str]) -> NoReturn:
        self.inquiry.ask_first(("layout",), cause, [(layout, _(LAYOUTS[layout])) for layout in layouts])

    def question_choices(self) -> list[tuple[Column, str]]:
        questions = self.inquiry.protocol.questions if self.inquiry.protocol else ()
        return [(Column("answer", question=each.key), _("Answers to %s") % each.title) for each in questions]

    @property
    def free(self) -> list[int]:
        return [column for column in self.grid.columns if column not in self.roles]

    @property
    def answering(self) -> list[int]:
        """The columns that hold answers, or still may."""
        return [at for at in self.grid.columns if at not in self.roles or self.roles[at].role in ANSWER_ROLES]

    @property
    def answer_titles(self) -> dict[int, str]:
        return {column: self.titles[column] for column in self.answering if column != self.grid.sheet_column}

    def having(self, *roles: str) -> list[int]:
        return self.inquiry.columns_of(*roles)

    def one(self, role: str) -> int | None:
        found = self.having(role)
        if len(found) > 1:
            first, second = map(self.grid.column_name, found[:2])
            raise InputError(
                _("Both %(first)s and %(second)s name the %(role)s. Only one can.")
                % {"first": first, "second": second, "role": role_noun(role)}
            )
        return found[0] if found else None

    def is_declared(self, column: int) -> bool:
        protocol = self.inquiry.protocol
        return protocol is not None and self.keys[column] in map(header_key, protocol.keys)

    def find(self, keys: Sequence[str]) -> int | None:
        """The free column with the earliest of these keys."""
        free = self.free
        for key in filter(self.keys.__contains__, keys):
            if found := [column for column in free if self.keys[column] == key and not self.is_declared(column)]:
                found.sort(key=lambda column: header_key(self.titles[column]) != key)  # before its synonyms
                name = header_key(self.titles[found[0]])
                self.grid.refuse_twins([column for column in found if header_key(self.titles[column]) == name])
                return found[0]
        return None

    def cast(self, role: str, keys: Sequence[str]) -> int | None:
        """The column of this role: the one that has it, or else the one that is named so."""
        if (column := self.one(role)) is None and (column := self.find(keys)) is not None:
            self.give(column, Column(role))
        return column

    def cast_image(self, keys: Sequence[str] = headers.IMAGE + headers.IMAGE_STAND_INS) -> int | None:
        column = self.cast("image", keys)
        if column is None and 0 in self.free and not self.keys[0] and not self.grid.is_empty(0):
            self.give(column := 0, Column("image"))  # row names, as pandas and R write them
        return column

    def require_image(self, keys: Sequence[str] = headers.IMAGE + headers.IMAGE_STAND_INS) -> int:
        column = self.cast_image(keys)
        if column is not None:
            return column
        self.ask_for_image()
        self.inquiry.halt_if_in_doubt()
        raise InputError(_("No column names the images. %s") % self.grid.header_sentence)

    def ask_for_image(self) -> None:
        """The likeliest column is the one with most different values."""
        grid = self.grid
        free = [column for column in self.free if column != grid.sheet_column]
        column = max(free, key=lambda column: len(grid.uses(column)), default=None)
        if column is not None and not is_yes_or_no(grid.uses(column)):
            others = ["answer", "ignored"] if self.inquiry.has_raters or self.inquiry.protocol else ["ignored"]
            self.ask(column, _("may name the images, since no column is called image."), ["image", *others])

    def ignore_what_is_no_answer(self) -> None:
        self.ask_about_untitled()
        for column in self.free:
            key = self.keys[column]
            if column == self.grid.sheet_column or self.is_declared(column):
                continue
            if not key or key in headers.NEVER_ANSWERS or key.startswith("unnamed:") or self._is_companion(key):
                self.give(column, IGNORED)

    def ask_about_untitled(self) -> None:
        for column in self.free:
            if column and not self.keys[column] and not self.grid.is_empty(column):
                self._ask_about_untitled(column)

    def _is_companion(self, key: str) -> bool:
        if any(mark in key and key.partition(mark)[0] in self.keys for mark in headers.BY_ANSWER_MARKS):
            return True
        return any(key.endswith(end) and key.removesuffix(end) in self.keys for end in headers.COMPANION_ENDINGS)

    def _ask_about_untitled(self, column: int) -> None:
        grid = self.grid
        row = int(np.argmax(grid.body[:, column] > 0))
        self.inquiry.ask_first(
            ("columns", grid.names[column]),
            _(
                "%(place)s: %(texts)s stands in a column with no name in the header, row %(header_row)s. Name "
                "the column, or look for a stray separator."
            )
            % {
                "place": grid.place(row, column),
                "texts": quoted(grid.texts[grid.body[row, column]]),
                "header_row": grid.header_row,
            },
            [("ignored", _("The other columns are right; leave this one out"))],
        )

    def question_of(self, column: int) -> str | None:
        """The key of the protocol's question that this column is named after."""
        question = self.inquiry.protocol and match_question(self.inquiry.protocol, self.titles[column])
        return question.key if question else None

    def is_set_by(self, column: int, *deciding: int) -> bool:
        """Whether rows that agree in the deciding columns always agree in this one."""
        filled = self.grid.body[:, column] > 0
        kinds, held = self.grid.row_kinds(*deciding, rows=filled), self.grid.body[filled, column]
        one_of_each = np.zeros(kinds.max(initial=0) + 1, dtype=held.dtype)
        one_of_each[kinds] = held
        return bool((one_of_each[kinds] == held).all())

    def repeats(self, *columns: int | None) -> bool:
        """Whether two rows agree in all of these columns."""
        known = [column for column in columns if column is not None]
        filled = np.count_nonzero(self.grid.body[:, known], axis=1) == len(known)
        return self.grid.count_distinct(*known, rows=filled) < int(filled.sum())

    def numbers_rows(self, column: int) -> bool:
        """Whether it counts the rows, from 0 or 1. Fewer than four may do so by chance."""
        texts, cells = self.grid.texts, self.grid.body[:, column]
        return len(cells) >= 4 and any(
            all(texts[cell] == str(row) for row, cell in enumerate(cells, start)) for start in (0, 1)
        )

    def finish(self, layout: str) -> None:
        self.ignore(self.free)
        for role in _NEEDED:
            self.one(role)
        self.inquiry.decide(layout=layout)
        grid = self.grid
        unread = [at for at in self.having("ignored") if at != grid.sheet_column and not grid.is_empty(at)]
        if unread:
            grid.notes.append(_("Columns passed over: %s.") % listed((grid.names[at] for at in unread), 20))
