"""One question's consensus by each method, anchored and calibrated as the study allows."""

from collections.abc import Mapping
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from concordance.analysis.material import Material
from concordance.labels import UNANSWERED, Codes
from concordance.truth.calibration import FEWEST_CASES, Calibration, learn_calibration
from concordance.truth.inference import IMAGE_AIDED, Ballot, Method, Verdict, methods_beside
from concordance.truth.picture_evidence import NOT_LEARNED, PictureAid, PictureEvidence
from concordance.votes import Votes

CALIBRATED: tuple[Method, ...] = ("auto", IMAGE_AIDED)


class Verdicts(NamedTuple):
    """`unanchored` have seen no true answer, so they can be scored against the reference."""

    votes: Votes
    final: Mapping[Method, Verdict]
    unanchored: Mapping[Method, Verdict]
    calibration: Mapping[Method, Calibration]
    picture: PictureAid | None


def verdicts_of(material: Material, column: int) -> Verdicts:
    question, methods = material.labels.protocol.questions[column], methods_beside(material.method)
    ballot = Ballot.of(material.poll(column))
    found = held_out = unanchored = ballot.verdicts(methods)
    unknown = np.full(len(material.labels.images), UNANSWERED, dtype=np.int16)
    matched, decided = material.reference.get(question.key), material.decided.get(question.key, unknown)
    reference = matched.on_protocol_levels() if matched else unknown
    if question.key in material.anchors:
        found = Ballot.of(material.poll(column, reference)).verdicts(methods)
        if np.count_nonzero(np.maximum(reference, decided) >= 0) >= FEWEST_CASES:
            held_out = _cross_fitted(material, column, reference, found, unanchored["auto"])
    learned = {
        name: learn_calibration(verdict, reference, decided, question.levels)
        for name, verdict in held_out.items()
        if name in CALIBRATED and (matched or decided is not unknown)
    }
    calibration = {name: each for name, each in learned.items() if each}
    final = calibrated(found, calibration, ballot.picture, question.levels)
    return Verdicts(ballot.votes, final, unanchored, calibration, _aid(final, ballot.picture))


def calibrated(
    verdicts: Mapping[Method, Verdict],
    calibration: Mapping[Method, Calibration],
    picture: PictureEvidence | None,
    levels: tuple[str, ...],
) -> dict[Method, Verdict]:
    """Where a picture has no say, `image-aided` stays exactly `auto`."""
    found = {**verdicts, **{name: each.applied_to(verdicts[name], levels) for name, each in calibration.items()}}
    if IMAGE_AIDED in found:
        aided, auto = found[IMAGE_AIDED], found["auto"]
        has_say = picture.has_say if picture else np.zeros(len(auto.answers), dtype=bool)
        found[IMAGE_AIDED] = aided._replace(
            probability=np.where(has_say, aided.probability, auto.probability),
            posteriors=np.where(has_say[:, None], aided.posteriors, auto.posteriors),
        )
    return found


def _cross_fitted(
    material: Material, column: int, known: Codes, anchored: Mapping[Method, Verdict], unanchored: Verdict
) -> dict[Method, Verdict]:
    """As `anchored`, but each half of the known images as a fit that was anchored on the other half sees it."""
    rows = np.flatnonzero(known >= 0)
    rows = rows[np.lexsort((*unanchored.posteriors[rows].round(9).T, known[rows]))]  # whatever the images' order
    found = {name: deepcopy(verdict) for name, verdict in anchored.items() if name in CALIBRATED}
    for half in (rows[::2], rows[1::2]):
        others = known.copy()
        others[half] = UNANSWERED
        for name, verdict in Ballot.of(material.poll(column, others)).verdicts(found).items():
            for field in ("answers", "probability", "status", "posteriors"):
                getattr(found[name], field)[half] = getattr(verdict, field)[half]
    return found


def _aid(verdicts: Mapping[Method, Verdict], picture: PictureEvidence | None) -> PictureAid | None:
    if IMAGE_AIDED not in verdicts:
        return None
    if picture is None:
        return PictureAid(0.0, 0, 0, NOT_LEARNED)
    aided, auto = verdicts[IMAGE_AIDED], verdicts["auto"]
    images = int((picture.has_say & ~np.isnan(auto.probability)).sum())
    return PictureAid(picture.worth, images, int((aided.answers != auto.answers).sum()), picture.reason)
