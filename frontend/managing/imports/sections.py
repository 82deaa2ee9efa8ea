"""A proposal laid out for the preview page: its questions, and a control for all else that it decided."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotations.studies.imports import Preview
from annotations.studies.models import Study
from annotations.studies.models.cases import METADATA_FIELDS
from annotations.studies.selectors import picture_status
from concordance.tables import image_key
from concordance.tables.decoding import encoding_title
from concordance.tables.mapping import (
    LAYOUTS,
    LEFT_OUT,
    ROLES,
    SCALES,
    SHEET_MEANINGS,
    UNFINISHED,
    UNLISTED,
    Column,
    Setting,
    worded,
)
from concordance.tables.preview import ShownColumn, ShownQuestion
from frontend.managing.imports.controls import PARTS_OF_ROLE, Control

# Together these keep the form under the 5,000 fields that a request may have.
MOST_DOUBTS = 50
MOST_COLUMNS = 500
MOST_VALUES = 1000
MOST_NAMES = 100
MOST_SUGGESTIONS = 1000

ENCODINGS = ("utf-8", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1257", "mac-roman", "utf-16", "gb18030")
OF_ANY_TABLE = ("image", "field", "ignored")
OF_ONE_ANSWER_PER_IMAGE = (*OF_ANY_TABLE, "question", "answer", "several", "class", "probability")
ROLES_OF_PURPOSE = {
    "labels": (*OF_ANY_TABLE, "rater", "question", "answer", "several", "count", "class", "round", "truth", "comment"),
    "reference": OF_ONE_ANSWER_PER_IMAGE,
    "predictions": OF_ONE_ANSWER_PER_IMAGE,
    "metadata": OF_ANY_TABLE,
}
NOT_OF_READINGS = ("column-per-question", "column-per-class", "details")


class ColumnHead(NamedTuple):
    shown: ShownColumn
    controls: list[Control]
    is_asked: bool


class Row(NamedTuple):
    """A value or a name, with what it is read as. Its control is None while it is asked about."""

    text: str
    note: Any
    control: Control | None


class Rows(NamedTuple):
    title: str
    rows: list[Row]
    total: int

    @property
    def unshown(self) -> int:
        return self.total - len(self.rows)


class Sections:
    """No setting gets two controls: one that is in doubt is only among the `questions`."""

    known_fields = METADATA_FIELDS

    def __init__(self, study: Study, purpose: str, preview: Preview) -> None:
        self._study, self._purpose, self._chosen = study, purpose, preview.chosen
        self._proposal, self._mapping = preview.proposal, preview.proposal.mapping
        self._asked = {doubt.setting for doubt in self._proposal.doubts}
        self._question_choices = [(question.key, question.title) for question in study.protocol.questions]

    def _unless_asked(self, setting: Setting, *shown: Any, **options: Any) -> Control | None:
        return None if setting in self._asked else Control(setting, *shown, **options)

    @cached_property
    def questions(self) -> list[Control]:
        return [
            Control(doubt.setting, doubt.cause, None, doubt.choices, _("Choose…"))
            if doubt.choices
            else Control(doubt.setting, doubt.cause, kind="text")
            for doubt in self._proposal.doubts[:MOST_DOUBTS]
        ]

    @property
    def later_questions(self) -> int:
        return len(self._proposal.doubts) - len(self.questions)

    @cached_property
    def file(self) -> list[Control]:
        return [control for control in (*self._file(), *self._shape()) if control.setting not in self._asked]

    def _file(self) -> Iterator[Control]:
        proposal, chosen = self._proposal, self._chosen
        if proposal.encoding or not proposal.form:  # a file that did not open may only need these
            found = encoding_title(proposal.encoding) if proposal.encoding and not chosen.encoding else ""
            detected = _("Detected: %s") % found if found else _("Detect it")
            encodings = [(codec, encoding_title(codec)) for codec in ENCODINGS]
            yield Control(("encoding",), _("Text encoding"), chosen.encoding or None, encodings, detected)
            marks = [(",", _("Commas")), (";", _("Semicolons")), ("\t", _("Tabs")), ("|", _("Vertical bars"))]
            yield Control(("separator",), _("Cells are separated by"), chosen.separator or None, marks, _("Detect it"))
        if len(proposal.sheets) > 1:
            for name, is_read in list(proposal.sheets.items())[:MOST_NAMES]:
                yield Control(("sheets", name), _("Sheet “%s”") % name, is_read, _read_or_not(True, False))
        if proposal.top_rows or chosen.header_rows:
            yield Control(("header_rows",), _("Header rows"), self._mapping.header_rows, kind="numbers")
        for number, row in list(self._mapping.rows.items())[:MOST_NAMES]:
            choices = _read_or_not(*({"read": is_read, "text": row.text} for is_read in (True, False)))
            yield Control(("rows", str(number)), _("Row %d") % number, dict(vars(row)), choices)

    def _shape(self) -> Iterator[Control]:
        mapping, has_raters = self._mapping, self._purpose == "labels"
        if self._chosen.layout or (has_raters and self._proposal.columns):
            layouts = [(key, title) for key, title in worded(LAYOUTS) if key not in NOT_OF_READINGS]
            yield Control(("layout",), _("Layout"), mapping.layout or None, layouts, _("Recognise it"))
        for part, label, choices in (
            ("sheets_are", _("The sheets"), worded(SHEET_MEANINGS)),
            ("question", _("The table’s one question"), self._question_choices),
            ("unlisted", _("Where something is not listed"), worded(UNLISTED)),
            ("unfinished", _("Unfinished rows"), worded(UNFINISHED)),
            ("scale", _("The numbers are"), worded(SCALES)),
        ):
            if value := getattr(mapping, part):
                yield Control((part,), label, value, choices)
        if mapping.rater:
            yield Control(("rater",), _("The table’s one rater"), mapping.rater, kind="text", suggestions="raters")
        if has_raters and self._proposal.columns:
            repeats = [(False, _("Is a mistake")), (True, _("Is a repeat reading"))]
            yield Control(("repeats",), _("A second row for an image and rater"), mapping.repeats, repeats)
        for name, key in list(mapping.questions.items())[:MOST_NAMES]:
            choices = [*self._question_choices, (LEFT_OUT, _("Leave it out"))]
            yield Control(("questions", name), _("The question “%s”") % name, key, choices)
        for name, number in list(mapping.rounds.items())[:MOST_NAMES]:
            yield Control(("rounds", name), _("The round “%s”") % name, number, kind="text")

    @cached_property
    def columns(self) -> list[ColumnHead]:
        return [
            ColumnHead(
                shown,
                controls=list(self._column_controls(shown)) if at < MOST_COLUMNS else [],
                is_asked=("columns", shown.name) in self._asked,
            )
            for at, shown in enumerate(self._proposal.columns)
        ]

    def _column_controls(self, shown: ShownColumn) -> Iterator[Control]:
        setting, column = ("columns", shown.name), shown.column
        if setting in self._asked or not shown.letter:  # the names of sheets stand in a column without a letter
            return
        offered = (*ROLES_OF_PURPOSE[self._purpose], column and column.role)
        roles = [(role, title) for role, title in worded(ROLES) if role in offered]
        if column is None:
            yield Control(setting, _("Role"), None, roles, _("Not known yet"))
            return
        yield Control((*setting, "role"), _("Role"), column.role, roles, column=column)
        labels = {
            "rater": _("Rater"),
            "image": _("Image"),
            "round": _("Round"),
            "answer": _("Answer"),
            "field": _("Kept as"),
        }
        for part in self._parts_of(column):
            value, of_part = getattr(column, part), (*setting, part)
            if part == "question":
                yield Control(of_part, _("Question"), value or None, self._questions_for(value), "—", column=column)
            else:
                yield Control(of_part, labels[part], value, kind="text", column=column, suggestions=f"{part}s")

    def _questions_for(self, written: str) -> list[tuple[str, str]]:
        """A column may call its question by the table's own word, which is shown as what it stands for."""
        titles, key = dict(self._question_choices), self._mapping.questions.get(written)
        if written in titles or key is None:
            return self._question_choices
        if key == LEFT_OUT:
            return [(written, _("“%s”, left out") % written), *self._question_choices]
        return [(written if each == key else each, title) for each, title in self._question_choices]

    def _parts_of(self, column: Column) -> list[str]:
        """Those that it has, and those that no other column supplies."""
        supplied = {each.role for each in self._mapping.columns.values()} | {"round", "image"}
        if self._purpose != "labels" or self._mapping.rater or self._mapping.sheets_are == "rater":
            supplied.add("rater")
        supplied -= {"answer", "field"}
        return [part for part in PARTS_OF_ROLE.get(column.role, ()) if getattr(column, part) or part not in supplied]

    @cached_property
    def values(self) -> list[Rows]:
        shown = [question for question in self._proposal.questions if question.values]
        return [self._values_of(question, min(MOST_VALUES // len(shown), MOST_NAMES)) for question in shown]

    def _values_of(self, question: ShownQuestion, most: int) -> Rows:
        rows = []
        for text, uses, meaning in question.values[:most]:
            label = _("What “%(value)s” means for %(question)s") % {"value": text, "question": question.title}
            unset = _("Choose…") if meaning is None else ""
            control = self._unless_asked(("values", question.key, text), label, meaning, question.choices, unset)
            rows.append(Row(text, uses, control))
        return Rows(question.title, rows, len(question.values))

    @cached_property
    def members(self) -> list[str]:
        return list(self._study.members.order_by("name").values_list("name", flat=True))

    @cached_property
    def raters(self) -> Rows:
        """New ones come first."""
        members, found = set(self.members), self._proposal.raters
        shown = sorted(found.items(), key=lambda match: match[1] in members)[:MOST_NAMES]
        new = dict.fromkeys(name for match in shown for name in match if name and name not in members)
        choices = [
            *((name, name) for name in self.members[:MOST_SUGGESTIONS]),
            *((name, _("%s (new)") % name) for name in new),
            (LEFT_OUT, _("Leave them out")),
        ]
        rows = []
        for written, name in shown:
            note = _("In the team") if name in members else _("New") if name else _("Left out")
            rows.append(Row(written, note, self._unless_asked(("raters", written), _read_as(written), name, choices)))
        return Rows(_("Raters"), rows, len(found))

    @cached_property
    def _has_picture(self) -> dict[str, bool]:
        return picture_status(self._study)

    @cached_property
    def images(self) -> Rows:
        """Those without a match come first, and then those that are spelled differently."""
        found, has_picture = self._proposal.images, self._has_picture
        in_order = sorted(found.items(), key=lambda match: (match[1] in has_picture, image_key(match[0]) == match[1]))
        notes = {True: _("Matched"), False: _("Matched, no picture yet"), None: _("Not in the study")}
        rows = []
        for written, name in in_order[:MOST_NAMES]:
            text_field = {"kind": "text", "unset": _("Left out"), "suggestions": "images"}
            control = self._unless_asked(("images", written), _read_as(written), name, **text_field)
            rows.append(Row(written, notes[has_picture.get(name)] if name else _("Left out"), control))
        return Rows(_("Images"), rows, len(found))

    @property
    def images_matched(self) -> int:
        return sum(name in self._has_picture for name in self._proposal.images.values())

    @property
    def unnamed_images(self) -> list[str]:
        named = set(self._proposal.images.values())
        return [name for name in self._has_picture if name not in named][:MOST_SUGGESTIONS]


def _read_or_not(read: Any, left_out: Any) -> list[tuple[Any, str]]:
    return [(read, _("Read it")), (left_out, _("Leave it out"))]


def _read_as(written: str) -> str:
    return _("“%s” is read as") % written
