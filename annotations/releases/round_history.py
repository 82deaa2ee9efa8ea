"""What was planned and what was shown, round by round, from a study's records."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from annotations.accounts.models import AuditEvent
from annotations.studies import codewords
from annotations.studies.counted_readings import VOTES
from annotations.studies.models import Advice, Reading, Round, SizePlan, Study
from annotations.studies.rounds import has_rounds, rounds_of
from annotations.studies.services.panels import REMOVED, SAVED, SETS_MADE
from annotations.studies.services.rounds import SHOWN
from annotations.studies.services.size_plans import latest_plan
from annotations.studies.services.studies import AMENDED


class RoundReading(NamedTuple):
    image: int
    member: int
    round: int
    follows: bool
    at: datetime
    imported: bool
    blind: bool | None
    packed: codewords.Packed


@dataclass(frozen=True)
class RoundRecord:
    """`gaps` are the times since the same rater's other look at the case, where both were made here."""

    round: Round
    readings: list[RoundReading]
    advised: int
    gaps: list[timedelta]


@dataclass(frozen=True)
class DesignHistory:
    """A study of one round has no `readings` here. `amendments` and `shown` are audit details, with their times."""

    rounds: list[RoundRecord]
    amendments: list[tuple[datetime, dict[str, Any]]]
    shown: list[tuple[datetime, dict[str, Any]]]
    panels: list[tuple[int, int]]  # raters, and the cases that they are offered
    panels_changed: list[datetime]
    plan: SizePlan | None
    plans: int


def read_design_history(study: Study) -> DesignHistory:
    """Call inside the `consistent_read()` that takes the snapshot."""
    events = AuditEvent.objects.filter(subject=study.subject).order_by("at", "pk")
    amendments, shown = (list(events.filter(action=action).values_list("at", "detail")) for action in (AMENDED, SHOWN))
    panels = [
        (raters, study.images.all().analysed().filter(set_name__in=panel.sets).count())
        for panel in study.panels.all()
        if (raters := panel.members.filter(excluded_reason="").count())
    ]
    actions = (SAVED, REMOVED, SETS_MADE) if panels else (SAVED, REMOVED)
    changed = list(events.filter(action__in=actions).values_list("at", flat=True))
    return DesignHistory(
        _records(study), amendments, shown, panels, changed, latest_plan(study), study.size_plans.count()
    )


def _records(study: Study) -> list[RoundRecord]:
    by_round: dict[int, list[RoundReading]] = defaultdict(list)
    gaps: dict[int, list[timedelta]] = defaultdict(list)
    of_assignment = (f"assignment__{name}" for name in ("image", "member", "round", "follows", "stage_at"))
    votes = Reading.objects.filter(VOTES, assignment__member__study=study).order_by("assignment")
    rows = (
        votes.values_list(*of_assignment, "imported", "blind", *codewords.Packed._fields) if has_rounds(study) else ()
    )
    last: dict[tuple[int, int], RoundReading] = {}
    for row in rows:
        reading = RoundReading._make([*row[:7], codewords.Packed(*row[7:])])
        by_round[reading.round].append(reading)
        before = last.get((reading.image, reading.member))
        if before and not before.imported and not reading.imported:
            gaps[max(reading.round, before.round)].append(reading.at - before.at)
        last[reading.image, reading.member] = reading
    advice = Advice.objects.filter(image__excluded_reason="")
    return [
        RoundRecord(each, by_round[each.pk], advice.filter(round=each).count() if each.advice else 0, gaps[each.pk])
        for each in rounds_of(study)
    ]
