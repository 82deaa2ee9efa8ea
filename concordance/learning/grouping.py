"""Which rows of a training table validation must keep together, by the same rule as a study's splits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from concordance.learning.head import FOLDS
from concordance.learning.splits import assign_splits, linked_groups, refuse_collapsed
from concordance.tables import LabelSetTable, TableMapping, headers, propose_label_set
from concordance.tables.headers import header_key
from concordance.tables.preview import Proposal


def grouping_columns(names: Sequence[str], named: str | None) -> dict[str, str]:
    """Among a table's columns, the `lesion` and `patient`, and any `other` that was named."""
    by_key = {header_key(name): name for name in names}
    found = {
        role: next((by_key[key] for key in keys if key in by_key), "")
        for role, keys in (("lesion", headers.LESION), ("patient", headers.PATIENT))
    }
    if named and by_key.get(header_key(named), named) not in found.values():
        found["other"] = by_key.get(header_key(named), named)
    return {role: name for role, name in found.items() if name}


def propose_training_table(labels: Path, *, mapping: TableMapping, group_column: str | None) -> Proposal[LabelSetTable]:
    """Its grouping columns are kept, and are no questions."""
    names = [column.name for column in propose_label_set(labels, mapping=mapping).columns]
    return propose_label_set(labels, mapping=mapping, keep=list(grouping_columns(names, group_column).values()))


def table_groups(
    images: Sequence[str], links: Mapping[str, Sequence[str]], rows: np.ndarray, twins: Sequence[Sequence[str]] = ()
) -> list[str]:
    """The group of each of `rows`. The others can still link them. Groups too large to validate on are refused."""
    alike = defaultdict(list)
    for image, value in zip(images, links.get("other", ()), strict=False):
        if value:
            alike[value].append(image)
    every = linked_groups(images, links.get("lesion"), links.get("patient"), twins=[*twins, *alike.values()])
    groups = [every[row] for row in rows]
    refuse_collapsed(groups, assign_splits(groups, validation=1 / FOLDS, test=0), validation=1 / FOLDS, test=0)
    return groups
