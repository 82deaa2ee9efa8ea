"""The table reader, as proposals."""

from collections.abc import Callable, Mapping
from typing import Any

from concordance import tables
from concordance.errors import InputError
from concordance.tables import columns, headers
from concordance.tables.mapping import TableMapping
from concordance.tables.model_outputs import TwoModels
from concordance.tables.preview import Proposal
from concordance.tables.scanning import read_grid


def _proposing(read: Callable[..., Any]) -> Callable[..., Proposal[Any]]:
    def propose(
        data: bytes, *, mapping: TableMapping, known_images: Any, known_raters: Any = (), **options: Any
    ) -> Any:
        try:
            return Proposal(mapping, table=read(data, **options))
        except TwoModels:
            raise
        except InputError as error:
            return Proposal(mapping, error=error)

    return propose


propose_labels = _proposing(tables.read_labels)
propose_label_set = _proposing(tables.read_label_set)
propose_metadata = _proposing(tables.read_metadata)


def likely_purposes(data: bytes, protocol: Any) -> tuple[str, ...]:
    """By the header alone."""
    grid = read_grid(data)
    image = columns.find_image_column(grid)
    if image is None:
        return ()
    keys = {key for column, key in enumerate(grid.keys) if column != image}
    if keys.intersection(headers.RATER):
        return ("labels",)
    marks = {
        "reference": (*headers.DIAGNOSIS, *(headers.header_key(question.key) for question in protocol.questions)),
        "metadata": headers.LESION + headers.PATIENT + headers.AGE + headers.SEX + headers.SITE,
    }
    return tuple(purpose for purpose, names in marks.items() if keys.intersection(names))


def fields_of(row: Any) -> Mapping[str, str]:
    return getattr(row, "fields", {})


def details_of(table: Any) -> Mapping[str, Any]:
    return getattr(table, "details", {})
