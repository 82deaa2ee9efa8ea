"""The mapping: plain data that says how a table is to be read. Whatever it leaves unsaid is proposed or asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop
from concordance.text import listed, quoted, thousands

# What a value means, where it is not an answer. No answer can be spelled so.
MISSING = ""
DECLINED = "?"
LEFT_OUT = ""  # as the match of an image, a rater or a question
EVERY_QUESTION = "*"

LAYOUTS = {
    "row-per-answer": gettext_noop("A row per answer"),
    "row-per-reading": gettext_noop("A row per reading"),
    "column-per-rater": gettext_noop("A column per rater"),
    "column-per-rater-and-question": gettext_noop("A column per rater and question"),
    "column-per-question-and-rater": gettext_noop("A column per question and rater"),
    "column-per-rater-and-round": gettext_noop("A column per rater and round"),
    "row-per-rater": gettext_noop("A row per rater"),
    "vote-counts": gettext_noop("Vote counts"),
    "column-per-question": gettext_noop("A column per question"),
    "column-per-class": gettext_noop("A column per class"),
    "details": gettext_noop("Details of images"),
}
ROLES = {
    "image": gettext_noop("Image"),
    "rater": gettext_noop("Rater"),
    "question": gettext_noop("Question"),
    "answer": gettext_noop("Answers"),
    "several": gettext_noop("A list of what is present"),
    "count": gettext_noop("Votes for one answer"),
    "class": gettext_noop("Mark or probability of one answer"),
    "probability": gettext_noop("Probability of the answer"),
    "round": gettext_noop("Occasion of a blind repeat"),
    "arm": gettext_noop("Round of the study"),
    "truth": gettext_noop("True answer"),
    "comment": gettext_noop("Comment"),
    "remark": gettext_noop("Confidence or free text"),
    "field": gettext_noop("Detail of the image"),
    "ignored": gettext_noop("Not read"),
}
ANSWER_ROLES = ("answer", "several", "count", "class")
SHEET_MEANINGS = {
    "rater": gettext_noop("Each sheet is one rater's"),
    "question": gettext_noop("Each sheet is one question"),
    "round": gettext_noop("Each sheet is one round"),
    "rows": gettext_noop("The sheets are one long table"),
    "first": gettext_noop("Only the first sheet counts"),
}
UNLISTED = {
    "absent": gettext_noop("It is absent"),
    "all-absent": gettext_noop("It is absent, and every rater read every image"),
    "missing": gettext_noop("It was not answered"),
}
UNFINISHED = {"left-out": gettext_noop("Leave them out"), "read": gettext_noop("Read them like the others")}
SCALES = {"fraction": gettext_noop("Probabilities from 0 to 1"), "percent": gettext_noop("Percentages")}
MAX_ENTRIES = 200_000
MAX_TEXT = 1_000


def worded(options: Mapping[str, str]) -> list[tuple[str, str]]:
    """One of the lists above, as choices in the reader's language."""
    return [(value, _(title)) for value, title in options.items()]


def role_noun(role: str) -> str:
    """What a column of this role names, within a sentence."""
    return {"image": _("image"), "rater": _("rater"), "question": _("question"), "round": _("round")}.get(role, role)


Setting = tuple[str, ...]  # a path into the mapping, such as ("values", "BCC", "sBCC")


@dataclass(frozen=True)
class Column:
    """A column's role. One that holds answers may fix whose they are, of what, and on which image.

    `answer` is what a `count` or `class` column stands for. `field` names a detail, by default after the column.
    """

    role: str
    question: str = ""
    rater: str = ""
    image: str = ""
    round: str = ""
    answer: str = ""
    field: str = ""

    def to_json(self) -> str | dict[str, str]:
        given = {name: value for name, value in vars(self).items() if value}
        return given if len(given) > 1 else self.role

    @classmethod
    def from_json(cls, data: Any, where: str) -> "Column":
        given = _texts({"role": data} if isinstance(data, str) else data, where)
        _refuse_unknown(given, [each.name for each in fields(cls)], where)
        return cls(**given | {"role": _one_of(given.get("role") or "?", ROLES, f"{where}.role")})


@dataclass(frozen=True)
class Row:
    """Whether a row is read. With `text`, only while the row starts so: a saved mapping then drops no other row."""

    read: bool
    text: str = ""

    @classmethod
    def from_json(cls, data: Any, where: str) -> "Row":
        given = data if isinstance(data, Mapping) else {"read": data}
        return cls(_flag(given.get("read"), where), _text(given.get("text", ""), where))


