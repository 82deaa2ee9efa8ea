"""Which images a rater gets next: random, their own, and found without walking the study."""

import math
import random
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotations.compiled import Compiled
from annotations.studies.models import Assignment, Case, Member, Mode, Stage, Study
from annotations.studies.models.cases import CaseQuerySet
from annotations.studies.services.counts import FLAGGED

PROBES = 8
WINDOW = 24
CAN_READ = Q(is_rater=True, user__is_active=True, excluded_reason="")  # of members


@dataclass(frozen=True)
class Shares:
    """An equal share of a fixed number of readings per image, and the raters who have not reached it."""

    quota: int
    behind: frozenset[int]
    have_flagged: frozenset[int]


def equal_shares(study: Study) -> Shares | None:
    if study.mode != Mode.FIXED or not study.balanced:
        return None
    # In one statement, so that a reading which arrives meanwhile is counted once.
    held = Assignment.objects.filter(member=OuterRef("pk"), stage=Stage.RESERVED, occasion=0, image__is_training=False)
    members = study.members.filter(excluded_reason="").annotate(held=_count(held, "member"))
    rows = list(members.values_list("pk", "first_count", "flagged_count", "held", "is_rater", "user__is_active"))
    loads = {pk: read + reserved for pk, read, _, reserved, is_rater, is_active in rows if is_rater and is_active}
    by_others = sum(read for pk, read, *_ in rows if pk not in loads)
    flagged = {pk: count for pk, _, count, *_ in rows if count}
    needed = max(0, study.readings_per_image * study.readable_count + sum(flagged.values()) - by_others)
    quota = min(study.readable_count, math.ceil(needed / max(1, len(loads))))
    return Shares(quota, frozenset(pk for pk, load in loads.items() if load < quota), frozenset(flagged))


def _count(assignments: QuerySet[Assignment], of: str) -> Coalesce:
    return Coalesce(Subquery(assignments.values(of).annotate(n=Count("pk")).values("n")), 0)


def _not_yet_given(images: CaseQuerySet, round_id: int, member: int) -> CaseQuerySet:
    theirs = Assignment.objects.filter(member=member, image=OuterRef("pk"), occasion=0, round=round_id)
    return images.filter(~Exists(theirs.exclude(stage=Stage.LAPSED)))


def unread_training(study: Study, member: Member) -> CaseQuerySet:
    return _not_yet_given(Case.objects.filter(study=study).readable(training=True), study.current_round_id, member.pk)


def _eligible(study: int, round_id: int, member: int) -> CaseQuerySet:
    """Images that still want a reading, and that this rater has not had in this round."""
    wanting = Case.objects.filter(study=study, taken__lt=F("wanted")).readable()
    return _not_yet_given(wanting, round_id, member).only("number", "taken", "is_training", "repeat_draw")


def _reader(study: Study, member: Member) -> tuple[int, int, int]:
    """The arguments of `_eligible`, with which each query below begins."""
    return study.pk, study.current_round_id, member.pk


_least_read = Compiled(
    lambda study, round_id, member: _eligible(study, round_id, member).order_by("taken", "number")[:1]
)
_lapsed = Compiled(
    lambda member: Assignment.objects.filter(member=member, stage=Stage.LAPSED).order_by("-stage_at")[:PROBES]
)
_with_id = Compiled(lambda study, round_id, member, pk: _eligible(study, round_id, member).filter(pk=pk))
_numbered = Compiled(
    lambda study, round_id, member, *numbers: _eligible(study, round_id, member).filter(number__in=numbers)
)
_from_number = Compiled(
    lambda study, round_id, member, start: (
        _eligible(study, round_id, member).filter(number__gte=start).order_by("number")[:WINDOW]
    )
)
_equally_read_from_number = Compiled(
    lambda study, round_id, member, taken, start: (
        _eligible(study, round_id, member).filter(taken=taken, number__gte=start).order_by("number")[:WINDOW]
    )
)


def is_wanted(study: Study, member: Member) -> bool:
    """Whether any image that they have not had still wants a reading."""
    return _least_read.first(*_reader(study, member)) is not None


def pick_image(study: Study, member: Member, shares: Shares | None, rng: random.Random) -> Case | None:
    """Try a few random numbers, which is exactly uniform. When few are left, take one after a random point."""
    if shares is not None and member.pk not in shares.behind:
        return _pick_past_share(study, member, shares, rng)
    # A repeat never lapses. Were no other image to outlast a break, the one that did would be known for a repeat.
    if study.repeat_percent and study.mode != Mode.EVERYONE:
        for lapsed in _lapsed(member.pk):
            if again := _with_id.first(*_reader(study, member), lapsed.image_id):
                return again
    probes = [rng.randint(1, study.last_number) for _ in range(PROBES)]
    hits = {image.number: image for image in _numbered(*_reader(study, member), *probes)}
    starting_at = partial(_from_number, *_reader(study, member))
    if study.mode == Mode.FIXED:
        # Least-read first: otherwise quick raters finish some images and leave others that one slow rater cannot.
        least = _least_read.first(*_reader(study, member))
        if least is None:
            return None
        hits = {number: image for number, image in hits.items() if image.taken == least.taken}
        starting_at = partial(_equally_read_from_number, *_reader(study, member), least.taken)
    if hits:
        return next(hits[number] for number in probes if number in hits)
    window = starting_at(probes[0])
    if len(window) < WINDOW:
        window = list(dict.fromkeys(window + starting_at(0)))[:WINDOW]
    return rng.choice(window) if window else None


def _pick_past_share(study: Study, member: Member, shares: Shares, rng: random.Random) -> Case | None:
    """A rater past their share still gets the images that those behind cannot complete between them."""
    images = _eligible(*_reader(study, member))
    if len(shares.behind - shares.have_flagged) >= study.readings_per_image:
        return None  # they can complete any image
    if len(shares.behind) >= study.readings_per_image:  # any but those that they flagged
        images = images.filter(pk__in=FLAGGED.filter(assignment__member__in=shares.behind).values("assignment__image"))
    needed = list(left_short(images, shares.behind, F("wanted")).order_by("taken", "number")[:WINDOW])
    return rng.choice(needed) if needed else None


def left_short(images: CaseQuerySet, raters: Collection[int], wanted: F | int) -> CaseQuerySet:
    """The images that would still have fewer readings than `wanted` if each of these raters read all that they can."""
    given = Assignment.objects.filter(image=OuterRef("pk"), member__in=raters, occasion=0).exclude(stage=Stage.LAPSED)
    return images.alias(most=F("taken") + len(raters) - _count(given, "image")).filter(most__lt=wanted)
