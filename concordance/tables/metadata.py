"""A table of what is known about each image."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables.details import STANDARD, ImageMetadata, read_details
from concordance.tables.entries import blank_name
from concordance.tables.files import Source
from concordance.tables.grid import Grid
from concordance.tables.identities import identify_images
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import TableMapping
from concordance.tables.preview import Proposal
from concordance.tables.proposing import propose
from concordance.tables.roles.casting import Casting
from concordance.tables.roles.metadata import cast_metadata
from concordance.text import counted, listed


@dataclass(frozen=True, eq=False)
class MetadataTable:
    """`rows` is keyed by the image's name. `description` says how the table was read."""

    rows: Mapping[str, ImageMetadata]
    description: str


def propose_metadata(
    source: Source, *, mapping: Any = None, known_images: Mapping[str, str] | None = None
) -> Proposal[MetadataTable]:
    """How a table of details would be read.

    Args:
        source: A path, or the bytes of a CSV or XLSX file.
        mapping: A `TableMapping` or its JSON. It overrules what would be proposed.
        known_images: Maps every name of an existing image to its own, for the names in the table to match.

    Returns:
        The mapping, what is in doubt and, if nothing is, the table. `require()` gives the table or raises.
    """
    inquiry = Inquiry(TableMapping.from_json(mapping), known_images=known_images or {})
    return propose(source, inquiry, partial(_read, inquiry=inquiry))


def read_metadata(source: Source, **options: Any) -> MetadataTable:
    """Read a table of details, such as HAM10000's, ISIC's or PAD-UFES-20's.

    Args:
        source: A path, or the bytes of a CSV or XLSX file.
        options: Those of `propose_metadata`.

    Returns:
        Each image's details, and a `description` of how the table was read.

    Raises:
        InputError: The table cannot be read. The message names the row and column.
        Doubtful: It raises questions, which a `mapping` settles.
    """
    return propose_metadata(source, **options).require()


def _read(grid: Grid, inquiry: Inquiry) -> MetadataTable:
    image_column = cast_metadata(Casting(grid, inquiry))
    columns, row_image = inquiry.columns_of("field"), grid.body[:, image_column]
    orphans = np.flatnonzero((row_image == 0) & grid.body[:, columns].any(axis=1))
    if len(orphans):
        raise blank_name(grid, int(orphans[0]), image_column, "image")
    images = identify_images(grid, inquiry, row_image, np.zeros_like(row_image))
    if not images.names:
        raise InputError(_("The table has a header but no images."))
    rows = read_details(grid, inquiry, images, row_image)
    fields = {column: inquiry.roles[column].field for column in columns}
    sources = [
        _("%(name)s from %(column_name)s") % {"name": name, "column_name": grid.column_name(column)}
        for column, name in fields.items()
        if name in STANDARD
    ]
    others = [name or grid.names[column] for column, name in fields.items() if name not in STANDARD]
    details = _("Details of %s") % counted(len(rows), "image")
    sentences = [f"{details}: {', '.join(sources)}." if sources else f"{details}."]
    if others:
        sentences.append(_("Kept as private fields: %s.") % listed(others, 20))
    return MetadataTable(rows, " ".join(sentences + grid.notes))
