"""What accuracy is measured on, and by which fields results are divided."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.studies.models import Study
from annotations.studies.rounds import has_rounds
from annotations.studies.services.revisions import locked
from concordance.coding import code_diagnosis
from concordance.errors import InputError
from concordance.protocol import Protocol, Question
from concordance.to_json import to_json

MOST_FIELDS = 10


@dataclass(frozen=True)
class Field:
    """`cut` is where numbers are divided."""

    name: str
    of_raters: bool = False
    cut: float | None = None


@dataclass(frozen=True)
class Choices:
    """A case is positive if its reference for `question` is one of `positive`. What is blank has a default.

    Curves come from the confidence in that answer, or from another question's `rating`. With a `threshold`, that
    rating also makes the call.
    """

    question: str = ""
    positive: list[str] = field(default_factory=list)
    rating: str = ""
    threshold: float | None = None
    by: list[Field] = field(default_factory=list)


def ratings_in(protocol: Protocol) -> list[Question]:
    """The questions whose answers are more or less of something."""
    return [each for each in protocol.questions if each.answers.are_ordered and not each.answers.are_yes_or_no]


def with_defaults(choices: Choices, protocol: Protocol, with_reference: Collection[str]) -> Choices:
    """Refuses what the protocol does not have. With no reference at all, the question stays blank."""
    known = [each.key for each in protocol.categorical if each.key in with_reference]
    key = choices.question or (protocol.diagnosis if protocol.diagnosis in known else next(iter(known), ""))
    if not key:
        return choices
    question = protocol.question(key)
    if question not in protocol.categorical:
        raise InputError(_("Accuracy needs a question that has a choice of answers, and %s has none.") % key)
    positive = [level for level in question.levels if level in (choices.positive or _usually_positive(question))]
    if set(choices.positive) - set(positive) or len(positive) == len(question.levels):
        raise InputError(_("The positive answers are some, but not all, of: %s.") % ", ".join(question.levels))
    if choices.rating and protocol.question(choices.rating) not in ratings_in(protocol):
        raise InputError(_("%s is no scale and no number, so it gives no curve.") % choices.rating)
    if choices.threshold is not None and not choices.rating:
        raise InputError(_("A threshold needs a question that gives the rating."))
    return replace(choices, question=key, positive=positive)


def _usually_positive(question: Question) -> list[str]:
    """Yes, the upper half of a scale, or the cancers among diagnoses."""
    if question.answers.are_ordered:
        return list(question.levels[len(question.levels) // 2 :])
    cancers = [level for level in question.levels if code_diagnosis(level).names_cancer]
    return cancers if 0 < len(cancers) < len(question.levels) else list(question.levels[:1])


def choices_from(stored: Mapping[str, Any]) -> Choices:
    return Choices(**{**stored, "by": [Field(**each) for each in stored.get("by", ())]})


def reported_choices(study: Study) -> Choices:
    """The defaults, once the questions that were chosen have been edited away."""
    choices = choices_from(study.reported)
    try:
        with_defaults(choices, study.protocol, ())
    except InputError:
        return Choices(by=choices.by)
    return choices


def is_reader_study(study: Study) -> bool:
    """Whether its report has more to tell than agreement."""
    return bool(study.reported) or has_rounds(study) or any(each.confidence for each in study.protocol.questions)


def report_with(*, study: Study, choices: Choices, actor: User) -> None:
    """The report follows these choices from now on."""
    if len(choices.by) > MOST_FIELDS:
        raise InputError(_("The report divides results by at most %d fields.") % MOST_FIELDS)
    with locked(study.pk) as fresh:
        with_defaults(choices, fresh.protocol, ())
        fresh.reported = to_json(choices)
        fresh.save(update_fields=["reported"])
        audit(actor, "report.choices", fresh.subject, question=choices.question, fields=len(choices.by))
