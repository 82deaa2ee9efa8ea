"""How many images of each answer a release's splits hold."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from annotations.releases.published_snapshot import PublishedSnapshot
from concordance.learning.splits import SPLITS
from concordance.votes import tally


class SplitCount(TypedDict):
    question: str
    answer: str
    images: dict[str, int]


def answers_by_split(published: PublishedSnapshot, splits: Sequence[str]) -> list[SplitCount]:
    """Of a yes-or-no question, only the positives. A list, since PostgreSQL would reorder keys."""
    protocol, split, found = published.study.protocol, np.array(list(map(SPLITS.index, splits))), []
    for question in protocol.categorical:
        codes = published.truth.answers[:, protocol.index(question.key)]
        table = tally((codes[codes >= 0], split[codes >= 0]), (len(question.levels), len(SPLITS))).astype(int)
        counted = list(zip(question.levels, table.tolist(), strict=True))
        for level, images in counted[1:] if question.answers.are_yes_or_no else counted:
            found.append(SplitCount(question=question.key, answer=level, images=dict(zip(SPLITS, images, strict=True))))
    return found
