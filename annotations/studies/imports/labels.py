"""Import a table of existing labels. It may add to or correct imported readings, but never one that was made here."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from numpy.typing import NDArray

from annotations.accounts.services import audit
from annotations.studies import codewords
from annotations.studies.codewords import Packed
from annotations.studies.erasure.names import withdrawn_names
from annotations.studies.imports import label_steps
from annotations.studies.imports.details import DetailRows, level_text
from annotations.studies.imports.label_steps import Row, Slot
from annotations.studies.imports.plans import MOST_EXAMPLES, Change, Names, Plan, ReadingsPlan
from annotations.studies.imports.purposes import Options, Purpose
from annotations.studies.imports.steps import Step
from annotations.studies.models import Case, Import, Reading, Study
from annotations.studies.rounds import rounds_of
from annotations.studies.selectors import known_images
from annotations.studies.services import counts, details, repeats, rounds
from concordance.labels import CANNOT_ASSESS, UNANSWERED, is_anonymous
from concordance.protocol import Question
from concordance.protocol.conditions import says_something
from concordance.tables import LabelTable, propose_labels
from concordance.tables.mapping import TableMapping
from concordance.tables.preview import Proposal
from concordance.text import folded, listed

MOST_CONFLICTS = 10


class Correction(NamedTuple):
    assignment: int
    before: Row
    after: Row
    replaces: bool  # or else it only fills blanks


class Labels(Purpose):
    key = "labels"
    title = gettext_lazy("Raters’ labels")

    @classmethod
    def propose(cls, study: Study, data: bytes, mapping: TableMapping, options: Options) -> Proposal[LabelTable]:
        return propose_labels(
            data,
            protocol=study.protocol,
            mapping=mapping,
            known_images=known_images(study),
            known_raters=list(study.members.order_by("pk").values_list("name", flat=True)),
            question=options.question,
            repeats=options.repeats,
            known_rounds=[each.key for each in rounds_of(study)],
        )

    def __init__(self, study: Study, table: LabelTable, options: Options) -> None:
        tables = (table, *table.other_rounds)
        self.images: tuple[str, ...] = _all_names(each.labels.images for each in tables)
        self._raters, self.description = _all_names(each.labels.raters for each in tables), table.description
        details.check_lengths(self.images)
        details.check_lengths(self._raters, limit=150)
        self._protocol, self._doubt = study.protocol, _doubt_about(table)
        self._details = DetailRows.of_metadata(table.details)
        self._results = DetailRows.of_results(table.truth)
        self._known_rounds, names = [each.key for each in rounds_of(study)], [each.round_name for each in tables]
        self._first_name = table.round_name if len(self._known_rounds) == 1 else ""
        self._new_rounds = names if len(self._known_rounds) == 1 < len(names) else []
        self._rows: dict[Slot, Row] = {}
        for place, each in enumerate(tables):
            is_known = len(self._known_rounds) > 1 and each.round_name
            self._rows |= self._rows_of(each, self._known_rounds.index(each.round_name) if is_known else place)

    def _rows_of(self, table: LabelTable, round_place: int) -> dict[Slot, Row]:
        labels, pack = table.labels, cache(partial(codewords.pack, self._protocol))
        answers = labels.answers.tolist()
        if table.remarks:
            packs = list(map(partial(codewords.pack, self._protocol), answers, table.remarks))
        else:
            packs = [pack(tuple(codes)) for codes in answers]
        raters, images = (
            _moved(labels.raters, self._raters)[labels.rater],
            _moved(labels.images, self.images)[labels.image],
        )
        occasions = labels.occasion + (table.first_occasion or 1) - 1  # a later session may come in its own table
        slots = zip(raters.tolist(), images.tolist(), occasions.tolist(), repeat(round_place))
        return dict(zip(slots, zip(packs, table.comments or [""] * len(packs), strict=True), strict=True))

    def _round_conflicts(self, study: Study) -> list[str]:
        """A later round must never pass for the first."""
        if [each.key for each in rounds_of(study)] != self._known_rounds:
            return [_("The study's rounds changed while the table was read. Import it again.")]
        own, name = rounds_of(study)[0].name, folded(self._first_name)
        numbers = re.findall(r"[0-9]+", name)
        is_first = name in ("", folded(own)) or numbers == ["1"] or (bool(self._new_rounds) and not numbers and not own)
        cause = _(
            "The study has one round, and “%s” may not be it. Add the rounds under Design, then import the table."
        )
        return [] if is_first else [cause % self._first_name]

    def compare(self, study: Study) -> Plan:
        plan = Plan(conflicts=refusals(study) + self._round_conflicts(study))
        member_ids = dict(study.members.values_list("name", "pk"))
        image_ids = dict(study.images.values_list("name", "pk"))
        self._details.find(study)
        withdrawn = withdrawn_names(study, self.images) | self._details.withdrawn()
        self._results.find(study, barred=withdrawn)
        self._new_raters = [name for name in self._raters if name not in member_ids]
        self._new_images = [name for name in self.images if name not in image_ids and name not in withdrawn]
        self._added = dict(self._rows)
        if withdrawn:
            self._added = {slot: row for slot, row in self._rows.items() if self.images[slot[1]] not in withdrawn}
        self._withdrawn = len(self._rows) - len(self._added)
        self._meet_stored(study, _places(self._raters, member_ids), _places(self.images, image_ids), plan.conflicts)

        counted = self.report()
        plan.readings = ReadingsPlan(counted["added"], counted["corrected"], counted["unchanged"], self._examples())
        plan.readings.completed = sum(not each.replaces for each in self._corrections.values())
        plan.conflicts += self._leftover_votes(study, _places(self.images, image_ids))
        plan.new_raters, plan.new_images, plan.withdrawn = self._new_raters, Names.of(self._new_images), self._withdrawn
        coming = set(self._new_images)
        if self._details.rows:
            plan.details = self._details.compare(study, plan.conflicts, coming)
        if self._results.rows:
            plan.references = self._results.compare(study, plan.conflicts, coming)
        return plan

    def _meet_stored(self, study: Study, raters: dict[int, int], images: dict[int, int], conflicts: list[str]) -> None:
        """Takes the rows that already have a reading out of those to add, and notes those that differ."""
        self._corrections: dict[Slot, Correction] = {}
        self._rests_on: set[int] = set()
        current = Reading.objects.filter(assignment__member__study=study, is_current=True)
        round_places = {each.pk: place for place, each in enumerate(rounds_of(study))}
        slot_fields = ("assignment__member", "assignment__image", "assignment__occasion", "assignment__round")
        stored = current.values_list(*slot_fields, "assignment", "imported", "source", "comment", *Packed._fields)
        combine = cache(self._combined)
        for member, image, occasion, round_id, assignment, imported, source, old_comment, *old in stored.iterator(
            10_000
        ):
            slot = (raters.get(member, -1), images.get(image, -1), occasion, round_places[round_id])
            if slot not in self._added:
                continue
            (packed, comment), old_packed = self._added.pop(slot), Packed(*old)
            if source:
                self._rests_on.add(source)
            elif imported:  # it combines the readings of two raters who were merged
                revisions = Reading.objects.filter(assignment=assignment).exclude(source=None)
                self._rests_on.update(revisions.values_list("source", flat=True))
            merged, contradicts, unasked = combine(old_packed, packed)
            if merged == old_packed and not unasked and (not imported or comment in ("", old_comment)):
                continue
            names = {"rater": self._raters[slot[0]], "image": self.images[slot[1]]}
            if unasked:
                cause = _("%(rater)s's stored answers on %(image)s do not call for %(question)s.")
                conflict = cause % {**names, "question": unasked}
            elif self._doubt and contradicts:
                conflict = _("This table would change answers that are already stored. %s") % self._doubt
            elif not imported:
                conflict = (
                    _("%(rater)s read %(image)s here and answered differently. A table cannot change that.") % names
                )
            else:
                after = (merged, comment or old_comment)
                replaces = contradicts or old_comment not in ("", after[1])
                self._corrections[slot] = Correction(assignment, (old_packed, old_comment), after, replaces)
                continue
            if len(conflicts) < MOST_CONFLICTS and conflict not in conflicts:
                conflicts.append(conflict)
        self._corrections = dict(sorted(self._corrections.items()))

    def _leftover_votes(self, study: Study, images: dict[int, int]) -> list[str]:
        """A count is stored as that many readings, so a lower count cannot replace a higher one."""
        if not any(map(is_anonymous, self._raters)):
            return []
        answered = cache(self._answered)
        votes = Counter((slot[1], at) for slot, (packed, _comment) in self._rows.items() for at in answered(packed))
        voters = [pk for pk, name in study.members.values_list("pk", "name") if is_anonymous(name)]
        stored = Reading.objects.filter(assignment__member__in=voters, is_current=True)
        earlier = Counter(
            (images.get(image, -1), at)
            for image, *packed in stored.values_list("assignment__image", *Packed._fields).iterator(10_000)
            for at in answered(Packed(*packed))
        )
        fewer = sorted({image for (image, at), count in votes.items() if count < earlier[image, at]})
        cause = _("An earlier table counted more votes on %s. Undo that import first, or its votes would stay.")
        return [cause % listed(self.images[image] for image in fewer)] if fewer else []

    def _answered(self, packed: Packed) -> list[int]:
        return [at for at, code in enumerate(codewords.unpack(self._protocol, packed)) if code != UNANSWERED]

    def _combined(self, old: Packed, new: Packed) -> tuple[Packed, bool, str]:
        """A blank cell leaves the stored answer. Also whether any is replaced, and which new ones do not arise."""
        pairs = list(zip(codewords.unpack(self._protocol, old), codewords.unpack(self._protocol, new), strict=True))
        said, now_said = (codewords.remarks_in(self._protocol, packed) for packed in (old, new))
        rewords = any(now_said.get(key, remark) != remark for key, remark in said.items())
        replaces = any(now != before and UNANSWERED not in (now, before) for before, now in pairs)
        merged = codewords.filled_from(self._protocol, new, old)
        given, kept = (np.array(codewords.unpack(self._protocol, packed)) for packed in (new, merged))
        unasked = says_something(self._protocol, given) & (kept == UNANSWERED)
        return merged, replaces or rewords, listed(compress(self._protocol.keys, unasked))

    def _examples(self) -> list[Change]:
        found = []
        for (rater, image, *_when), (_assignment, before, after, replaces) in self._corrections.items():
            if not replaces:
                continue
            change = partial(Change, self.images[image], rater=self._raters[rater])
            codes = (codewords.unpack(self._protocol, packed) for packed, _comment in (before, after))
            for question, old, new in zip(self._protocol.questions, *codes, strict=True):
                if old not in (new, UNANSWERED):
                    found.append(change(question.title, _answer_text(question, old), _answer_text(question, new)))
            said, now_said = (codewords.remarks_in(self._protocol, packed) for packed, _comment in (before, after))
            for key in (key for key in said if said[key] != now_said[key]):
                found.append(change(self._protocol.remarks[key].title, str(said[key]), str(now_said[key])))
            if before[1] not in (after[1], ""):
                found.append(change(_("Comment"), before[1], after[1]))
            if len(found) >= MOST_EXAMPLES:
                break
        return found[:MOST_EXAMPLES]

    def changes(self) -> object:
        added = [(*slot, *packed, comment) for slot, (packed, comment) in self._added.items()]
        created = (self._new_raters, self._new_images, self._new_rounds)
        of_images = (self._details.changes(), self._results.changes())
        return self._raters, self.images, created, added, self._corrections, of_images

    def report(self) -> dict[str, Any]:
        added, corrected = len(self._added), len(self._corrections)
        return {
            "added": added,
            "corrected": corrected,
            "unchanged": len(self._rows) - added - corrected - self._withdrawn,
            "withdrawn": self._withdrawn,
            "new_images": len(self._new_images),
            "new_raters": self._new_raters,
            "references": sum(bool(self._results.rows[place.name]) for place in self._results.places),
        }

    @property
    def rows(self) -> int:
        return len(self._rows)

    def store(self, study: Study, record: Import) -> None:
        if self._new_rounds:
            rounds.add_imported_rounds(study, self._new_rounds, record)
        record.rests_on = sorted(self._rests_on)
        audit(record.author, "labels.imported", study.subject, readings=len(self._rows), record=record.pk)
        if self._results.places:
            audit(record.author, "reference.set", study.subject, rows=len(self._results.places), record=record.pk)

    def steps(self, study: Study) -> Iterator[Step]:
        yield from label_steps.for_new_raters(self._new_raters)
        yield from label_steps.for_new_images(study, self._new_images)
        yield from label_steps.for_corrections({each.assignment: each.after for each in self._corrections.values()})
        yield from label_steps.for_additions(self._added, self._raters, self.images)
        yield from self._details.steps()
        yield from self._results.steps()


def refusals(study: Study) -> list[str]:
    if study.closed_at:
        return [_("The study is closed. Reopen it to import labels.")]
    if study.unblinded_at:
        return [_("The study is unblinded, so its statistics take no more readings.")]
    return []


def recount(study: Study) -> None:
    """After readings have come or gone in bulk."""
    counts.count_places(Case.objects.filter(study=study))
    counts.count_readings(study)
    if study.repeat_percent:
        repeats.plan_all(study)


def _all_names(by_round: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(by_round)))


def _moved(names: tuple[str, ...], among: tuple[str, ...]) -> NDArray[np.intp]:
    place = {name: at for at, name in enumerate(among)}
    return np.array([place[name] for name in names], dtype=np.intp)


def _places(names: tuple[str, ...], ids: dict[str, int]) -> dict[int, int]:
    """Where each stored row stands among the table's names, by its id."""
    return {ids[name]: place for place, name in enumerate(names) if name in ids}


def _answer_text(question: Question, code: int) -> str:
    if code < 0:
        return _("Cannot assess") if code == CANNOT_ASSESS else ""
    return level_text(question, question.answers.text(code))


def _doubt_about(table: LabelTable) -> str:
    """Why a row that differs from a stored reading may be another reading, not a correction."""
    if not table.images_named:
        return _("The table does not name its images. Add a column called image.")
    if table.first_occasion is None:
        return _("Its occasions cannot be matched with those stored. Number them 1, 2 and so on.")
    return ""
