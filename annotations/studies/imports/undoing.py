"""Undo an import, exactly or not at all."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.database import consistent_read
from annotations.errors import Conflict
from annotations.jobs.models import OPEN_STATES, Job
from annotations.studies import selectors
from annotations.studies.imports import labels, steps, undo_steps
from annotations.studies.imports.purposes import purposes
from annotations.studies.imports.steps import Step, step
from annotations.studies.imports.undo_details import DetailsUndo
from annotations.studies.imports.undo_readings import ReadingsUndo
from annotations.studies.models import Assignment, Import, Stage, Study
from annotations.studies.removal import registry, removing
from annotations.studies.services.revisions import raise_revision

ROW_COUNTS = ("added", "corrected", "unchanged", "matched", "waiting")  # of a report


@dataclass(frozen=True)
class Undoing:
    """What an undo would do, or did. With any `conflicts`, it would be refused.

    Kept readings were answered here since, kept raters and images are needed by something else, and kept references
    and details were set again since. The last four count images.
    """

    readings_removed: int
    readings_restored: int
    readings_kept: int
    raters_removed: list[str]
    raters_kept: list[str]
    images_removed: int
    images_kept: int
    predictions_removed: list[str]
    references_restored: int
    references_kept: int
    details_restored: int
    details_kept: int
    conflicts: list[str] = field(default_factory=list)

    @property
    def digest(self) -> str:
        """For a confirmation to send back."""
        return hashlib.sha256(ascii(self).encode()).hexdigest()


def plan_undo(record: Import) -> Undoing:
    """Stores nothing and takes no lock. For an import that has been undone, what that did."""
    with consistent_read():
        record.refresh_from_db()
        record.study.refresh_from_db()
        return Undoing(**record.undo_report) if record.undone_at else _Undo(record).summary()


def undo_import(*, record: Import, actor: User | None, expected: str | None = None) -> Undoing:
    """Safe to repeat. `expected` is the digest of the summary that its author saw."""

    def prepare(study: Study) -> tuple[Undoing, list[Step]]:
        record.refresh_from_db()
        if record.undone_at:
            return Undoing(**record.undo_report), []
        record.study = study
        undo = _Undo(record)
        summary = undo.summary()
        if summary.conflicts:
            raise Conflict(summary.conflicts[0])
        if expected not in (None, summary.digest):
            raise Conflict(_("Undoing this import would no longer do what you saw, so nothing was changed."))
        return summary, list(undo.steps())

    is_large = steps.are_needed_for(sum(record.report.get(count, 0) for count in ROW_COUNTS))
    with steps.prepared(record.study_id, prepare, outside_lock=is_large) as (study, (summary, to_take)):
        if record.undone_at is None:
            _carry_out(study, record, summary, to_take, actor, at_once=not is_large)
    if is_large:
        steps.finish(study.pk)
        record.refresh_from_db()
        if record.undone_at is None:
            raise Conflict(_("Only part of this import could be undone. Try again. The server's log has the cause."))
    return summary


def take_back(record: Import) -> None:
    """An import that could be stored only in part. Call under the study's lock."""
    record.study = Study.objects.get(pk=record.study_id)
    undo = _Undo(record)
    _carry_out(record.study, record, replace(undo.summary(), conflicts=[]), list(undo.steps()), None, at_once=False)


def _carry_out(
    study: Study, record: Import, summary: Undoing, to_take: list[Step], actor: User | None, *, at_once: bool
) -> None:
    record.study = study
    record.undone_at, record.undone_by, record.undo_report = timezone.now(), actor, asdict(summary)
    record.mapping, record.chosen = {}, {}  # they were probably the mistake
    record.report["description"] = ""  # it may name images that are gone, which no withdrawal could find
    record.save()
    for each in purposes[record.purpose].made_by(record):
        each.delete()
    if not at_once:
        steps.commit(study, record, to_take)
    else:
        steps.take_now(study, record, to_take)
        if purposes[record.purpose].changes_results or summary.images_removed or summary.raters_removed:
            raise_revision(study)
    counts = {name: value for name, value in asdict(summary).items() if value and isinstance(value, int)}
    audit(actor, "import.undone", study.subject, record=record.pk, purpose=record.purpose, **counts)


