"""Read a table with the mapping that was given, or else with the one that the study remembers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from annotations.diagnoses.selectors import using_site_list
from annotations.studies.erasure.mentions import Mentions, is_distinctive
from annotations.studies.imports.purposes import Options, Purpose
from annotations.studies.models import Import, Study
from annotations.studies.selectors import known_images
from concordance.errors import InputError
from concordance.tables import image_key
from concordance.tables.headers import ANSWER, header_key
from concordance.tables.mapping import ANSWER_ROLES, TableMapping
from concordance.tables.preview import Proposal

# The next file with the same columns may differ in these, and would be misread without a sign.
OF_ONE_FILE = ("encoding", "question", "rater", "scale", "repeats", "unlisted")
FINDS_THE_COLUMNS = ("separator", "sheets", "sheets_are", "header_rows")
MOST_TRIED = 3


@dataclass(frozen=True)
class Attempt:
    """`chosen` is what a person said, now or at the import that is `remembered`."""

    proposal: Proposal[Any]
    chosen: TableMapping
    remembered: Import | None = None


@using_site_list()
def attempt(study: Study, purpose: type[Purpose], data: bytes, mapping: Any, options: Options) -> Attempt:
    """`mapping` is a TableMapping or its JSON. None asks for the remembered one, and an empty one for none."""
    chosen = TableMapping.from_json(mapping)
    proposal = purpose.propose(study, data, chosen, options)
    for earlier, kept in _candidates(study, purpose, proposal.signature) if mapping is None else ():
        again = purpose.propose(study, data, kept, options)
        if again.signature == earlier.signature:
            if again.error:
                again.error = InputError(f"{again.error} {used_again(earlier)}")
            return Attempt(again, kept, earlier)
    return Attempt(proposal, chosen)


def _candidates(study: Study, purpose: type[Purpose], signature: str) -> Iterator[tuple[Import, TableMapping]]:
    standing = study.imports.filter(purpose=purpose.key, undone_at=None).exclude(signature="")
    newest_first = standing.order_by("-pk")
    if same := newest_first.filter(signature=signature).first():
        if (kept := replace(_kept(same), separator="")).to_json():
            yield same, kept
        return
    # Where a person had to say which rows are the header, the columns are the same only under that mapping.
    for earlier in newest_first.filter(chosen__has_any_keys=FINDS_THE_COLUMNS)[:MOST_TRIED]:
        if not standing.filter(signature=earlier.signature, pk__gt=earlier.pk).exists():
            yield earlier, _kept(earlier)


def _kept(earlier: Import) -> TableMapping:
    kept = TableMapping.from_json({part: value for part, value in earlier.chosen.items() if part not in OF_ONE_FILE})
    of_one_file = _columns_of_one_file(TableMapping.from_json(earlier.mapping))
    return replace(
        kept,
        columns={name: each for name, each in kept.columns.items() if name not in of_one_file},
        rows={number: row for number, row in kept.rows.items() if row.text},  # a bare number is any file's row
        images=_lasting_matches(earlier.study, kept.images),
    )


def _lasting_matches(study: Study, matches: Mapping[str, str]) -> dict[str, str]:
    """Not a row that was left out, a name such as `1` that any batch may use, or one that is an image's own."""
    known = known_images(study) if matches else {}
    return {
        written: name
        for written, name in matches.items()
        if name and is_distinctive(key := image_key(written)) and known.get(key, name) == name
    }


def _columns_of_one_file(used: TableMapping) -> set[str]:
    """Those that held a file's only rater, round or question, where the next file may hold another."""
    columns = {name: column for name, column in used.columns.items() if column.role in ANSWER_ROLES}

    def is_one(part: str) -> bool:
        values = {getattr(column, part) for column in columns.values()}
        return len(values) == 1 and "" not in values

    if is_one("rater") or is_one("round"):
        return set(columns)
    if is_one("question"):  # unless the header stands for that question
        return {name for name, column in columns.items() if column.rater or header_key(name) in ANSWER}
    return set()


def used_again(earlier: Import) -> str:
    return _("The mapping of import %d, which had the same columns, was used again.") % earlier.pk


def texts_in(value: Any) -> Iterator[str]:
    """Every key and text of some JSON."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from value
        yield from texts_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)


def quoting(mentions: Mentions) -> Callable[[str], bool]:
    return lambda text: mentions.blanked(text) != text


def without(mapping: dict[str, Any], is_erased: Callable[[str], bool]) -> dict[str, Any]:
    """A mapping's JSON, less each entry that holds an erased name. What is left is still a mapping."""

    def kept(entries: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in entries.items() if not any(map(is_erased, texts_in([key, value])))}

    left = {part: kept(value) if isinstance(value, dict) else value for part, value in mapping.items()}
    if "values" in mapping:
        left["values"] = {question: kept(meanings) for question, meanings in mapping["values"].items()}
    return left
