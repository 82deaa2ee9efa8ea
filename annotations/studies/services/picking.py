"""Which images a rater gets next: random, their own, and found without walking the study."""

import math
import random
from dataclasses import dataclass
from functools import partial

from django.db.models import Count, Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotations.compiled import Compiled
from annotations.studies.models import Assignment, Member, Mode, Stage, Study, StudyImage
from annotations.studies.models.images import StudyImageQuerySet

PROBES = 8
WINDOW = 24


@dataclass(frozen=True)
class Shares:
    """An equal share of a fixed number of readings per image, and the raters who have not reached it."""

    quota: int
    behind: frozenset[int]


def equal_shares(study: Study) -> Shares | None:
    if study.mode != Mode.FIXED or not study.balanced:
        return None
    # In one statement, so that a reading which arrives meanwhile is counted once.
    held = Assignment.objects.filter(member=OuterRef("pk"), stage=Stage.RESERVED, occasion=0, image__is_training=False)
    members = study.members.filter(excluded_reason="").annotate(held=_count(held, "member"))
    rows = list(members.values_list("pk", "first_count", "held", "is_rater", "user_id"))
    loads = {pk: read + reserved for pk, read, reserved, is_rater, user_id in rows if is_rater and user_id}
    by_others = sum(read for pk, read, *_ in rows if pk not in loads)
    needed = max(0, study.readings_per_image * study.readable_count - by_others)
    quota = min(study.readable_count, math.ceil(needed / max(1, len(loads))))
    return Shares(quota, frozenset(pk for pk, load in loads.items() if load < quota))


def _count(assignments: QuerySet[Assignment], of: str) -> Coalesce:
    return Coalesce(Subquery(assignments.values(of).annotate(n=Count("pk")).values("n")), 0)


def _not_yet_given(images: StudyImageQuerySet, member: int) -> StudyImageQuerySet:
    given = Assignment.objects.filter(member=member, image=OuterRef("pk"), occasion=0).exclude(stage=Stage.LAPSED)
    return images.filter(~Exists(given))


def unread_training(study: Study, member: Member) -> StudyImageQuerySet:
    return _not_yet_given(StudyImage.objects.filter(study=study).readable(training=True), member.pk)


def _eligible(study: int, member: int) -> StudyImageQuerySet:
    """Images that still want a reading, and that this rater has not had."""
    wanting = StudyImage.objects.filter(study=study, taken__lt=F("wanted")).readable()
    return _not_yet_given(wanting, member).only("number", "taken", "is_training", "repeat_draw")


_least_read = Compiled(lambda study, member: _eligible(study, member).order_by("taken", "number")[:1])
_numbered = Compiled(lambda study, member, *numbers: _eligible(study, member).filter(number__in=numbers))
_from_number = Compiled(
    lambda study, member, start: _eligible(study, member).filter(number__gte=start).order_by("number")[:WINDOW]
)
_equally_read_from_number = Compiled(
    lambda study, member, taken, start: (
        _eligible(study, member).filter(taken=taken, number__gte=start).order_by("number")[:WINDOW]
    )
)


def pick_image(study: Study, member: Member, shares: Shares | None, rng: random.Random) -> StudyImage | None:
    """Try a few random numbers, which is exactly uniform. When few are left, take one after a random point."""
    if shares is not None and member.pk not in shares.behind:
        if len(shares.behind) >= study.readings_per_image:
            return None  # they can complete any image between them
        needed = list(_beyond_the_others(_eligible(study.pk, member.pk), shares).order_by("taken", "number")[:WINDOW])
        return rng.choice(needed) if needed else None
    probes = [rng.randint(1, study.last_number) for _ in range(PROBES)]
    hits = {image.number: image for image in _numbered(study.pk, member.pk, *probes)}
    starting_at = partial(_from_number, study.pk, member.pk)
    if study.mode == Mode.FIXED:
        # Least-read first: otherwise quick raters finish some images and leave others that one slow rater cannot.
        least = _least_read.first(study.pk, member.pk)
        if least is None:
            return None
        hits = {number: image for number, image in hits.items() if image.taken == least.taken}
        starting_at = partial(_equally_read_from_number, study.pk, member.pk, least.taken)
    if hits:
        return next(hits[number] for number in probes if number in hits)
    window = starting_at(probes[0])
    if len(window) < WINDOW:
        window = list(dict.fromkeys(window + starting_at(0)))[:WINDOW]
    return rng.choice(window) if window else None


def _beyond_the_others(images: StudyImageQuerySet, shares: Shares) -> StudyImageQuerySet:
    """A rater past their share still gets the images that those behind cannot complete between them."""
    given = Assignment.objects.filter(image=OuterRef("pk"), member__in=shares.behind, occasion=0).exclude(
        stage=Stage.LAPSED
    )
    return images.filter(wanted__gt=F("taken") + len(shares.behind) - _count(given, "image"))
