"""How far each rater has come, from counters alone."""

from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from annotations.studies import selectors
from annotations.studies.models import Assignment, Member, Mode, Stage, Study
from annotations.studies.models.readings import READABLE
from annotations.studies.services.picking import equal_shares
from concordance.tables import natural_key


@dataclass(frozen=True)
class Progress:
    """`total` is None where it depends on the other raters."""

    member: Member
    done: int
    total: int | None


def progress_of(study: Study) -> list[Progress]:
    shares = equal_shares(study)
    target = study.readable_count if study.mode == Mode.EVERYONE else shares.quota if shares else None
    readable = Assignment.objects.filter(READABLE)
    trained: dict[int, int] = {}
    repeats: dict[int, int] = {}
    if study.training_count:
        trained = _by_member(readable, Q(image__study=study, image__is_training=True, stage=Stage.DONE))
    if study.repeat_percent:
        repeats = _by_member(
            readable, Q(member__study=study, occasion__gt=0, stage__in=[Stage.WAITING, Stage.RESERVED])
        )
    rows = []
    for member in sorted(selectors.raters_of(study), key=lambda member: natural_key(member.name)):
        total: int | None = member.done
        if member.reads:
            left = study.training_count - trained.get(member.pk, 0) + repeats.get(member.pk, 0)
            total = None if target is None else member.done + left + max(0, target - member.first_count)
        rows.append(Progress(member, member.done, total))
    return rows


def _by_member(assignments: QuerySet[Assignment], condition: Q) -> dict[int, int]:
    return dict(assignments.filter(condition).values_list("member").annotate(Count("pk")))
