"""The flags that say how a command reads a table, and the refusal that names the flag for each doubt."""

import json
import re
import shlex
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from concordance.errors import InputError
from concordance.tables.doubts import Doubt, told
from concordance.tables.files import naming
from concordance.tables.mapping import (
    EVERY_QUESTION,
    LAYOUTS,
    LEFT_OUT,
    MISSING,
    ROLES,
    SCALES,
    SHEET_MEANINGS,
    UNFINISHED,
    UNLISTED,
    Setting,
    TableMapping,
)
from concordance.tables.preview import Proposal, Table
from concordance.text import quoted

MAX_JSON_BYTES = 10_000_000
MISSING_WORD, LEFT_OUT_WORD = "missing", "skip"
MOST_CHOICES = 9

_CHOSEN = {
    "layout": LAYOUTS,
    "sheets_are": SHEET_MEANINGS,
    "unlisted": UNLISTED,
    "unfinished": UNFINISHED,
    "scale": SCALES,
}
_NAMES = {"images": "image-is", "raters": "rater-is", "questions": "question-is", "rounds": "round-is"}
_SINGLE = {
    "mapping": ("FILE", "A saved mapping, as JSON. The other flags overrule it."),
    "save-mapping": ("FILE", "Write what was recognised here, even if questions remain."),
    "layout": ("NAME", f"One of {', '.join(LAYOUTS)}."),
    "unlisted": ("WHAT", f"In a table of only what is present, the rest is: {', '.join(UNLISTED)}."),
    "unfinished": ("WHAT", f"A tool's rejected or incomplete rows: {', '.join(UNFINISHED)}."),
    "scale": ("NAME", f"Of probabilities: {', '.join(SCALES)}."),
    "sheets-are": ("WHAT", f"What sets the sheets apart: {', '.join(SHEET_MEANINGS)}."),
    "header-rows": ("N,N", "The rows that name the columns."),
    "encoding": ("NAME", "Such as utf-8 or cp1250."),
    "separator": ("CHAR", "A comma, a semicolon, | or tab."),
    "rater": ("NAME", "The one rater of a table that names none."),
}
_REPEATED = {
    "column": ("NAME=ROLE", f"One of {', '.join(ROLES)}. May go on, as in answer,rater=Ana,question=BCC."),
    "value": ("[Q:]TEXT=MEANING", f"An answer, {MISSING_WORD}, or ? for cannot assess."),
    "sheet": ("NAME", "Read this sheet."),
    "skip-sheet": ("NAME", "Leave this sheet out."),
    "row": ("N", "Read this row as data."),
    "skip-row": ("N", "Leave this row out."),
    **dict.fromkeys(_NAMES.values(), ("TEXT=NAME", f"What a name stands for, or {LEFT_OUT_WORD}.")),
}
_COLUMN = re.compile(rf"(?P<name>.+?)=(?P<role>{'|'.join(ROLES)})(?P<rest>,\w+=.*)?", re.DOTALL)
_PART = re.compile(r",(question|rater|image|round|answer|field)=")


def read_json(path: str | Path, what: str) -> Any:
    with Path(path).open("rb") as file:
        content = file.read(MAX_JSON_BYTES + 1)
    if len(content) > MAX_JSON_BYTES:
        raise InputError(f"{what} has at most {MAX_JSON_BYTES:,} bytes.")
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} is written in JSON, and this is not: {error}.") from error