class _Undo:
    def __init__(self, record: Import) -> None:
        self.record, self.study = record, record.study
        self.is_labels = record.purpose == labels.Labels.key
        self.readings = ReadingsUndo(record)
        self.references, self.details = DetailsUndo(record, "reference"), DetailsUndo(record, "metadata")
        self.sets = purposes[record.purpose].made_by(record)

        # What an earlier undo had to keep goes too, once nothing needs it.
        made = Q(source=record) | Q(source__undone_at__isnull=False)
        raters = list(self.study.members.filter(made, user=None).order_by("pk"))
        images = set(selectors.images_without_picture(self.study).filter(made).values_list("pk", flat=True))
        busy_raters, busy_images, self.unread = set[int](), set[int](), set[int]()
        if raters or images or self.readings.emptied:
            busy_raters, busy_images, self.unread = self._after_readings()
        busy_raters.update(selectors.open_invitations().filter(study=self.study).values_list("member", flat=True))
        busy_raters.update(pk for rule in registry.members_in_use for pk in rule(self.study))
        self.raters = [member for member in raters if member.pk not in busy_raters]
        images -= busy_images
        if images:
            images.difference_update(removing.obstacles(self.study, images))
            images.difference_update(*(purpose.images_in_use(self.study, record) for purpose in purposes.values()))
        self.images = sorted(images)

    def _after_readings(self) -> tuple[set[int], set[int], set[int]]:
        """The raters and the images that other assignments need, and the images that lose their last reading."""
        raters, images, read, losing = set(), set(), set(), set()
        seen = Assignment.objects.filter(member__study=self.study).exclude(stage=Stage.WAITING)
        for pk, member, image, stage in seen.values_list("pk", "member", "image", "stage").iterator(10_000):
            if pk in self.readings.emptied:
                losing.add(image)
                continue
            raters.add(member)
            images.add(image)
            if stage == Stage.DONE:
                read.add(image)
        return raters, images, losing - read

    def summary(self) -> Undoing:
        own_raters = self.study.members.filter(source=self.record).order_by("pk")
        own_images = self.study.images.filter(source=self.record).values_list("pk", flat=True)
        return Undoing(
            readings_removed=len(self.readings.emptied),
            readings_restored=len(self.readings.reverted),
            readings_kept=self.readings.kept,
            raters_removed=[member.name for member in self.raters],
            raters_kept=[member.name for member in own_raters if member not in self.raters],
            images_removed=len(self.images),
            images_kept=len(set(own_images).difference(self.images)),
            predictions_removed=sorted(map(str, self.sets)),
            references_restored=self.references.restored,
            references_kept=self.references.kept,
            details_restored=self.details.restored,
            details_kept=self.details.kept,
            conflicts=self._conflicts() if self.is_labels else [],
        )

    def _conflicts(self) -> list[str]:
        study = self.study
        if study.unblinded_at:
            return [_("The study is unblinded, so its readings are final. You can still exclude a rater or an image.")]
        found = [_("The study is closed. Reopen it to undo an import of labels.")] if study.closed_at else []
        later = study.imports.filter(pk__gt=self.record.pk, undone_at=None).only("study", "file_name", "rests_on")
        for other in later.order_by("-pk"):
            if self.record.pk in other.rests_on:
                cause = _("A later import, %s, repeats or corrects readings of this one. Undo that first.")
                found.append(cause % (f"{other.pk} ({other.file_name})" if other.file_name else other.pk))
        found += filter(None, (rule(study, self.unread) for rule in registry.readings_obstacles))
        # Releases, fits and experiments read the study as they start, and point to its images as they end.
        running = Job.objects.filter(subject=study.subject, key="", state__in=OPEN_STATES)
        if job := running.exclude(kind__startswith="study.").first():
            found.append(_("“%s” is still running and may use these readings. Wait, or cancel it.") % job.title)
        return found

    def steps(self) -> Iterator[Step]:
        yield from undo_steps.for_readings(sorted({*self.readings.emptied, *self.readings.reverted}))
        for each in (self.references, self.details):
            yield from undo_steps.for_details(each.kind, each.names)
        yield from undo_steps.for_raters([member.pk for member in self.raters])
        yield from undo_steps.for_images(self.study, self.images)
        if self.is_labels:
            yield from undo_steps.for_counters(self.study, leaving=self.images)
        if self.is_labels or self.raters:
            yield step(undo_steps.restore_design, self.record.mapping.get("located", []))
