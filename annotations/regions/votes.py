"""The readings that count, as far as they concern regions, and their masks."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from django.utils.translation import gettext as _

from annotations.errors import Unavailable
from annotations.studies import codewords
from annotations.studies.counted_readings import VOTES
from annotations.studies.models import Drawing, Reading, Study
from annotations.studies.rounds import standing_in
from concordance.regions.masks import Mask
from concordance.regions.overlay import Overlay


class Vote(NamedTuple):
    """`answers` are 1 or 0, by each drawn question that was answered."""

    member: int
    drawing: int | None
    answers: Mapping[str, int]


Votes = Mapping[int, Sequence[Vote]]  # by image id


def votes_of(study: Study, images: Collection[int] | None = None) -> dict[int, list[Vote]]:
    """It loads no mask, so it is quick to tell which images have changed."""
    protocol = study.protocol
    columns = {question.key: protocol.index(question.key) for question in protocol.drawn}

    @cache
    def answers_in(packed: tuple[int, int, int, str]) -> dict[str, int]:
        codes = codewords.unpack(protocol, packed)
        return {key: codes[column] for key, column in columns.items() if codes[column] >= 0}

    readings = Reading.objects.filter(VOTES, standing_in(study), assignment__member__study=study)
    if images is not None:
        readings = readings.filter(assignment__image__in=images)
    found = defaultdict(list)
    rows = readings.values_list("assignment__image", "assignment__member", "drawing", *codewords.Packed._fields)
    for image, member, drawing, *packed in rows if columns else ():
        found[image].append(Vote(member, drawing, answers_in(tuple(packed))))
    return {image: sorted(votes, key=lambda vote: vote.member) for image, votes in found.items()}


def signature_of(votes: Sequence[Vote]) -> str:
    return hashlib.sha256(repr([tuple(vote) for vote in votes]).encode()).hexdigest()[:32]


def masks_of(votes: Sequence[Vote], only: str | None = None) -> dict[str, dict[int, Mask]]:
    """By question and member, of one image. `only` spares decoding the other questions' masks."""
    drawings = Drawing.objects.in_bulk([vote.drawing for vote in votes if vote.drawing])
    masks: dict[str, dict[int, Mask]] = defaultdict(dict)
    for vote in votes:
        if vote.drawing is None:
            continue
        if vote.drawing not in drawings:
            raise MarksGone
        drawing = drawings[vote.drawing]
        for key, counts in drawing.marks.items():
            if vote.answers.get(key) == 1 and only in (None, key):
                masks[key][vote.member] = Mask.of_rle({"size": drawing.size, "counts": counts})
    return dict(masks)


def overlay_of(masks: Mapping[int, Mask]) -> Overlay:
    return Overlay({str(member): mask for member, mask in masks.items()})


class MarksGone(Unavailable):
    def __init__(self) -> None:
        super().__init__(_("Marks were erased, or their import was undone, a moment ago. Try again."))