@dataclass(frozen=True)
class TableMapping:
    """Every part is optional. docs/tables.md describes each."""

    encoding: str = ""
    separator: str = ""
    sheets: Mapping[str, bool] = field(default_factory=dict)
    sheets_are: str = ""
    header_rows: tuple[int, ...] = ()
    rows: Mapping[int, Row] = field(default_factory=dict)
    layout: str = ""
    columns: Mapping[str, Column] = field(default_factory=dict)
    rater: str = ""
    question: str = ""
    questions: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    unlisted: str = ""
    unfinished: str = ""
    scale: str = ""
    repeats: bool = False
    rounds: Mapping[str, str] = field(default_factory=dict)
    images: Mapping[str, str] = field(default_factory=dict)
    raters: Mapping[str, str] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        data = vars(self) | {
            "header_rows": list(self.header_rows),
            "rows": {str(number): dict(vars(row)) for number, row in self.rows.items()},
            "columns": {name: column.to_json() for name, column in self.columns.items()},
            "values": {question: dict(meanings) for question, meanings in self.values.items() if meanings},
        }
        return {name: dict(value) if isinstance(value, Mapping) else value for name, value in data.items() if value}

    @classmethod
    def from_json(cls, data: Any) -> "TableMapping":
        if isinstance(data, cls):
            return data
        given = {name: value for name, value in _object({} if data is None else data, "").items() if value is not None}
        _refuse_unknown(given, [each.name for each in fields(cls)], "")

        def entries(name: str) -> list[tuple[str, Any, str]]:
            return [(key, value, f"{name}.{key}") for key, value in _object(given.get(name, {}), name).items()]

        header_rows = given.get("header_rows", [])
        if not isinstance(header_rows, list | tuple) or len(header_rows) > 3:
            raise _fault("header_rows", _("is a list of at most three row numbers"))
        return cls(
            encoding=_text(given.get("encoding", ""), "encoding"),
            separator=_one_of(given.get("separator", ""), (",", ";", "\t", "|"), "separator"),
            sheets={name: _flag(value, where) for name, value, where in entries("sheets")},
            sheets_are=_one_of(given.get("sheets_are", ""), SHEET_MEANINGS, "sheets_are"),
            header_rows=tuple(sorted({_row_number(number, "header_rows") for number in header_rows})),
            rows={_row_number(number, "rows"): Row.from_json(row, where) for number, row, where in entries("rows")},
            layout=_one_of(given.get("layout", ""), LAYOUTS, "layout"),
            columns={name: Column.from_json(column, where) for name, column, where in entries("columns")},
            rater=_text(given.get("rater", ""), "rater").strip(),
            question=_text(given.get("question", ""), "question").strip(),
            questions=_texts(given.get("questions", {}), "questions"),
            values={question: _texts(meanings, where) for question, meanings, where in entries("values")},
            unlisted=_one_of(given.get("unlisted", ""), UNLISTED, "unlisted"),
            unfinished=_one_of(given.get("unfinished", ""), UNFINISHED, "unfinished"),
            rounds=_texts(given.get("rounds", {}), "rounds"),
            scale=_one_of(given.get("scale", ""), SCALES, "scale"),
            repeats=_flag(given.get("repeats", False), "repeats"),
            images=_texts(given.get("images", {}), "images"),
            raters=_texts(given.get("raters", {}), "raters"),
        )

    def settled(self, setting: Sequence[str], value: Any) -> "TableMapping":
        """This mapping with one setting changed, to a value as JSON gives it. None leaves it to be proposed."""
        data = inner = self.to_json()
        for step in setting[:-1]:
            inner = inner.setdefault(step, {})
        if value is None:
            inner.pop(setting[-1], None)
        else:
            inner[setting[-1]] = value
        return self.from_json(data)

    def over(self, earlier: "TableMapping") -> "TableMapping":
        """An earlier mapping, with whatever this one says laid over it."""
        below, above = earlier.to_json(), self.to_json()
        data = below | above
        for name in ("sheets", "rows", "columns", "questions", "values", "rounds", "images", "raters"):
            data[name] = below.get(name, {}) | above.get(name, {})
        for question, meanings in above.get("values", {}).items():
            data["values"][question] = below.get("values", {}).get(question, {}) | meanings
        return self.from_json(data)


def _fault(where: str, what: str) -> InputError:
    return InputError(
        _("In the mapping, %(where)s %(what)s.") % {"where": quoted(where), "what": what}
        if where
        else _("A mapping %s.") % what
    )


def _object(data: Any, where: str) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        raise _fault(where, _("is an object of names and values"))
    if len(data) > MAX_ENTRIES:
        raise _fault(where, _("has at most %s entries") % thousands(MAX_ENTRIES))
    return {_text(name, where): value for name, value in data.items()}


def _text(data: Any, where: str) -> str:
    if isinstance(data, int) and not isinstance(data, bool):
        return str(data)
    if not isinstance(data, str) or len(data) > MAX_TEXT or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in data):
        raise _fault(where, _("takes text of at most %s characters") % thousands(MAX_TEXT))
    return data


def _texts(data: Any, where: str) -> dict[str, str]:
    return {name: _text(value, f"{where}.{name}").strip() for name, value in _object(data, where).items()}


def _flag(data: Any, where: str) -> bool:
    if not isinstance(data, bool):
        raise _fault(where, _("is true or false"))
    return data


def _one_of(data: Any, choices: Sequence[str] | Mapping[str, str], where: str) -> str:
    if _text(data, where) and data not in choices:
        raise _fault(where, _("is one of %s") % listed((choice.replace("\t", _("a tab")) for choice in choices), 20))
    return str(data)


def _row_number(data: Any, where: str) -> int:
    text = _text(data, where)
    if not (text.isascii() and text.isdigit() and 0 < int(text) < 10**8):
        raise _fault(where, _("takes row numbers, from 1"))
    return int(text)


def _refuse_unknown(given: Mapping[str, Any], known: Sequence[str], where: str) -> None:
    if unknown := [name for name in given if name not in known]:
        raise _fault(
            where,
            _("has no part %(unknown)s; its parts are %(known)s")
            % {"unknown": quoted(unknown[0]), "known": listed(known, 20)},
        )
