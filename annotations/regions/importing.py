"""Import marks as readings, all or nothing. As with a table, it never changes a reading that was made here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from django.db import transaction
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.errors import Conflict
from annotations.studies import codewords, marks
from annotations.studies.erasure.names import withdrawn_mentions, withdrawn_names
from annotations.studies.imports import label_steps, labels, steps
from annotations.studies.imports.importing import shown_name
from annotations.studies.models import Assignment, Case, Import, Member, Reading, Stage, Study
from annotations.studies.selectors import known_images
from annotations.studies.services import studies
from annotations.studies.services.revisions import locked, raise_revision
from concordance.errors import InputError
from concordance.labels import UNANSWERED, is_anonymous
from concordance.protocol import Protocol, Question
from concordance.protocol.kinds.region import Region
from concordance.regions.files.found import FoundMarks
from concordance.regions.masks import Mask, Size
from concordance.report.language import in_every_language
from concordance.tables import image_key
from concordance.tables.image_names import match_images, shared_images
from concordance.text import listed
from concordance.vocabulary import plain_words

Unknown = Literal["refuse", "ignore", "add"]
MAX_RATER_NAME = 150


@dataclass(frozen=True)
class Row:
    """One rater on one image. `counts` is by question: its mark, or "" where the file says that it is absent."""

    image: str
    rater: str
    size: Size | None
    counts: marks.Counts
    implied_absent: frozenset[str]


def import_marks(
    *,
    study: Study,
    found: FoundMarks,
    actor: User | None,
    unknown: Unknown = "refuse",
    file_name: str = "",
    dry_run: bool = False,
    confirm: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """`unknown` says what to do with a feature that the study does not draw. Safe to repeat. Returns the counts."""
    protocol, keys = _questions_for(study.protocol, found.questions, unknown)
    rows = list(_rows(found, keys, _image_names(study, found), _rater_names(study, found)))
    with locked(study.pk) as fresh:
        if fresh.protocol != study.protocol:
            raise Conflict(_("The questions changed during the import. Try again."))
        if refusals := labels.refusals(fresh):
            raise Conflict(refusals[0])
        if (added := protocol.keys[len(fresh.protocol.keys) :]) and studies.has_readings(fresh):
            cause = _(
                "The study has readings, so it cannot gain these questions: %s. Leave them out, or use a new study."
            )
            raise Conflict(cause % listed(added))
        if protocol != fresh.protocol:
            studies.set_protocol(study=fresh, protocol=protocol, actor=actor)
        located = [
            each.key for each in protocol.drawn if each not in study.protocol.drawn and each.key in study.protocol.keys
        ]
        record = Import.objects.create(
            study=fresh, purpose=labels.Labels.key, author=actor, mapping={"located": located}
        )
        report = _Storing(Study.objects.get(pk=study.pk), record).store(rows)
        ignored = sorted(set(found.questions) - keys.keys())
        left_out = _(" These features were left out: %s.") % listed(ignored) if ignored else ""
        report["description"] = found.description + left_out
        name = shown_name(file_name)
        record.file_name, record.report = withdrawn_mentions(fresh, [name]).blanked([name, report])
        record.save()
        raise_revision(fresh)
        audit(actor, "labels.imported", fresh.subject, readings=len(rows), record=record.pk)
        confirm()
        if dry_run:
            transaction.set_rollback(True)
    study.refresh_from_db()
    return record.report | {"import_id": None if dry_run else record.pk}


def _questions_for(protocol: Protocol, features: list[str], unknown: Unknown) -> tuple[Protocol, dict[str, str]]:
    """The protocol that the import needs, and the key of each feature that it takes."""
    keys = {}
    for feature in features:
        named = [
            question.key
            for question in protocol.questions
            if plain_words(feature) in map(plain_words, (question.key, *in_every_language(question.written_title)))
        ]
        if feature in protocol.keys or len(named) == 1:
            keys[feature] = feature if feature in protocol.keys else named[0]
    if unknown == "add":
        added = tuple(Question(each, Region.name, criterion=True) for each in features if each not in keys)
        protocol = studies.with_located(replace(protocol, questions=protocol.questions + added), keys.values())
        keys |= {question.key: question.key for question in added}
    keys = {feature: key for feature, key in keys.items() if protocol.question(key).answers.are_drawn}
    if not keys and unknown == "ignore":
        raise InputError(_("The study draws none of the file's features, so nothing is left: %s.") % listed(features))
    if unknown != "ignore" and len(keys) < len(features):
        raise InputError(
            _("The study does not draw these features: %s. Send the file again, and add them or leave them out.")
            % listed(each for each in features if each not in keys)
        )
    if len(set(keys.values())) < len(keys):
        raise InputError(_("Two of the file's features have the name of one question: %s.") % listed(keys))
    return protocol, keys


def _image_names(study: Study, found: FoundMarks) -> dict[str, str]:
    known = known_images(study, strict=True)
    matches = match_images({image_key(name) for name in found.marks}, known)
    if not any(matches.values()) and any(match_images(set(found.raters), known).values()):
        raise InputError(_("The file's raters are named like images. Masks go in IMAGE/RATER/QUESTION.png."))
    if len(matches) < len(found.marks):
        raise InputError(_("Two of the file's images differ only in their extension."))
    if doubtful := [*(name for name, own in matches.items() if len(own) > 1), *shared_images(matches)]:
        raise InputError(
            _("It is not clear which image each of these is: %s. Use their full names.") % listed(doubtful)
        )
    return {name: next(iter(matches[image_key(name)]), image_key(name)) for name in found.marks}


def _rater_names(study: Study, found: FoundMarks) -> dict[str, str]:
    known = list(study.members.values_list("name", flat=True))
    spelled = {name.casefold(): name for name in known}
    names = {rater: rater if rater in known else spelled.get(rater.casefold(), rater) for rater in found.raters}
    if len({name.casefold() for name in names.values()}) < len(names):
        raise InputError(_("Two of the file's raters differ only in capitals: %s.") % listed(names))
    if odd := [name for name in names.values() if len(name) > MAX_RATER_NAME or is_anonymous(name)]:
        raise InputError(_("A rater cannot be called %s.") % listed(odd))
    merged = _merged_raters(study)
    names = {
        rater: merged[name] if name not in known and merged.get(name) in known else name
        for rater, name in names.items()
    }
    for image, own in found.marks.items():
        if len({names[rater] for rater in own}) < len(own):
            raise InputError(
                _("Two raters of %s have been merged into one. Keep only one's marks in the file.") % image
            )
    return names


def _merged_raters(study: Study) -> dict[str, str]:
    """Or the same file would bring a duplicate back, to agree with themself. A merge notes these on their imports."""
    earlier = study.imports.filter(purpose=labels.Labels.key, signature="", undone_at=None).order_by("pk")
    return {
        was: now for chosen in earlier.values_list("chosen", flat=True) for was, now in chosen.get("raters", {}).items()
    }


def _rows(
    found: FoundMarks, keys: dict[str, str], image_names: dict[str, str], raters: dict[str, str]
) -> Iterable[Row]:
    def counts(mask: Mask) -> str:
        return str(mask.to_rle()["counts"]) if mask.area else ""

    for image, by_rater in sorted(found.marks.items()):
        for rater, own in sorted(by_rater.items()):
            given = {keys[feature]: counts(mask) for feature, mask in own.items() if feature in keys}
            implied = frozenset(keys.values() if found.unlisted_is_absent else ()).difference(given)
            if given or implied:
                yield Row(image_names[image], raters[rater], found.sizes.get(image), given, implied)


class _Storing:
    def __init__(self, study: Study, record: Import) -> None:
        self.study, self.record, self.protocol = study, record, study.protocol
        self.counts = dict.fromkeys(("added", "corrected", "unchanged", "marks"), 0)
        self.rests_on: set[int] = set()

    def store(self, rows: list[Row]) -> dict[str, Any]:
        study = self.study
        withdrawn = withdrawn_names(study, {row.image for row in rows})
        kept = [row for row in rows if row.image not in withdrawn]
        new_raters = sorted({row.rater for row in kept}.difference(study.members.values_list("name", flat=True)))
        new_images = sorted({row.image for row in kept}.difference(study.images.values_list("name", flat=True)))
        Member.objects.bulk_create(
            Member(study=study, name=name, is_rater=True, source=self.record) for name in new_raters
        )
        steps.take_now(study, self.record, label_steps.for_new_images(study, new_images))
        members, cases = dict(study.members.values_list("name", "pk")), dict(study.images.values_list("name", "pk"))
        for name, size in {row.image: row.size for row in kept if row.size}.items():
            marks.require_frame({size}, marks.frame_of(Case.objects.get(pk=cases[name])), name)
        for row in kept:
            self._store(row, members[row.rater], cases[row.image])
        labels.recount(study)
        self.record.rests_on = sorted(self.rests_on)
        return {
            **self.counts,
            "withdrawn": len(rows) - len(kept),
            "new_images": len(new_images),
            "new_raters": new_raters,
        }

    def _store(self, row: Row, member: int, image: int) -> None:
        protocol = self.protocol
        slot = {"member_id": member, "image_id": image, "round_id": self.study.first_round_id}
        assignment, is_new = Assignment.objects.get_or_create(**slot, occasion=0, defaults={"stage": Stage.DONE})
        earlier = [] if is_new else list(assignment.readings.select_related("drawing"))
        current = next((reading for reading in earlier if reading.is_current), None)
        before = codewords.unpack(protocol, current.packed) if current else [UNANSWERED] * len(protocol.keys)
        drawn_before = marks.counts_of(protocol, current) if current else {}
        # The file is silent on these. That withdraws an earlier mark, but does not overrule an answer from a table.
        absent = {key for key in row.implied_absent if key in drawn_before or before[protocol.index(key)] == UNANSWERED}
        said = dict.fromkeys(absent, 0) | {key: int(bool(counts)) for key, counts in row.counts.items()}
        codes = [said.get(key, code) for key, code in zip(protocol.keys, before, strict=True)]
        drawn = marks.present_among(protocol, codes, drawn_before | row.counts)
        if current and current.source_id:
            self.rests_on.add(current.source_id)
        if current and (codes, drawn) == (before, drawn_before):
            self.counts["unchanged"] += 1
            return
        if current and not current.imported:
            names = {"rater": row.rater, "image": row.image}
            raise Conflict(_("%(rater)s read %(image)s here, with other marks. A file cannot change that.") % names)
        drawing = current.drawing if current and drawn == drawn_before else None
        if drawing is None and drawn and row.size:
            drawing = marks.store_drawing(image, row.size, drawn)
        if not is_new:
            assignment.readings.update(is_current=False, is_counted=False)
            Assignment.objects.filter(pk=assignment.pk).update(stage=Stage.DONE)
        Reading.objects.create(
            assignment=assignment,
            revision=len(earlier) + 1,
            **codewords.pack(
                protocol, codes, codewords.remarks_in(protocol, current.packed) if current else {}
            )._asdict(),
            drawing=drawing,
            comment=current.comment if current else "",
            imported=True,
            source=self.record,
        )
        self.counts["corrected" if current else "added"] += 1
        self.counts["marks"] += sum(map(bool, row.counts.values()))
