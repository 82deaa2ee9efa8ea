"""The pictures' say in an image-aided consensus."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from concordance.intervals import Floats
from concordance.packing import pack, unpack
from concordance.report import stored_sentences
from concordance.report.language import gettext_noop
from concordance.truth.vote_odds import design_effect
from concordance.votes import Mask, Positions

FEWEST_GROUPS = 40
TOO_FEW = stored_sentences.TOO_FEW_LESIONS % {"n": FEWEST_GROUPS}
TELLS_NOTHING = gettext_noop("The pictures do not predict these answers better than chance.")
NOT_LEARNED = gettext_noop("Nothing has been learned from the pictures yet.")
DECIMALS = 3  # so that a release can state the scores exactly


@dataclass(frozen=True, eq=False)
class PictureEvidence:
    """`scores` is images × levels: what each picture adds to the log-odds of each answer, or NaN if it has no say.

    A picture is `worth` so many votes, or else there is a `reason`.
    """

    scores: Floats
    worth: float
    reason: str | None = None

    @classmethod
    def none(cls, shape: tuple[int, ...], reason: str) -> "PictureEvidence":
        return cls(np.full(shape, np.nan), 0.0, reason)

    @property
    def has_say(self) -> Mask:
        return ~np.isnan(self.scores.sum(axis=1))

    def of_rows(self, rows: Positions) -> "PictureEvidence":
        """A row of -1 is an image that it does not know."""
        return replace(self, scores=np.vstack([self.scores, np.full(self.scores.shape[1], np.nan)])[rows])

    def added_to(self, posteriors: Floats, votes: Floats) -> Floats:
        """A picture is discounted as more `votes` would be, since it misleads a model where it misleads raters."""
        with np.errstate(divide="ignore"):
            by_people = np.log(posteriors) * design_effect(votes)[:, None]
        return softmax((by_people + self.scores) / design_effect(votes + self.worth)[:, None], axis=1)


@dataclass(frozen=True)
class PictureAid:
    """What the pictures did on one question. They had a say on so many `images`, and `changed` some of the answers."""

    worth: float
    images: int
    changed: int
    reason: str | None


def pack_evidence(by_question: Mapping[str, PictureEvidence]) -> bytes:
    arrays: dict[str, np.ndarray] = {}
    for key, each in by_question.items():
        arrays |= {f"scores {key}": each.scores, f"worth {key}": np.array(each.worth)}
        arrays[f"reason {key}"] = np.frombuffer((each.reason or "").encode(), dtype=np.uint8)
    return pack(arrays)


def unpack_evidence(data: bytes | memoryview) -> dict[str, PictureEvidence]:
    arrays = unpack(data)
    keys = (name.removeprefix("scores ") for name in arrays if name.startswith("scores "))
    return {
        key: PictureEvidence(
            arrays[f"scores {key}"], float(arrays[f"worth {key}"]), arrays[f"reason {key}"].tobytes().decode() or None
        )
        for key in keys
    }
