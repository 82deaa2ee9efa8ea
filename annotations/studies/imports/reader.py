"""The table reader, as proposals."""

from collections.abc import Callable, Mapping
from typing import Any

from concordance import tables
from concordance.errors import InputError
from concordance.tables.mapping import TableMapping
from concordance.tables.model_outputs import TwoModels
from concordance.tables.preview import Proposal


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
    return ()


def fields_of(row: Any) -> Mapping[str, str]:
    return getattr(row, "fields", {})


def details_of(table: Any) -> Mapping[str, Any]:
    return getattr(table, "details", {})
