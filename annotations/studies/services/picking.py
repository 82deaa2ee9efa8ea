"""Which images a rater gets next: random, their own, and found without walking the study."""

import math
import random
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotations.compiled import Compiled
from annotations.studies.models import Assignment, Case, Member, Mode, Stage, Study
from annotations.studies.models.cases import CaseQuerySet
from annotations.studies.models.readings import FIRST_LOOK
from annotations.studies.rounds import covered_by, rounds_of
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
    """Panels take the place of equal shares, since their raters cannot stand in for each other."""
    if study.mode != Mode.FIXED or not study.balanced:
        return None
    # In one statement, so that a reading which arrives meanwhile is counted once.
    held = Assignment.objects.filter(FIRST_LOOK, member=OuterRef("pk"), stage=Stage.RESERVED, image__is_training=False)
    members = study.members.filter(excluded_reason="").annotate(held=_count(held, "member"))
    found = list(
        members.values_list("pk", "first_count", "flagged_count", "held", "is_rater", "user__is_active", "panel")
    )
    if any(panel for *_, panel in found):
        return None
    rows = [row[:-1] for row in found]
    loads = {pk: read + reserved for pk, read, _, reserved, is_rater, is_active in rows if is_rater and is_active}
    by_others = sum(read for pk, read, *_ in rows if pk not in loads)
    flagged = {pk: count for pk, _, count, *_ in rows if count}
    needed = max(0, study.readings_per_image * study.readable_count + sum(flagged.values()) - by_others)
    quota = min(study.readable_count, math.ceil(needed / max(1, len(loads))))
    return Shares(quota, frozenset(pk for pk, load in loads.items() if load < quota), frozenset(flagged))


def _count(assignments: QuerySet[Assignment], of: str) -> Coalesce:
    return Coalesce(Subquery(assignments.values(of).annotate(n=Count("pk")).values("n")), 0)


def _not_yet_given(images: CaseQuerySet, member: int) -> CaseQuerySet:
    theirs = Assignment.objects.filter(member=member, image=OuterRef("pk"), occasion=0)
    return images.filter(~Exists(theirs.exclude(stage=Stage.LAPSED)))


def unread_training(study: Study, member: Member) -> CaseQuerySet:
    return _not_yet_given(Case.objects.filter(study=study).readable(training=True), member.pk)


def _eligible(study: int, member: int) -> CaseQuerySet:
    """Images that still want a reading, and that this rater has not had."""
    wanting = Case.objects.filter(study=study, taken__lt=F("wanted")).readable()
    return _not_yet_given(wanting, member).only("number", "taken", "is_training", "repeat_draw", "picture_count")


def offered_to(study: Study, member: Member) -> Q:
    """The cases that are for this rater, by their panel and the pictures that the first round shows. Usually all."""
    of_panel = Q(set_name__in=member.panel.sets) if member.panel_id and member.panel else Q()
    return of_panel & covered_by(rounds_of(study)[0])


def pool_size(study: Study, member: Member) -> int:
    offered = offered_to(study, member)
    return Case.objects.filter(offered, study=study).readable().count() if offered else study.readable_count


class _Probe:
    """A query among a rater's eligible images. It is compiled once, for the raters to whom all are offered."""

    def __init__(self, narrow: Callable[..., CaseQuerySet]) -> None:
        self._narrow = narrow
        self._compiled = Compiled(lambda study, member, *arguments: narrow(_eligible(study, member), *arguments))

    def __call__(self, study: Study, member: Member, *arguments: int) -> list[Case]:
        if offered := offered_to(study, member):
            return list(self._narrow(_eligible(study.pk, member.pk).filter(offered), *arguments))
        return self._compiled(study.pk, member.pk, *arguments)


_least_read = _Probe(lambda images: images.order_by("taken", "number")[:1])
_with_id = _Probe(lambda images, pk: images.filter(pk=pk))
_numbered = _Probe(lambda images, *numbers: images.filter(number__in=numbers))
_from_number = _Probe(lambda images, start: images.filter(number__gte=start).order_by("number")[:WINDOW])
_equally_read_from_number = _Probe(
    lambda images, taken, start: images.filter(taken=taken, number__gte=start).order_by("number")[:WINDOW]
)
_lapsed = Compiled(
    lambda member: Assignment.objects.filter(member=member, stage=Stage.LAPSED).order_by("-stage_at")[:PROBES]
)


def is_wanted(study: Study, member: Member) -> bool:
    """Whether any image that they have not had still wants a reading."""
    return bool(_least_read(study, member))


def pick_image(study: Study, member: Member, shares: Shares | None, rng: random.Random) -> Case | None:
    """Try a few random numbers, which is exactly uniform. When few are left, take one after a random point."""
    if shares is not None and member.pk not in shares.behind:
        return _pick_past_share(study, member, shares, rng)
    # A repeat never lapses. Were no other image to outlast a break, the one that did would be known for a repeat.
    if study.repeat_percent and study.mode != Mode.EVERYONE:
        for lapsed in _lapsed(member.pk):
            if again := _with_id(study, member, lapsed.image_id):
                return again[0]
    probes = [rng.randint(1, study.last_number) for _ in range(PROBES)]
    hits = {image.number: image for image in _numbered(study, member, *probes)}
    starting_at = partial(_from_number, study, member)
    if study.mode == Mode.FIXED:
        # Least-read first: otherwise quick raters finish some images and leave others that one slow rater cannot.
        least = _least_read(study, member)
        if not least:
            return None
        hits = {number: image for number, image in hits.items() if image.taken == least[0].taken}
        starting_at = partial(_equally_read_from_number, study, member, least[0].taken)
    if hits:
        return next(hits[number] for number in probes if number in hits)
    window = starting_at(probes[0])
    if len(window) < WINDOW:
        window = list(dict.fromkeys(window + starting_at(0)))[:WINDOW]
    return rng.choice(window) if window else None


def _pick_past_share(study: Study, member: Member, shares: Shares, rng: random.Random) -> Case | None:
    """A rater past their share still gets the images that those behind cannot complete between them."""
    images = _eligible(study.pk, member.pk).filter(offered_to(study, member))
    if len(shares.behind - shares.have_flagged) >= study.readings_per_image:
        return None  # they can complete any image
    if len(shares.behind) >= study.readings_per_image:  # any but those that they flagged
        images = images.filter(pk__in=FLAGGED.filter(assignment__member__in=shares.behind).values("assignment__image"))
    needed = list(left_short(images, shares.behind, F("wanted")).order_by("taken", "number")[:WINDOW])
    return rng.choice(needed) if needed else None


def left_short(images: CaseQuerySet, raters: Collection[int], wanted: F | int) -> CaseQuerySet:
    """The images that would still have fewer readings than `wanted` if each of these raters read all that they can."""
    given = Assignment.objects.filter(FIRST_LOOK, image=OuterRef("pk"), member__in=raters).exclude(stage=Stage.LAPSED)
    return images.alias(most=F("taken") + len(raters) - _count(given, "image")).filter(most__lt=wanted)
