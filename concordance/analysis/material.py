"""What the analysis of any one question is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from concordance.agreement.retest import Retest
from concordance.intervals import Floats
from concordance.labels import Codes, Labels, is_anonymous
from concordance.matching import Matched
from concordance.truth.inference import Method, Poll, Verdict
from concordance.votes import Mask, Positions

_Figure = TypeVar("_Figure")

UNEVEN_IMAGES = (
    "Doubtful images went to more raters, so those who read later had harder ones. Do not rank them by this."
)


@dataclass(frozen=True, eq=False)
class Material:
    """What the questions share. `first` marks first readings, and `compared` those that count toward agreement.

    `paired` are the compared readings that a person made. `anchors` are the part of the `reference` that guides the
    consensus.
    """

    labels: Labels
    method: Method
    years: Floats
    first: Mask
    compared: Mask
    paired: Mask
    pairs: Positions
    retest: Retest
    reference: Mapping[str, Matched]
    anchors: Mapping[str, Codes]
    pooled: bool

    def poll(self, column: int, known: Codes | None = None) -> Poll:
        return Poll(self.labels, column, self.first, self.years, known, self.pooled)


class Outcome(NamedTuple):
    """`result` is of the kind's `result_type`."""

    result: Any
    verdicts: Mapping[Method, Verdict]


def by_person(labels: Labels, by_rater: Sequence[_Figure]) -> dict[str, _Figure]:
    return {name: figure for name, figure in zip(labels.raters, by_rater, strict=True) if not is_anonymous(name)}
