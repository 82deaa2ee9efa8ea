"""The pictures behind `analyze --method image-aided`."""

from pathlib import Path

from concordance.cli.workbench import workbench
from concordance.errors import InputError
from concordance.labels import Labels
from concordance.learning.folders import evidence_from_files
from concordance.learning.grouping import grouping_columns
from concordance.tables import TableMapping, propose_metadata
from concordance.tables.details import ImageMetadata
from concordance.tables.files import naming
from concordance.tables.mapping import Column
from concordance.truth.picture_evidence import PictureEvidence

UNLINKED = (
    "Each image counts as its own lesion. If some share a lesion or patient, give a table of those in --metadata."
)


def learn_from_folder(folder: str, labels: Labels, table: str, metadata: str | None) -> dict[str, PictureEvidence]:
    """Lesions and patients come from `metadata`, or else from the `table` of labels."""
    links = _links(metadata or table, labels, is_named=bool(metadata))
    with workbench() as bench:
        if not links:
            bench.note(UNLINKED)
        return evidence_from_files(Path(folder), labels, links, bench)


def _links(path: str, labels: Labels, *, is_named: bool) -> dict[str, list[str]]:
    known = {name: name for name in labels.images}
    with naming(path):
        columns = propose_metadata(path, known_images=known).columns
        roles = grouping_columns([each.name for each in columns], None)
        if not roles and not is_named:
            return {}
        if not roles:
            raise InputError("It has no column of lesions or patients.")
        others = (each for each in columns if each.name not in roles.values())
        ignored = {each.name: Column("ignored") for each in others if not each.column or each.column.role != "image"}
        rows = propose_metadata(path, mapping=TableMapping(columns=ignored), known_images=known).require().rows
        if known.keys().isdisjoint(rows):
            raise InputError("None of its images is among those of the labels.")
    return {role: [getattr(rows.get(name, ImageMetadata()), role) for name in labels.images] for role in roles}
