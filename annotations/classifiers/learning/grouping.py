"""Which rows of a training table validation must keep together, by the same rule as a study's splits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from annotations.classifiers.learning.head import FOLDS
from concordance.splits import assign_splits, linked_groups, refuse_collapsed
from concordance.tables import headers
from concordance.tables.scanning import read_grid


def grouping_columns(labels: Path, named: str | None) -> dict[str, str]:
    """The headers of the `lesion` and `patient`, and of any `other` column that was named."""
    grid = read_grid(labels)
    found = {"lesion": grid.find(headers.LESION), "patient": grid.find(headers.PATIENT)}
    if named and grid.require(named) not in found.values():
        found["other"] = grid.require(named)
    return {role: grid.header[column] for role, column in found.items() if column is not None}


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
