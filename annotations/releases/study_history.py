"""How a study really went, from its audit trail and its readings' own flags."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from django.db.models import Count, Exists, F, Max, Min, OuterRef, Q, QuerySet, Subquery

from annotations.accounts.models import AuditEvent
from annotations.consensus.final_consensus import standing_decisions
from annotations.releases.typed_text import exclusion_reasons, mark_of
from annotations.studies.counted_readings import UNFLAGGED
from annotations.studies.erasure.holds import HELD_REASON
from annotations.studies.models import Assignment, Case, Member, Mode, Reading, Stage, Study
from annotations.studies.rounds import has_rounds, standing_in
from annotations.studies.services.studies import SETTINGS
from concordance.labels import is_anonymous

BLANK = Q(assessed=0, declined=0, other_answers="{}")


@dataclass(frozen=True)
class Rater:
    """Someone with readings. The counts are of readings that the statistics use."""

    name: str
    other_names: tuple[str, ...]  # username and full name
    years: int | None
    excluded_reason: str
    here: int
    imported: int
    after_a_look: int
    training: int
    privileged: bool  # has or had a role that can show results


@dataclass(frozen=True)
class Change:
    at: datetime
    setting: str
    old: Any
    new: Any


@dataclass(frozen=True)
class StudyHistory:
    """`design` is the settings as they stood at the first reading made here. `changes` follow the first of any kind."""

    raters: dict[int, Rater]  # by member id
    first_at: datetime | None
    last_at: datetime | None
    design: dict[str, Any]
    changes: list[Change]
    with_viewer_tools: int
    corrected: int
    amended: int  # imported, then changed by another table
    median_seconds: float | None
    repeat_gaps: list[timedelta]
    flagged: int
    without_answers: int  # or repeats of a reading that had none, or was flagged
    after_unblinding: int
    after_closing: int
    training_images: int
    training_answers: int
    referred_images: int
    excluded_images: Counter[str]  # by reason
    reasons_mark: str
    held_images: int
    withdrawn_images: int
    recalled_images: int  # with their clinic case
    exclusions_reversed: int
    adjudicators: int
    adjudicators_who_rated: int

    @property
    def included(self) -> dict[int, Rater]:
        return {pk: rater for pk, rater in self.raters.items() if rater.here or rater.imported}

    @property
    def people(self) -> dict[int, Rater]:
        """The included raters, without the places that hold anonymous votes."""
        return {pk: rater for pk, rater in self.included.items() if not is_anonymous(rater.name)}

    @property
    def changes_while_reading(self) -> list[Change]:
        first, last = self.first_at, self.last_at
        return [change for change in self.changes if first and last and first < change.at < last]

    @property
    def adaptive_shares(self) -> list[float]:
        """The percentage offered to everyone, for each time that readings were made here under adaptive allocation."""
        designs = [self.design] if self.here else []
        for _at, together in groupby(self.changes_while_reading, key=lambda change: change.at):
            designs.append(designs[-1] | {change.setting: change.new for change in together})
        return [design["everyone_percent"] for design in designs if design["mode"] == Mode.ADAPTIVE]

    @property
    def here(self) -> int:
        return sum(rater.here for rater in self.raters.values())

    @property
    def imported(self) -> int:
        return sum(rater.imported for rater in self.raters.values())


def read_history(study: Study) -> StudyHistory:
    """Call inside the `consistent_read()` that takes the snapshot."""
    # Raters are given by id, and unusable repeats found once. With a join and a subquery for each reading,
    # PostgreSQL loops over every reading for every rater.
    panel = list(study.members.filter(excluded_reason="").values_list("pk", flat=True))
    readings = Reading.objects.filter(
        standing_in(study),
        assignment__member__in=panel,
        assignment__image__excluded_reason="",
        assignment__image__is_training=False,
    )
    first = Assignment.objects.filter(
        member=OuterRef("assignment__member"), image=OuterRef("assignment__image"), occasion=0, follows=False
    )
    answered = Reading.objects.filter(~BLANK, UNFLAGGED)
    first_answered = answered.filter(
        assignment__member=OuterRef("member"), assignment__image=OuterRef("image"), assignment__occasion=0
    )
    repeats_of_nothing = Assignment.objects.filter(
        ~Exists(first_answered), member__in=panel, occasion__gt=0, stage=Stage.DONE
    )
    used = readings.filter(~BLANK, UNFLAGGED).exclude(
        assignment__in=list(repeats_of_nothing.values_list("pk", flat=True))
    )
    here = used.filter(imported=False)
    events = AuditEvent.objects.filter(subject=study.subject).order_by("at", "pk")
    raters = _raters(study, used, events)
    totals = here.aggregate(
        first_at=Min("assignment__stage_at"),
        last_at=Max("submitted_at"),
        with_viewer_tools=Count("pk", filter=Q(viewer_tools=True)),
        corrected=Count("pk", filter=Q(revision__gt=1)),
    )
    others = readings.aggregate(
        began=Min("submitted_at"),
        counted=Count("pk", filter=Q(is_counted=True)),
        amended=Count("pk", filter=~BLANK & UNFLAGGED & Q(imported=True, revision__gt=1)),
        flagged=Count("pk", filter=Q(is_counted=True) & ~Q(flag="")),
        unblinded=Count("pk", filter=Q(after_unblinding=True, is_current=True)),
        late=Count("pk", filter=Q(after_unblinding=False, is_current=True, is_counted=False)),
    )
    changes = [
        Change(at, setting, *values)
        for at, detail in events.filter(action="study.settings").values_list("at", "detail")
        for setting, values in sorted(detail.items())
        if others["began"] and at > others["began"]
    ]
    images = Case.objects.filter(study=study)
    training = images.present().filter(is_training=True, excluded_reason="")
    authors = set(standing_decisions(study).filter(image__excluded_reason="").values_list("author", flat=True))
    rated = [pk for pk, rater in raters.items() if rater.here or rater.imported]
    excluded = images.present().filter(is_training=False).exclude(excluded_reason="")
    reasons = Counter(excluded.values_list("excluded_reason", flat=True))
    held = reasons.pop(HELD_REASON, 0)
    recalled = events.filter(action="images.recalled").count()
    return StudyHistory(
        raters=raters,
        **totals,
        design=_settings_at(study, totals["first_at"], changes),
        changes=changes,
        median_seconds=_median_seconds(here),
        repeat_gaps=_repeat_gaps(here, first),
        amended=others["amended"],
        flagged=others["flagged"],
        without_answers=others["counted"]
        - others["flagged"]
        - sum(rater.here + rater.imported for rater in raters.values()),
        after_unblinding=others["unblinded"],
        after_closing=others["late"],
        training_images=training.count(),
        training_answers=training.filter(references__is_current=True).count(),
        referred_images=sum(event.detail["images"] for event in events.filter(action="referrals.sampled")),
        excluded_images=reasons,
        reasons_mark=mark_of(exclusion_reasons(study)),
        held_images=held,
        withdrawn_images=images.exclude(withdrawn_at=None).count() - recalled,
        recalled_images=recalled,
        exclusions_reversed=events.filter(action__in=["image.restored", "rater.restored"]).count(),
        adjudicators=len(authors),
        adjudicators_who_rated=study.members.filter(user__in=authors, pk__in=rated).count(),
    )


def _raters(study: Study, used: QuerySet[Reading], events: QuerySet[AuditEvent]) -> dict[int, Rater]:
    # A later round is not blind either, for another reason.
    has_looked = Q(submitted_at__gte=F("assignment__member__first_look_at")) if has_rounds(study) else Q()
    counts = {
        pk: rest
        for pk, *rest in used.values_list("assignment__member").annotate(
            here=Count("pk", filter=Q(imported=False)),
            from_tables=Count("pk", filter=Q(imported=True)),
            after_a_look=Count("pk", filter=Q(has_looked, blind=False, imported=False)),
        )
    }
    done = Assignment.objects.filter(stage=Stage.DONE)
    practice = Case.objects.filter(study=study, is_training=True, excluded_reason="")
    training = dict(done.filter(image__in=practice, occasion=0).values_list("member").annotate(Count("pk")))
    once_privileged = {
        detail.get("member")
        for detail in events.filter(action="member.changed").values_list("detail", flat=True)
        if detail.get("is_manager") or detail.get("is_adjudicator")
    }
    once_privileged |= {
        detail.get("user")
        for detail in events.filter(action="member.added").values_list("detail", flat=True)
        if detail.get("role") != "rater"
    }
    once_privileged |= set(
        events.filter(
            Q(action__in=["study.created", "decision.made"])
            | Q(action="invitation.accepted", detail__role__in=["manager", "adjudicator"]),
            actor__isnull=False,
        ).values_list("actor__username", flat=True)
    )

    def rater(member: Member) -> Rater:
        user = member.user
        other_names = (user.username, user.get_full_name(), user.first_name, user.last_name) if user else ()
        privileged = member.is_manager or member.is_adjudicator or bool(user and user.is_admin)
        here, imported, after_a_look = counts.get(member.pk, (0, 0, 0))
        return Rater(
            name=member.name,
            other_names=tuple(filter(None, other_names)),
            years=member.years,
            excluded_reason=member.excluded_reason,
            here=here,
            imported=imported,
            after_a_look=after_a_look,
            training=training.get(member.pk, 0),
            privileged=privileged or not once_privileged.isdisjoint({member.name, *other_names[:1]}),
        )

    members = study.members.filter(Exists(done.filter(member=OuterRef("pk")))).select_related("user")
    return {member.pk: rater(member) for member in members.order_by("pk")}


def _settings_at(study: Study, moment: datetime | None, changes: list[Change]) -> dict[str, Any]:
    settings = {name: getattr(study, name) for name in SETTINGS}
    for change in reversed(changes):
        if moment and change.at > moment:
            settings[change.setting] = change.old
    return settings


def _median_seconds(readings: QuerySet[Reading]) -> float | None:
    times = readings.filter(seconds__isnull=False).order_by("seconds").values_list("seconds", flat=True)
    count = times.count()
    middle = [time or 0.0 for time in times[(count - 1) // 2 : count // 2 + 1]] if count else []
    return sum(middle) / len(middle) if middle else None


def _repeat_gaps(here: QuerySet[Reading], first: QuerySet[Assignment]) -> list[timedelta]:
    """Where both readings were made here, since an imported one is dated by its import."""
    read_here = first.filter(readings__revision=1, readings__imported=False)
    repeats = here.filter(assignment__occasion__gt=0).annotate(first_at=Subquery(read_here.values("stage_at")))
    return sorted(again - at for at, again in repeats.values_list("first_at", "assignment__stage_at") if at)
