"""Make one rater of two that are the same person."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.database import batches
from annotations.errors import Conflict
from annotations.studies import codewords, marks
from annotations.studies.erasure.registry import discard_summaries
from annotations.studies.models import Assignment, Case, Member, Reading, Stage, Study
from annotations.studies.removal.removing import remove_member
from annotations.studies.services import counts, repeats
from annotations.studies.services.revisions import changing
from concordance.errors import InputError
from concordance.labels import UNANSWERED, is_anonymous
from concordance.protocol import Protocol
from concordance.tables.names import natural_key
from concordance.text import listed

BATCH = 500

Slot = tuple[int, int, int]  # image id, round id, occasion


@dataclass
class Merge:
    """What becomes of each of the duplicate's readings, by the slot that it has now."""

    moved: list[Slot] = field(default_factory=list)
    equal: list[Slot] = field(default_factory=list)
    combined: dict[Slot, codewords.Packed] = field(default_factory=dict)  # each answered what the other left blank
    differing: list[Slot] = field(default_factory=list)

    @property
    def agreeing(self) -> int:
        return len(self.equal) + len(self.combined)

    def differing_images(self) -> list[str]:
        ids = batches({image for image, *_ in self.differing}, BATCH)
        names = (Case.objects.filter(pk__in=batch).values_list("name", flat=True) for batch in ids)
        return sorted((name for batch in names for name in batch), key=natural_key)


def _standing(member: Member) -> dict[Slot, tuple[codewords.Packed, str, bool]]:
    """Answers, flag and whether imported: of the revision that counts, or else of the current one."""
    readings = Reading.objects.filter(assignment__member=member).exclude(is_current=False, is_counted=False)
    fields = (
        "assignment__image",
        "assignment__round",
        "assignment__occasion",
        "flag",
        "imported",
        *codewords.Packed._fields,
    )
    return {
        (image, round_id, occasion): (codewords.Packed(*packed), flag, imported)
        for image, round_id, occasion, flag, imported, *packed in readings.order_by("is_counted").values_list(*fields)
    }


def _marks(member: Member) -> dict[Slot, marks.Counts]:
    drawn = Reading.objects.filter(assignment__member=member, is_current=True).exclude(drawing=None)
    return {
        (each.assignment.image_id, each.assignment.round_id, each.assignment.occasion): marks.counts_of(
            member.study.protocol, each
        )
        for each in drawn.select_related("assignment", "drawing")
    }


def _together(protocol: Protocol, one: codewords.Packed, other: codewords.Packed) -> codewords.Packed | None:
    """Both readings' answers, or None if they answer some question differently."""
    if one == other:
        return one
    pairs = list(zip(codewords.unpack(protocol, one), codewords.unpack(protocol, other), strict=True))
    if any(a != b and UNANSWERED not in (a, b) for a, b in pairs):
        return None
    return codewords.filled_from(protocol, one, other)


def plan_merge(duplicate: Member, into: Member) -> Merge:
    """Changes nothing. Refuses two that cannot be merged."""
    _check_pair(duplicate, into)
    protocol, kept, merge = into.study.protocol, _standing(into), Merge()
    own_marks, their_marks = _marks(into), _marks(duplicate)
    for slot, (packed, _flag, _imported) in sorted(_standing(duplicate).items()):
        if slot not in kept:
            merge.moved.append(slot)
            continue
        own, flag, imported = kept[slot]
        both = None if flag else _together(protocol, own, packed)
        ours, theirs = own_marks.get(slot, {}), their_marks.get(slot, {})
        if ours | theirs != theirs | ours:
            both = None  # they drew one feature differently
        if both == own and theirs.keys() <= ours.keys():
            merge.equal.append(slot)
        elif both is not None and imported:  # a table never adds to what a rater answered here
            merge.combined[slot] = both
        else:
            merge.differing.append(slot)
    return merge


def _check_pair(duplicate: Member, into: Member) -> None:
    names = {"duplicate": duplicate.name, "into": into.name}
    if duplicate.pk == into.pk or duplicate.study_id != into.study_id:
        raise InputError(_("Choose two different members of this study."))
    if is_anonymous(duplicate.name) or is_anonymous(into.name):
        raise Conflict(_("Counted votes are not one person's readings, so they cannot be merged."))
    if duplicate.user_id and into.user_id:
        raise Conflict(_("%(duplicate)s and %(into)s both have logins, so they cannot be merged.") % names)
    if duplicate.user_id:
        raise Conflict(_("%(duplicate)s has a login, and so must stay. Merge %(into)s into them instead.") % names)
    if bool(duplicate.excluded_reason) != bool(into.excluded_reason):
        raise Conflict(
            _("Only one of %(duplicate)s and %(into)s is excluded. Exclude both, or include both, first.") % names
        )


