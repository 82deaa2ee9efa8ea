"""Add, change and remove a study's rounds."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.database import insert_rows
from annotations.errors import Conflict
from annotations.studies import fields as study_fields
from annotations.studies.erasure.registry import discard_summaries
from annotations.studies.models import Advice, Assignment, Import, PictureKind, Round, Stage, Study, Timing
from annotations.studies.rounds import covered_by, round_numbered, rounds_of
from annotations.studies.services import assignments
from annotations.studies.services.revisions import changing
from annotations.studies.services.studies import check_rounds_fit
from concordance.errors import InputError
from concordance.tables.rounds import MOST_ARMS
from concordance.text import folded

LONGEST_WASHOUT_DAYS = 365
SHOWN = "round.shown"

AdviceByCase = Mapping[int, Mapping[str, Any]]
Adviser = Callable[[Study], AdviceByCase]  # called under the study's lock


@contextmanager
def _changing_rounds(study: Study, actor: User | None, action: str, **detail: Any) -> Iterator[Study]:
    with changing(study, actor, action, **detail) as fresh:
        yield fresh
        note_change(fresh)


def note_change(study: Study) -> None:
    study.rounds_version += 1
    study.save(update_fields=["rounds_version", "truth_round"])


def add_round(*, study: Study, actor: User | None, draft: Round, adviser: Adviser | None = None) -> Round:
    """Raters are given it from now on. `adviser` says what it shows beside each case, if the `draft` has advice."""
    with _changing_rounds(
        study, actor, "round.added", name=draft.name, timing=draft.timing, advice=draft.advice
    ) as fresh:
        earlier = rounds_of(fresh)
        draft.study, draft.number = fresh, len(earlier) + 1
        _check_timing(fresh, draft)
        _check_name(draft, earlier)
        _check_shown(fresh, draft)
        check_rounds_fit(fresh, [*earlier, draft])
        draft.save()
        if adviser:
            rows = ((image_id, json.dumps(shown)) for image_id, shown in adviser(fresh).items())
            insert_rows(Advice, ("image_id", "shown"), rows, {"round": draft})
        if draft.counterbalanced:
            fresh.members.update(starts_later=None)
            begun = Assignment.objects.filter(member__study=fresh, image__is_training=False).values("member")
            fresh.members.filter(pk__in=begun).update(starts_later=False)
    return draft


def _check_timing(study: Study, draft: Round) -> None:
    if draft.number > MOST_ARMS:
        raise InputError(_("A study has at most %d rounds.") % MOST_ARMS)
    if study.unblinded_at or study.closed_at:
        raise Conflict(_("The study is closed or unblinded, so no reading of a new round would count."))
    if draft.timing not in Timing.values:
        raise InputError(_("Say when the round is read."))
    if draft.timing != Timing.WASHOUT:
        draft.washout_days = 0
    elif not 0 < draft.washout_days <= LONGEST_WASHOUT_DAYS:
        raise InputError(_("A washout lasts more than 0 and at most %d days.") % LONGEST_WASHOUT_DAYS)
    if draft.counterbalanced and (draft.timing != Timing.WASHOUT or draft.number != 2):
        raise InputError(_("Only a second round that follows a washout can be counterbalanced."))
    read = Assignment.objects.filter(member__study=study, stage=Stage.DONE, image__is_training=False)
    if draft.counterbalanced and read.exists():
        raise Conflict(_("Raters have begun the first round, so the order can no longer be counterbalanced."))
    if draft.timing == Timing.AT_ONCE and rounds_of(study)[-1].counterbalanced:
        raise InputError(_("A round cannot follow a counterbalanced one at once."))


def _check_name(own: Round, rounds: Sequence[Round]) -> None:
    own.name = " ".join(own.name.split())
    is_a_number = folded(own.name).removeprefix("round").strip().isdigit()
    if is_a_number and folded(own.name).removeprefix("round").strip() == str(own.number):
        own.name = ""
    elif is_a_number or not own.name.isprintable() or len(own.name) > 60:
        raise InputError(_("A round's name is one line of at most 60 characters, and not another round's number."))
    if any(own.name and folded(own.name) == folded(other.name) for other in rounds if other.number != own.number):
        raise InputError(_("There is already a round called %s.") % own.name)


def _check_shown(study: Study, own: Round, known: Sequence[str] = ()) -> None:
    """A field that is `known` may stay, though no case has it any more."""
    own.pictures = (
        []
        if set(own.pictures) >= set(PictureKind.values)
        else [kind for kind in PictureKind.values if kind in own.pictures]
    )
    own.fields = list(dict.fromkeys(own.fields))
    if unknown := set(own.fields).difference(study_fields.case_fields(study), known):
        raise InputError(_("No case has a field called %s.") % min(unknown))


def change_round(*, study: Study, number: int, actor: User | None, **changes: Any) -> None:
    """Its `name`, `pictures` or `fields`. The report tells of any change to what raters saw once reading had begun."""
    with _changing_rounds(study, actor, "round.changed", round=number) as fresh:
        own = Round.objects.get(pk=round_numbered(fresh, number).pk)
        before = {"pictures": own.pictures, "fields": own.fields}
        for name, value in changes.items():
            setattr(own, name, value)
        _check_name(own, rounds_of(fresh))
        _check_shown(fresh, own, before["fields"])
        check_rounds_fit(fresh, [own])
        own.save(update_fields=["name", "pictures", "fields"])
        if own.pictures != before["pictures"]:
            _take_back_uncovered(fresh, own)
        read = Assignment.objects.filter(member__study=fresh, round=own.pk, readings__imported=False)
        if before != {name: getattr(own, name) for name in before} and read.exists():
            audit(
                actor,
                SHOWN,
                fresh.subject,
                round=number,
                before=before,
                after={name: getattr(own, name) for name in before},
            )


def _take_back_uncovered(study: Study, own: Round) -> None:
    if own.pictures:
        reserved = Assignment.objects.filter(member__study=study, round=own.pk, occasion=0, stage=Stage.RESERVED)
        assignments.release(reserved.exclude(covered_by(own, "image")).filter(image__is_training=False))


def why_round_stays(study: Study, own: Round) -> str | None:
    if own.number == 1 or own.number < len(rounds_of(study)):
        return _("Only the last round can be removed, and never the first.")
    if Assignment.objects.filter(member__study=study, round=own.pk).exists():
        return _("Raters have been given cases in this round, so it cannot be removed.")
    return None


def remove_round(*, study: Study, number: int, actor: User | None) -> None:
    with _changing_rounds(study, actor, "round.removed", round=number) as fresh:
        own = round_numbered(fresh, number)
        if reason := why_round_stays(fresh, own):
            raise Conflict(reason)
        _delete(fresh, own)


def _delete(study: Study, own: Round) -> None:
    if study.truth_round_id == own.pk:
        study.truth_round = None
        discard_summaries(study)
    own.delete()


def set_truth_round(*, study: Study, number: int, actor: User | None) -> None:
    with _changing_rounds(study, actor, "round.truth", round=number) as fresh:
        chosen = round_numbered(fresh, number)
        if chosen.pk != (fresh.truth_round_id or fresh.first_round_id):
            discard_summaries(fresh)  # or the last round's results would be shown under this one's name
        fresh.truth_round = chosen


def add_imported_rounds(study: Study, names: Sequence[str], record: Import) -> None:
    """A table's rounds, for a study that has one. That takes the first name. Call under the study's lock."""
    rounds = [Round.objects.get(pk=study.first_round_id)]
    rounds += [
        Round(study=study, number=number, timing=Timing.IMPORTED, source=record) for number in range(2, len(names) + 1)
    ]
    for own, name in zip(rounds, names, strict=True):
        own.name = own.name or name
        _check_name(own, rounds)
        own.save()
    note_change(study)


def remove_imported_rounds(study: Study, record: Import) -> None:
    """Those that an import made and that are empty again. Call under the study's lock."""
    while (last := rounds_of(study)[-1]).source_id == record.pk and not why_round_stays(study, last):
        _delete(study, last)
        note_change(study)