@dataclass(frozen=True)
class TableFlags:
    """The flags of one table. Those of a command's second table have a `prefix`, such as `reference-`."""

    prefix: str = ""

    def add_to(self, parser: ArgumentParser, title: str = "how to read the table") -> None:
        described = (
            f"The same flags, as --{self.prefix}mapping, --{self.prefix}value and so on." if self.prefix else None
        )
        group = parser.add_argument_group(title, described)
        for flag, (metavar, words) in (_SINGLE | _REPEATED).items():
            action = "append" if flag in _REPEATED else "store"
            group.add_argument(
                f"--{self.prefix}{flag}", metavar=metavar, action=action, help=SUPPRESS if self.prefix else words
            )

    def _given(self, options: Mapping[str, Any], flag: str) -> Any:
        return options.get(f"{self.prefix}{flag}".replace("-", "_"))

    def mapping(self, options: Mapping[str, Any]) -> TableMapping:
        mapping = TableMapping()
        if path := self._given(options, "mapping"):
            with naming(path):
                mapping = TableMapping.from_json(read_json(path, "A mapping"))
        for setting, value in self._settings(options):
            mapping = mapping.settled(setting, value)
        return mapping

    def _settings(self, options: Mapping[str, Any]) -> Iterator[tuple[Setting, Any]]:
        def each(flag: str) -> list[str]:
            return list(self._given(options, flag) or ())

        for part in (*_CHOSEN, "encoding", "rater"):
            if value := self._given(options, part):
                yield (part,), value
        if separator := self._given(options, "separator"):
            yield ("separator",), "\t" if separator in ("tab", r"\t") else separator
        if rows := self._given(options, "header-rows"):
            yield ("header_rows",), [row.strip() for row in rows.split(",")]
        for part, flag in (("sheets", "sheet"), ("rows", "row")):
            yield from (((part, name), True) for name in each(flag))
            yield from (((part, name), False) for name in each(f"skip-{flag}"))
        for text in each("column"):
            found = _COLUMN.fullmatch(text)
            if not found:
                raise InputError(
                    f"--{self.prefix}column {quoted(text)}: give NAME=ROLE. The roles are {', '.join(ROLES)}."
                )
            _, *parts = _PART.split(found["rest"] or "")
            yield ("columns", found["name"]), {"role": found["role"], **dict(zip(parts[::2], parts[1::2], strict=True))}
        for text in each("value"):
            value, meaning = self._sides("value", text)
            meaning = MISSING if meaning == MISSING_WORD else meaning
            yield ("values", EVERY_QUESTION, value), meaning
            for colon in re.finditer(":", value):  # a question's name may hold one too
                yield ("values", value[: colon.start()], value[colon.end() :]), meaning
        for part, flag in _NAMES.items():
            for name, meaning in (self._sides(flag, text) for text in each(flag)):
                yield (part, name), LEFT_OUT if meaning == LEFT_OUT_WORD else meaning

    def _sides(self, flag: str, text: str) -> tuple[str, str]:
        left, _, right = text.rpartition("=")
        if not left.strip() or not right.strip():
            raise InputError(f"--{self.prefix}{flag} {quoted(text)}: give it as {_REPEATED[flag][0]}.")
        return left.strip(), right.strip()

    def table(self, proposal: Proposal[Table], options: Mapping[str, Any]) -> Table:
        self.settle(proposal, options)
        return proposal.require()

    def settle(self, proposal: Proposal[Any], options: Mapping[str, Any]) -> None:
        """Saves the mapping if that is wanted. Refuses a table that was not read, with a flag for each doubt."""
        if path := self._given(options, "save-mapping"):
            _save(proposal.mapping, Path(path))
        if proposal.doubts:
            raise InputError(told(proposal.doubts, self.remedy))
        if proposal.error:
            raise proposal.error

    def remedy(self, doubt: Doubt) -> str:
        flags = [f"  {self._flag(doubt.setting, choice.value)}  ({choice.label})" for choice in doubt.choices]
        if len(flags) > MOST_CHOICES:
            flags[MOST_CHOICES - 4 : -3] = ["  ..."]
        if not flags:
            return f"Give {self._flag(doubt.setting, 'NAME')}."
        return f"Give{' one of' * (len(flags) > 1)}:\n" + "\n".join(flags)

    def _flag(self, setting: Setting, value: Any) -> str:
        part, name = setting[0], setting[-1]
        if part == "repeats":
            return "--repeats"
        if part == "question":
            return f"--question {shlex.quote(value)}"
        if part in ("sheets", "rows"):
            is_read = value["read"] if isinstance(value, dict) else value
            flag, text = ("" if is_read else "skip-") + part.removesuffix("s"), name
        elif part == "columns":
            role = dict(value) if isinstance(value, dict) else {"role": value}
            flag, text = "column", ",".join([f"{name}={role.pop('role')}", *map("=".join, role.items())])
        elif part == "values":
            flag, text = "value", f"{setting[1]}:{name}={value or MISSING_WORD}"
        elif part in _NAMES:
            flag, text = _NAMES[part], f"{name}={value or LEFT_OUT_WORD}"
        else:
            flag, text = part.replace("_", "-"), value
        return f"--{self.prefix}{flag}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def _save(mapping: TableMapping, path: Path) -> None:
    if path.is_file() and path.stat().st_size:
        try:
            TableMapping.from_json(read_json(path, "A mapping"))
        except InputError:
            raise InputError(f"{path} is not a mapping, and would be overwritten. Give another name.") from None
    path.write_text(json.dumps(mapping.to_json(), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
