"""What a table's fields say of each image: its lesion, the patient's pseudonym, age, sex and site, and all else."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from concordance.errors import InputError
from concordance.protocol.spelling import MISSING_WORDS, number
from concordance.report.language import gettext
from concordance.tables import headers
from concordance.tables.entries import Texts
from concordance.tables.grid import Cells, Grid
from concordance.tables.identities import Names
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import MISSING, Column
from concordance.tables.names import checked_name
from concordance.tables.per_image import one_per_image
from concordance.tables.values import given_meanings
from concordance.text import folded, quoted

MAX_AGE = 130
STANDARD = {
    "lesion": headers.LESION,
    "patient": headers.PATIENT,
    "age": headers.AGE,
    "sex": headers.SEX,
    "site": headers.SITE,
}
_UNKNOWN = MISSING_WORDS | {"unknown", "unk", "?", "-", "none", "not known", "not recorded"}
_SEXES = {
    **dict.fromkeys(("female", "f", "woman", "w", "mujer", "femenino"), "female"),
    **dict.fromkeys(("male", "m", "man", "hombre", "varón", "masculino"), "male"),
    **dict.fromkeys(("other", "o", "x", "diverse", "intersex", "non-binary", "nonbinary"), "other"),
    "u": "",
}
_BAND = re.compile(r"[\[(]?\d{1,3} ?(-|–|to|a|,) ?\d{1,3}[\])]?( ?y(ears)?)?|([<>≤≥]=?|under|over) ?\d{1,3}|\d0'?s")
_MOST_ASKED = 5  # odd values of one column, before the whole column is in doubt


@dataclass(frozen=True)
class ImageMetadata:
    """What is unknown is blank, or None for `age`, in whole years. `sex` is female, male, other or blank.

    `fields` holds whatever else the table says, as it is written.
    """

    lesion: str = ""
    patient: str = ""
    age: int | None = None
    sex: str = ""
    site: str = ""
    fields: Mapping[str, str] = field(default_factory=dict, hash=False)


class _AsWritten(str):
    """A value, such as a band of ages, that its standard field cannot hold."""


def read_details(grid: Grid, inquiry: Inquiry, images: Names, row_image: Texts) -> dict[str, ImageMetadata]:
    """For every image, if the table has a field at all."""
    columns = {column: inquiry.roles[column].field or grid.names[column] for column in inquiry.columns_of("field")}
    standard: list[dict[str, Any]] = [{} for _ in images.names if columns]
    others: list[dict[str, str]] = [{} for _ in standard]
    for column, name in columns.items():
        key = folded(name) if folded(name) in STANDARD else name
        grid.refuse_twins([at for at in columns if folded(columns[at]) == folded(name)])
        cells = grid.cells(column)
        parsed = _parsed(grid, inquiry, column, key, cells)
        distinct = list(dict.fromkeys(["", *parsed]))
        numbers = {value: position for position, value in enumerate(distinct)}
        values = np.array([numbers[value] for value in parsed], dtype=np.intp)[cells.index]
        rows, chosen = np.flatnonzero((values > 0) & (images.place[row_image] >= 0)), np.zeros(len(standard), np.intp)
        try:
            one_per_image(grid, inquiry, images, grid.positions(column, rows), row_image[rows], values[rows], chosen)
        except InputError as error:
            if key in STANDARD:
                raise
            inquiry.ask(("columns", grid.names[column]), str(error), [("ignored", gettext("Leave this column out"))])
        for at in np.flatnonzero(chosen).tolist():
            value = distinct[chosen[at]]
            if key in STANDARD and not isinstance(value, _AsWritten):
                standard[at][key] = value
            else:
                others[at][key] = str(value)
    return {images.names[at]: ImageMetadata(**standard[at], fields=others[at]) for at in range(len(standard))}


def _parsed(grid: Grid, inquiry: Inquiry, column: int, key: str, cells: Cells) -> list[Any]:
    """Each distinct value, blank where it is unknown."""
    if key not in STANDARD:
        return ["" if folded(text) in MISSING_WORDS else text for text in cells.values]
    if key not in ("age", "sex"):
        return cells.parse_values(lambda text: "" if folded(text) in _UNKNOWN else " ".join(checked_name(text).split()))
    given = given_meanings(inquiry, key, cells.values)
    parse: Callable[[str], Any] = _age if key == "age" else _sex
    parsed = {text: parse(given.get(text, text)) for text in cells.values}
    parsed |= {text: _AsWritten(meaning) for text, meaning in given.items() if parsed[text] is None}
    if key == "sex" and {"h", "v"} & set(map(folded, cells.values)):  # in Spanish, M is a woman
        parsed |= {text: None for text in cells.values if folded(text) == "m" and text not in given}
    _ask(grid, inquiry, column, key, cells, [text for text in cells.values if parsed[text] is None])
    return ["" if parsed[text] is None else parsed[text] for text in cells.values]


def _age(text: str) -> int | str | None:
    if folded(text) in _UNKNOWN:
        return ""
    if _BAND.fullmatch(folded(text)) and number(text) is None:
        return _AsWritten(text)
    years = number(folded(text).removesuffix("years").removesuffix("y").removesuffix("+").strip())
    return int(years) if years is not None and 0 <= years <= MAX_AGE else None


def _sex(text: str) -> str | None:
    return "" if folded(text) in _UNKNOWN else _SEXES.get(folded(text))


def _ask(grid: Grid, inquiry: Inquiry, column: int, key: str, cells: Cells, odd: list[str]) -> None:
    what = (
        gettext("an age in years, from 0 to %s") % MAX_AGE if key == "age" else gettext("clearly female, male or other")
    )
    sexes = [("female", gettext("Female")), ("male", gettext("Male")), ("other", gettext("Other"))] * (key == "sex")
    for text in odd:
        cause = gettext("%(place)s: %(text)s is not %(what)s.") % {
            "place": cells.place(text),
            "text": quoted(text),
            "what": what,
        }
        if len(odd) > _MOST_ASKED:
            kept = Column("field", field=f"{grid.names[column]} as written").to_json()
            choices = [
                (kept, gettext("Keep the column as it is written")),
                ("ignored", gettext("Leave the column out")),
            ]
            inquiry.ask(("columns", grid.names[column]), cause, choices)
            return
        inquiry.ask(
            ("values", key, text),
            cause,
            [*sexes, (MISSING, gettext("Unknown")), (text, gettext("Keep it as it is written"))],
        )
