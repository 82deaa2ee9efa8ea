"""Take an import's readings out again. A reading that a rater made here is never lost."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q

from annotations.database import batches, delete_rows
from annotations.studies import codewords, marks
from annotations.studies.models import Assignment, Import, Reading, Stage
from annotations.studies.services.repeats import other_occasion

BATCH = 2000


class Revision(NamedTuple):
    pk: int
    revision: int
    source: int | None
    imported: bool
    stale: bool
    is_current: bool


class ReadingsUndo:
    """By assignment: `emptied` lose every revision, `reverted` go back to another, `kept` were read here since."""

    def __init__(self, record: Import, among: list[int] | None = None) -> None:
        self._record = record
        within = Q(assignment__member__study=record.study_id) if among is None else Q(assignment__in=among)
        self._own = Reading.objects.filter(within, source=record)
        others = Reading.objects.filter(assignment=OuterRef("assignment")).exclude(source=record)
        rows = list(self._own.values_list("assignment", Exists(others)))
        self.emptied = {assignment for assignment, is_shared in rows if not is_shared}
        self.kept = 0
        self.reverted: dict[int, tuple[list[Revision], list[Revision]]] = {}  # the revisions that go, and that stay
        for assignment, revisions in _revisions_of({pk for pk, is_shared in rows if is_shared}).items():
            self._judge(assignment, revisions)

    def _judge(self, assignment: int, revisions: list[Revision]) -> None:
        first = next(each.revision for each in revisions if each.source == self._record.pk)
        if any(each.revision > first and not each.imported and not each.stale for each in revisions):
            self.kept += 1
            return
        # An imported revision without a source combines earlier ones, of two raters who were merged.
        since = (each for each in revisions if each.revision >= first and each.imported)
        going = [each for each in since if each.source in (self._record.pk, None)]
        if staying := [each for each in revisions if each not in going]:
            self.reverted[assignment] = going, staying
        else:
            self.emptied.add(assignment)

    def apply(self) -> None:
        """Call under the study's lock."""
        for batch in batches(self.reverted, BATCH):
            self._revert(batch)
        for batch in batches(sorted(self.emptied), BATCH):
            delete_rows(Reading.objects.filter(assignment__in=batch))
            assignments = Assignment.objects.filter(pk__in=batch)
            images = set(assignments.values_list("image", flat=True))
            # Its rater had been handed the image before the import, and their own reading may be on its way.
            handed_out = {"occasion": 0, "member__user__isnull": False, "stage_at__lt": self._record.created_at}
            assignments.filter(**handed_out).update(stage=Stage.LAPSED)
            delete_rows(assignments.filter(stage=Stage.DONE))
            first = other_occasion(0).filter(stage=Stage.DONE)
            delete_rows(Assignment.objects.filter(~Exists(first), image__in=images, stage=Stage.WAITING))

    def _revert(self, assignments: list[int]) -> None:
        plans = {pk: self.reverted[pk] for pk in assignments}
        delete_rows(Reading.objects.filter(pk__in=[each.pk for going, _ in plans.values() for each in going]))
        returning = {
            pk: _standing(staying) for pk, (going, staying) in plans.items() if any(r.is_current for r in going)
        }
        again = Reading.objects.filter(pk__in=[each.pk for each in returning.values()])
        Reading.objects.filter(assignment__in=returning, is_counted=True).update(is_counted=False)
        again.update(is_current=True, is_counted=True, stale=False)
        untimed = again.filter(imported=False, seconds=None)  # it arrived as if it corrected the table's
        untimed.update(seconds=F("correction_seconds"), correction_seconds=None)
        for pk, (going, staying) in plans.items():
            for number, each in enumerate(staying, start=1):
                if each.revision != number:
                    Reading.objects.filter(pk=each.pk).update(revision=number)
            if pk in returning and returning[pk].imported and any(each.source is None for each in going):
                last = next(each for each in reversed(staying) if each.imported)
                if last != returning[pk]:
                    self._combine_again(returning[pk], last, len(staying) + 1)

    def _combine_again(self, standing: Revision, merged: Revision, revision: int) -> None:
        """What a merged rater's reading added to the other's still holds."""
        protocol = self._record.study.protocol
        own, other = (Reading.objects.get(pk=each.pk) for each in (standing, merged))
        packed = codewords.filled_from(protocol, own.packed, other.packed)
        if packed != own.packed or marks.counts_of(protocol, other).keys() - marks.counts_of(protocol, own).keys():
            Reading.objects.filter(pk=own.pk).update(is_current=False, is_counted=False)
            Reading.objects.create(
                assignment_id=own.assignment_id,
                revision=revision,
                imported=True,
                comment=own.comment,
                drawing=marks.joint_drawing(protocol, [other, own]),
                **packed._asdict(),
            )


def _standing(revisions: list[Revision]) -> Revision:
    """The latest that took effect. Or else one that stood behind it: the rater's own, before a merged rater's."""
    return max(revisions, key=lambda each: (not each.stale, each.stale and not each.imported, each.revision))


def _revisions_of(assignments: Iterable[int]) -> dict[int, list[Revision]]:
    found = defaultdict(list)
    for batch in batches(sorted(assignments), BATCH):
        rows = Reading.objects.filter(assignment__in=batch).order_by("revision")
        for assignment, *row in rows.values_list("assignment", *Revision._fields):
            found[assignment].append(Revision(*row))
    return found
