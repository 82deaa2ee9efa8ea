"""Keep each image's overlaps, and the study's agreement, current. Only an image whose votes changed is worked out."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from annotations.database import batches, consistent_read, take_lock
from annotations.regions.models import ImageOverlap, RegionResult
from annotations.regions.votes import MarksGone, Vote, Votes, masks_of, overlay_of, signature_of, votes_of
from annotations.studies.erasure.holds import withdrawn_or_held
from annotations.studies.models import Case, Study
from annotations.studies.services.revisions import STUDY_LOCK, request_regions
from concordance.from_json import from_json
from concordance.regions.agreement import Located, RegionAgreement, region_agreement
from concordance.regions.overlay import Overlap
from concordance.to_json import to_json

TURN_SECONDS = 20  # then other jobs get a turn
IMAGES_AT_ONCE = 50


def recompute(study_id: int) -> None:
    with consistent_read():
        study = Study.objects.filter(pk=study_id).first()
        if study is None or RegionResult.objects.filter(study=study, revision__gte=study.revision).exists():
            return
        votes, names = _with_marks(votes_of(study)), dict(study.members.values_list("pk", "name"))
        stored = dict(ImageOverlap.objects.filter(study=study).values_list("image", "signature"))
    changed = [image for image in votes if stored.get(image) != signature_of(votes[image])]
    deadline = time.monotonic() + TURN_SECONDS
    with suppress(MarksGone):  # whatever took them asked for another run
        for images in batches([*changed, *(stored.keys() - votes.keys())], IMAGES_AT_ONCE):
            if time.monotonic() > deadline:
                request_regions(study)
                return
            _store_overlaps(study, images, [row for pk in images for row in _overlaps(study, pk, votes.get(pk, ()))])
        _store_agreement(study, votes, agreement_of(study, votes, names))


def _with_marks(votes: Votes) -> Votes:
    return {
        image: own for image, own in votes.items() if any(vote.drawing and 1 in vote.answers.values() for vote in own)
    }


def _overlaps(study: Study, image: int, votes: Sequence[Vote]) -> Iterator[ImageOverlap]:
    for key, masks in masks_of(votes).items():
        overlap = overlay_of(masks).overlap()
        yield ImageOverlap(
            study=study,
            image_id=image,
            question=key,
            signature=signature_of(votes),
            answered=sum(key in vote.answers for vote in votes),
            marked=len(masks),
            dice=overlap.mean_dice,
            facts=to_json(overlap),
        )


@transaction.atomic
def _store_overlaps(study: Study, images: list[int], rows: list[ImageOverlap]) -> None:
    take_lock(STUDY_LOCK, study.pk, shared=True)
    remaining = set(Case.objects.analysed().filter(pk__in=images).values_list("pk", flat=True))
    ImageOverlap.objects.filter(image__in=images).delete()
    ImageOverlap.objects.bulk_create(row for row in rows if row.image_id in remaining)


@transaction.atomic
def _store_agreement(study: Study, votes: Votes, agreement: RegionAgreement) -> None:
    take_lock(STUDY_LOCK, study.pk, shared=True)
    if Study.objects.filter(pk=study.pk).exists() and votes.keys().isdisjoint(withdrawn_or_held(study)):
        text = json.dumps(to_json(agreement), allow_nan=False, separators=(",", ":"))
        values = {"revision": study.revision, "computed_at": timezone.now(), "agreement_json": text}
        RegionResult.objects.update_or_create(study=study, defaults=values)


def agreement_of(study: Study, votes: Votes, names: Mapping[int, str]) -> RegionAgreement:
    """Of exactly these votes, under these `names` for members. Stored overlaps serve where they still hold."""
    votes = _with_marks(votes)
    signatures = {image: signature_of(own) for image, own in votes.items()}
    stored = ImageOverlap.objects.filter(study=study).values_list("image", "question", "signature", "facts")
    rows = [(image, key, facts) for image, key, signature, facts in stored if signatures.get(image) == signature]
    for image in votes.keys() - {image for image, _key, _facts in rows}:
        rows += [(image, row.question, row.facts) for row in _overlaps(study, image, votes[image])]
    located = [Located(str(image), key, _named(from_json(Overlap, facts), names)) for image, key, facts in rows]
    return region_agreement(located, {question.key: question.written_title for question in study.protocol.drawn})


def _named(overlap: Overlap, names: Mapping[int, str]) -> Overlap:
    return replace(overlap, raters=tuple(names[int(member)] for member in overlap.raters))