def merge_raters(*, duplicate: Member, into: Member, actor: User | None, as_repeats: bool = False) -> Merge:
    """The duplicate's readings go to the other with all their revisions, and the duplicate is deleted.

    Where the two differ on an image the merge is refused, unless `as_repeats` makes the duplicate's a repeat reading.
    """
    detail = {"duplicate": duplicate.name, "member": into.name, "as_repeats": as_repeats}
    with changing(into.study, actor, "raters.merged", **detail) as study:
        fresh = Member.objects.in_bulk([duplicate.pk, into.pk])
        if duplicate.pk not in fresh or into.pk not in fresh:
            raise Conflict(_("One of these raters has already been merged or removed."))
        duplicate, into = fresh[duplicate.pk], fresh[into.pk]
        merge = plan_merge(duplicate, into)
        if merge.differing and not as_repeats:
            raise Conflict(
                _(
                    "%(duplicate)s and %(into)s answered differently on %(images)s. "
                    "Nothing was merged. You can choose to keep those as repeat readings."
                )
                % {"duplicate": duplicate.name, "into": into.name, "images": listed(merge.differing_images())}
            )
        _remember(study, duplicate, into)
        _move_readings(duplicate, into, merge)
        _hand_over(study, duplicate, into)
        remove_member(duplicate, into)
        counts.count_places(Case.objects.filter(pk__in=into.assignments.values("image")))
        counts.count_readings(study)
        if study.repeat_percent:
            repeats.plan_all(study)
        discard_summaries(study)
    return merge


def _remember(study: Study, duplicate: Member, into: Member) -> None:
    """The next table with the same columns would otherwise bring the duplicate back, and count one person twice."""
    standing = study.imports.filter(purpose="labels", undone_at=None)
    theirs = standing.filter(pk__in=Reading.objects.filter(assignment__member=duplicate).values("source"))
    for record in standing.filter(signature__in=theirs.values("signature")):
        matches = {duplicate.name: duplicate.name} | record.mapping.get("raters", {}) | record.chosen.get("raters", {})
        merged = {written: into.name for written, name in matches.items() if name == duplicate.name}
        record.chosen["raters"] = record.chosen.get("raters", {}) | merged
        record.save(update_fields=["chosen"])


def _assignments(member: Member) -> dict[Slot, Assignment]:
    return {(each.image_id, each.round_id, each.occasion): each for each in member.assignments.all()}


def _move_readings(duplicate: Member, into: Member, merge: Merge) -> None:
    theirs, own = _assignments(duplicate), _assignments(into)
    last_read: dict[tuple[int, int], int] = defaultdict(int)
    for (image, round_id, occasion), assignment in (*theirs.items(), *own.items()):
        if assignment.stage == Stage.DONE:
            last_read[image, round_id] = max(last_read[image, round_id], occasion)
    goes_to = {slot: slot for slot in (*merge.moved, *merge.equal, *merge.combined)}
    for image, round_id, occasion in merge.differing:
        last_read[image, round_id] += 1
        goes_to[image, round_id, occasion] = (image, round_id, last_read[image, round_id])

    handed_over, joining = [], {}
    for slot, target in goes_to.items():
        if target in own:  # which keeps its id, since a reading of it may be on its way
            joining[theirs[slot].pk] = own[target]
        else:
            theirs[slot].member, theirs[slot].occasion = into, target[-1]
            handed_over.append(theirs[slot])
    _save(Assignment, handed_over, "member", "occasion")
    combined = {theirs[slot].pk: packed for slot, packed in merge.combined.items()}
    for batch in batches(joining, BATCH):
        _join({pk: joining[pk] for pk in batch}, combined)


def _join(targets: dict[int, Assignment], combined: dict[int, codewords.Packed]) -> None:
    """Append each assignment's revisions to its target's. Behind a reading that stands, they have no effect."""
    target_ids = [target.pk for target in targets.values()]
    revisions: dict[int, list[Reading]] = defaultdict(list)
    for reading in Reading.objects.filter(assignment__in=[*targets, *target_ids]).order_by("revision"):
        revisions[reading.assignment_id].append(reading)
    moved, superseded, added = [], [], []
    for pk, target in targets.items():
        earlier, later = revisions[target.pk], revisions[pk]
        if pk in combined:
            superseded.append(target.pk)
            added.append(_combination(target, earlier + later, combined[pk]))
        counts_already = any(reading.is_counted for reading in earlier)
        for revision, reading in enumerate(later, start=len(earlier) + 1):
            reading.assignment, reading.revision = target, revision
            if earlier:
                reading.is_current, reading.stale = False, True
                reading.is_counted = reading.is_counted and not counts_already
            moved.append(reading)
    _save(Reading, moved, "assignment", "revision", "is_current", "is_counted", "stale")
    Reading.objects.filter(assignment__in=superseded).update(is_current=False, is_counted=False)
    Reading.objects.bulk_create(added)
    Assignment.objects.filter(pk__in=target_ids).update(stage=Stage.DONE)


def _combination(target: Assignment, revisions: list[Reading], packed: codewords.Packed) -> Reading:
    standing = [reading for reading in revisions if reading.is_current]
    comments = dict.fromkeys(reading.comment for reading in standing if reading.comment)
    return Reading(
        assignment=target,
        revision=len(revisions) + 1,
        imported=True,
        comment="\n".join(comments),
        drawing=marks.joint_drawing(target.member.study.protocol, standing),
        **packed._asdict(),
    )


def _save(model: type[Assignment | Reading], rows: list, *fields: str) -> None:
    """An upsert is one short statement, where bulk_update builds a CASE per cell."""
    model.objects.bulk_create(rows, update_conflicts=True, unique_fields=["id"], update_fields=fields, batch_size=BATCH)


def _hand_over(study: Study, duplicate: Member, into: Member) -> None:
    """A link that was sent to this person still makes them this rater, unless they have a login or another link."""
    unused = study.invitations.filter(used_at=None)
    if into.user_id is None and not unused.filter(member=into).exists():
        unused.filter(member=duplicate).update(member=into)
    Member.objects.filter(pk=into.pk).update(fields=duplicate.fields | into.fields)
    if into.years is None:
        Member.objects.filter(pk=into.pk).update(years=duplicate.years)
