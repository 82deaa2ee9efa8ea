"""How a command reads its tables, and the dry run that shows how without going on."""

import json
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from concordance.cli.output import say
from concordance.cli.table_flags import TableFlags
from concordance.errors import InputError
from concordance.labels import Labels
from concordance.tables import LabelSetTable, propose_label_set
from concordance.tables.files import naming
from concordance.tables.mapping import DECLINED, MISSING, ROLES, Column
from concordance.tables.preview import Proposal, Table
from concordance.text import counted, listed, quoted

FIRST, REFERENCE = TableFlags(), TableFlags("reference-")
_MEANINGS = {MISSING: "not answered", DECLINED: "cannot assess", None: "IN DOUBT"}


def add_table_flags(parser: ArgumentParser, second: TableFlags | None = None, second_title: str = "") -> None:
    parser.add_argument("--dry-run", action="store_true", help="Show how each table would be read, and stop.")
    FIRST.add_to(parser)
    if second:
        second.add_to(parser, second_title)


class Tables:
    """The tables that one run has read."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options
        self.proposals: list[tuple[str, Proposal[Any]]] = []

    def read(
        self, path: str | Path, flags: TableFlags, propose: Callable[..., Proposal[Table]], **options: Any
    ) -> Table:
        mapping = flags.mapping(self.options)
        with naming(path):
            proposal = propose(path, mapping=mapping, **options)
        return self.take(path, flags, proposal)

    def take(self, path: str | Path, flags: TableFlags, proposal: Proposal[Table]) -> Table:
        self.proposals.append((str(path), proposal))
        with naming(path):
            return flags.table(proposal, self.options)

    def reference(self, path: str, labels: Labels, *, inferred: bool) -> LabelSetTable:
        known = {name: name for name in labels.images}
        table = self.read(
            path, REFERENCE, propose_label_set, protocol=labels.protocol, new_answers=inferred, known_images=known
        )
        if known.keys().isdisjoint(table.label_set.images):
            raise InputError(
                f"{path}: None of its images ({listed(table.label_set.images, 3)}) is among those of the labels "
                f"({listed(labels.images, 3)})."
            )
        return table

    @property
    def descriptions(self) -> list[str]:
        return [f"{path}: {proposal.require().description}" for path, proposal in self.proposals]


@contextmanager
def reading_tables(options: Mapping[str, Any]) -> Iterator[Tables]:
    """In a dry run, what was read is shown at the end, also if a table is refused."""
    tables = Tables(options)
    try:
        yield tables
    finally:
        if options["dry_run"] and options.get("json"):
            say(json.dumps({"tables": [{"file": path, **each.to_json()} for path, each in tables.proposals]}, indent=2))
        elif options["dry_run"]:
            say("\n\n".join("\n".join(_shown(path, proposal)) for path, proposal in tables.proposals))


def _shown(path: str, proposal: Proposal[Any]) -> Iterator[str]:
    yield f"{path}: {proposal.table.description if proposal.table else proposal.form}"
    for shown in proposal.columns:
        yield f"  Column {quoted(shown.name)}: {_role_text(shown.column)}"
    for question in proposal.questions:
        yield f"  Values of {question.key}:"
        for value in question.values:
            meaning = _MEANINGS.get(value.meaning, value.meaning)
            yield f"    {quoted(value.text)} ({counted(value.uses, 'cell')}): {meaning}"
    if proposal.raters:
        yield f"  Raters: {listed(dict.fromkeys(filter(None, proposal.raters.values())), 50)}"


def _role_text(column: Column | None) -> str:
    if column is None:
        return "IN DOUBT"
    return ", ".join(
        [ROLES[column.role], *(f"{name} {text}" for name, text in vars(column).items() if text and name != "role")]
    )
