"""Splits that spread every answer, so that a rare one reaches the test set.

It is iterative stratification (Sechidis, Tsoumakas and Vlahavas 2011), over whole groups.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from concordance.labels import Codes
from concordance.learning.splits import SPLITS, Names, draw_of, kept_splits, wanted_sizes

FIRST_SERVED = ("train", "test", "validation")  # when an answer has too few groups for all three


def stratified_splits(
    groups: Sequence[str], answers: Codes, *, seed: int, validation: float, test: float, earlier: Names | None = None
) -> list[str]:
    """As `assign_splits`. `answers` is images × questions, and negative where there is none.

    The groups that hold the rarest answer are dealt out first, then those left that hold the next, and so on.
    """
    wanted = wanted_sizes(len(groups), validation, test)
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, group in enumerate(groups):
        rows_of[group].append(row)
    placed = kept_splits(groups, earlier, wanted)
    in_turn = sorted(rows_of, key=lambda group: (-len(rows_of[group]), draw_of(group, seed)))
    turn = np.empty(len(groups), dtype=np.intp)
    for number, group in enumerate(in_turn):
        turn[rows_of[group]] = number
    split_of = np.array([SPLITS.index(placed[group]) if group in placed else -1 for group in in_turn], dtype=np.intp)

    strata = [np.flatnonzero(given == code) for given in answers.T for code in np.unique(given[given >= 0])]
    for rows in (*sorted(strata, key=len), np.arange(len(groups))):
        holders, counts = np.unique(turn[rows], return_counts=True)
        filled = {split: int(counts[split_of[holders] == SPLITS.index(split)].sum()) for split in wanted}
        free = split_of[holders] < 0
        left = int(free.sum())
        for dealt, (holder, count) in enumerate(zip(holders[free].tolist(), counts[free].tolist(), strict=True)):
            empty = [split for split in FIRST_SERVED if filled.get(split) == 0]
            if left - dealt <= len(empty):
                split = empty[0]
            else:  # Sainte-Laguë's rule, which keeps the shares at every step
                split = min(wanted, key=lambda split: (filled[split] + count / 2) / wanted[split])
            filled[split] += count
            split_of[holder] = SPLITS.index(split)
    return [SPLITS[split] for split in split_of[turn].tolist()]
