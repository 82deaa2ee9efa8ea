"""Create a study, set its design, and move it between open, closed and unblinded."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.serializers.json import DjangoJSONEncoder
from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.errors import Conflict
from annotations.studies import marks
from annotations.studies.erasure import names
from annotations.studies.models import EVERYONE, AdviceKind, Assignment, Case, Member, Mode, Round, Stage, Study
from annotations.studies.models.cases import MAX_NAME_LENGTH
from annotations.studies.models.study import Method
from annotations.studies.rounds import rounds_of
from annotations.studies.services import assignments, readings, repeats
from annotations.studies.services.renaming import Renaming, matching_keys
from annotations.studies.services.revisions import changing, locked, raise_revision
from concordance.errors import InputError
from concordance.learning.backbone import extra_is_installed
from concordance.protocol import Protocol
from concordance.protocol.conditions import check_conditions
from concordance.protocol.kinds.binary import Binary
from concordance.protocol.kinds.region import Region
from concordance.protocol.wording import amendments, reworded, shared_titles, wording_of
from concordance.tables import is_reserved

ALLOCATION = ("mode", "readings_per_image", "everyone_percent")
SETTINGS = (
    "title",
    "instructions",
    "method",
    "anchor",
    *ALLOCATION,
    "balanced",
    "reservation_minutes",
    "certainty_percent",
    "steering_question",
    "repeat_percent",
    "repeat_gap_days",
    "viewer_tools",
    "deadline",
)
RESERVED_SLUGS = {"new"}
AMENDED = "study.amended"


def create_study(*, slug: str, title: str, protocol: Protocol, actor: User, **settings: Any) -> Study:
    """The creator becomes its manager. A blank `slug` is made from the title. `settings` are any of `SETTINGS`."""
    if not actor.may_create_studies:
        raise PermissionDenied(_("Ask an admin for the right to create studies."))
    slug = slug or _free_slug(title)
    if slug in RESERVED_SLUGS:
        raise InputError(_("The short name %s is reserved. Choose another.") % slug)
    study = Study(slug=slug, title=title, protocol_json=_protocol_json(protocol), **settings)
    _validate(study)
    _require_extra_for(study.method)
    try:
        with transaction.atomic():
            study.first_round_id = 0  # the study and its round each need the id of the other
            study.save()
            study.first_round = study.rounds.create(number=1)
            study.save(update_fields=["first_round"])
            names.inherit(study)
            Member.objects.create(study=study, user=actor, name=actor.username, is_manager=True, years=actor.years)
            raise_revision(study)
            audit(actor, "study.created", study.subject)
    except IntegrityError:
        raise Conflict(_("There is already a study with the short name %s.") % slug) from None
    return study


def _free_slug(title: str) -> str:
    stem = slugify(title)[:50].strip("-") or "study"
    taken = {*RESERVED_SLUGS, *Study.objects.filter(slug__startswith=stem).values_list("slug", flat=True)}
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in slugs if slug not in taken)


def check_rounds_fit(study: Study, rounds: Collection[Round]) -> None:
    """Refuses settings under which these rounds would give wrong results."""
    later = [each for each in rounds if each.number > 1 and each.is_read_here]
    if later and study.repeat_percent:
        raise Conflict(
            _(
                "A case that comes back in another round cannot also be a blind repeat. Set “images read twice” to 0; "
                "repeats that were made are kept."
            )
        )
    if study.mode == Mode.ADAPTIVE and any(each.advice != AdviceKind.VOTES for each in later):
        raise Conflict(_("Adaptive reading gives raters the hard cases, so it goes only with Delphi rounds."))
    if study.protocol.drawn and any(each.pictures for each in rounds):
        raise Conflict(_("Regions are drawn on a case's first picture, so every round must show all kinds of picture."))


def _validate(study: Study) -> None:
    check_rounds_fit(study, rounds_of(study))
    if study.mode == Mode.ADAPTIVE and not study.protocol.categorical:
        raise InputError(_("Adaptive reading needs a question that has a choice of answers. Choose a fixed number."))
    if study.steering_question and not study.protocol.question(study.steering_question).answers.are_categories:
        raise InputError(
            _("%s cannot steer reading, since its consensus has no probability.") % study.steering_question
        )
    try:
        study.clean_fields(exclude=["closed_at", "unblinded_at", "first_round", "truth_round"])
    except ValidationError as error:
        raise InputError(" ".join(f"{name}: {texts[0]}" for name, texts in error.message_dict.items())) from error


def _require_extra_for(method: str) -> None:
    if method == Method.IMAGE_AIDED and not extra_is_installed():
        raise Conflict(_("Image-aided needs the ai extra, which is not installed. Ask whoever runs the server."))


def _protocol_json(protocol: Protocol) -> str:
    keys = protocol.every_key
    if len({key.casefold() for key in keys}) < len(keys):
        raise InputError(_("Two questions have keys that differ only in upper and lower case."))
    for key in keys:
        if is_reserved(key):
            raise InputError(_("Tables use a column named %s, so a question needs another key.") % key)
        if len(key) > MAX_NAME_LENGTH or not key.isprintable():
            raise InputError(_("A question's key is one line of at most %d characters.") % MAX_NAME_LENGTH)
    check_conditions(protocol)
    for question in protocol.questions:
        if question.answers.are_categories and len(question.levels) < 2:
            raise InputError(_("Question %s needs at least two answers.") % question.key)
        if len({level.casefold() for level in question.levels}) < len(question.levels):
            raise InputError(_("Question %s lists an answer twice.") % question.key)
    return json.dumps(protocol.to_dict())


def has_readings(study: Study) -> bool:
    return Assignment.objects.filter(member__study=study, stage=Stage.DONE).exists()


def why_frozen(study: Study) -> str | None:
    """Why only the wording of its questions can change, if that is so."""
    if has_readings(study):
        return _("The questions are frozen, because readings exist. Only their wording can be amended.")
    if any(each.advice for each in rounds_of(study)):
        return _(
            "A round shows a model's answers to these questions. Remove that round to change more than their wording."
        )
    return None


def with_located(protocol: Protocol, keys: Collection[str], *, drawn: bool = True) -> Protocol:
    """Asking where a feature lies, or no longer asking, changes no answer, so readings allow this one edit."""
    kind = Region.name if drawn else Binary.name
    questions = (
        replace(question, kind=kind)
        if question.key in keys and question.answers.are_yes_or_no and not question.part_of
        else question
        for question in protocol.questions
    )
    return replace(protocol, questions=tuple(questions))


def set_protocol(
    *, study: Study, protocol: Protocol, actor: User | None, keys: Mapping[str, str] | None = None
) -> Counter[tuple[str, str]]:
    """`keys` gives the new key of each question that stays. Counts the reference results whose answer was renamed."""
    text = _protocol_json(protocol)
    with changing(study, actor, "study.protocol") as fresh:
        old = fresh.protocol
        if text != fresh.protocol_json and (reason := why_frozen(fresh)):
            unlocated = with_located(reworded(old, wording_of(protocol)), marks.unmarked(fresh), drawn=False)
            if protocol != with_located(unlocated, [question.key for question in protocol.drawn]):
                raise Conflict(reason)
            if twice := shared_titles(protocol) - shared_titles(old):
                raise InputError(_("Two questions would be called %s. Raters could not tell them apart.") % min(twice))
            if (changes := amendments(old, protocol)) and has_readings(fresh):
                readings_before = sum(member.done for member in fresh.members.all())
                audit(actor, AMENDED, fresh.subject, changes=changes, readings=readings_before)
        stays = {was: key for was, key in (keys or {}).items() if was in old.keys and key in protocol.keys}
        unnamed = matching_keys(old, protocol).items()
        stays |= {was: key for was, key in unnamed if was not in stays and key not in stays.values()}
        renaming = Renaming(old, protocol, stays)
        if text != fresh.protocol_json:
            renaming.apply(fresh, actor)
        steering = stays.get(fresh.steering_question, "")
        can_steer = steering in (question.key for question in protocol.categorical)
        fresh.protocol_json, fresh.steering_question = text, steering if can_steer else ""
        check_rounds_fit(fresh, rounds_of(fresh))
        fresh.save(update_fields=["protocol_json", "steering_question"])
    return renaming.moved


def update_study(*, study: Study, actor: User | None, **settings: Any) -> None:
    """Change any of `SETTINGS`, also mid-study. The audit trail keeps each old and new value."""
    if unknown := set(settings) - set(SETTINGS):
        raise InputError(_("A study has no setting %s.") % ", ".join(sorted(unknown)))
    with locked(study.pk) as fresh:
        changes = {name: [old, value] for name, value in settings.items() if (old := getattr(fresh, name)) != value}
        for name in changes:
            setattr(fresh, name, settings[name])
        _validate(fresh)
        if "method" in changes:
            _require_extra_for(fresh.method)
        fresh.save(update_fields=list(changes))
        if changes.keys() & ALLOCATION:
            _reallocate(fresh)
        if "repeat_percent" in changes:
            repeats.plan_all(fresh)
        if changes:
            raise_revision(fresh)
            told = json.loads(json.dumps(changes, cls=DjangoJSONEncoder))
            audit(actor, "study.settings", fresh.subject, **told)
    study.refresh_from_db()


def readings_wanted(study: Study, everyone_draw: float) -> int:
    """How many readings an image wants to begin with."""
    by_everyone = study.mode == Mode.EVERYONE or (
        study.mode == Mode.ADAPTIVE and everyone_draw < study.everyone_percent
    )
    return EVERYONE if by_everyone else study.readings_per_image


def _reallocate(study: Study) -> None:
    images = Case.objects.filter(study=study)
    images.filter(everyone_draw__lt=study.everyone_percent).update(wanted=readings_wanted(study, 0))
    images.filter(everyone_draw__gte=study.everyone_percent).update(wanted=readings_wanted(study, 100))
    assignments.release(assignments.reservations(study).filter(image__taken__gt=F("image__wanted")))


def close_study(*, study: Study, actor: User) -> None:
    """No more images are handed out. Readings still on their way are kept, and count only if the study reopens."""
    with changing(study, actor, "study.closed") as fresh:
        Study.objects.filter(pk=fresh.pk, closed_at=None).update(closed_at=timezone.now())


def reopen_study(*, study: Study, actor: User) -> None:
    with changing(study, actor, "study.reopened") as fresh:
        if fresh.closed_at is None:
            raise Conflict(_("The study is open."))
        readings.count_late_readings(fresh)
        Study.objects.filter(pk=fresh.pk).update(closed_at=None)


def unblind_study(*, study: Study, actor: User) -> None:
    """Final: members may now see results, so no later reading is blind or enters the statistics."""
    with changing(study, actor, "study.unblinded") as fresh:
        Study.objects.filter(pk=fresh.pk, unblinded_at=None).update(unblinded_at=timezone.now())


MOVES = {"close": close_study, "reopen": reopen_study, "unblind": unblind_study}
