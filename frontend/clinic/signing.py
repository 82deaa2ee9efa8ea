"""Nothing is signed or sent from a page until its author has seen the exact letter, and confirmed each caution."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.translation import get_language, override
from django.utils.translation import gettext as _

from annotations.diagnoses.models import CLASS_LABELS
from annotations.errors import Conflict
from annotations.languages import LANGUAGES
from annotations.referrals import selectors
from annotations.referrals.cautions import cautions_for, consequences_of
from annotations.referrals.drafting import Given, draft_correction, draft_opinion
from annotations.referrals.letter_text import statement_lines
from annotations.referrals.letters import letter_to_send, new_letter
from annotations.referrals.models import Letter
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.services import cases, opinions, viewing
from frontend.clinic import facts
from frontend.clinic.criteria import posted_criteria
from frontend.clinic.letters import letter_context
from frontend.writes.once import note_refusal
from frontend.writes.seen import Seen

SIGNING = ("sign", "addendum", "send")
EDITED_IN_THE_LETTER = ("findings", "return_advice")
NOT_CARRIED = {"csrfmiddlewaretoken", "_once", "_seen", "letter", "confirm", "diagnosis_class", "edited_for"}


@dataclass(frozen=True)
class Review:
    """`arguments` are those of the service that would sign `letter`. `cautions` are by a key that follows each."""

    letter: Letter
    arguments: dict[str, Any]
    cautions: dict[str, str]
    edited_for: str = ""
    dropped_findings: str = ""
    proposal: Sequence[tuple[str, str]] = ()  # in the reviewer's language, if the letter is in another

    @property
    def digest(self) -> str:
        """Of all that the letter says, but for what is typed into it."""
        fixed = replace(self.letter.statement, findings="", return_advice="")
        with override(fixed.language):
            return _digest([statement_lines(fixed), self.letter.stored["particulars"]])

    @property
    def lacks_class(self) -> bool:
        return bool(self.edited_for) and not self.letter.statement.diagnosis.diagnosis_class

    def is_approved_by(self, post: QueryDict) -> bool:
        statement = self.letter.statement
        as_shown = not self.edited_for or (
            post.get("edited_for") == self.edited_for
            and all(getattr(statement, name).split() == post.get(name, "").split() for name in EDITED_IN_THE_LETTER)
        )
        confirmed = self.cautions.keys() <= set(post.getlist("confirm"))
        return post.get("letter") == self.digest and as_shown and confirmed and not self.lacks_class


def review_of(case: ReferralCase, name: str, form: forms.Form, post: QueryDict) -> Review:
    """Call under the case's lock."""
    selectors.require_reviewer(case.user)
    opinion = case.own_opinion
    if name == "sign":
        opinions.require_may_sign(case)
    elif opinion is None:
        raise Conflict(_("You have signed no opinion on this case."))
    elif name == "send":
        if not case.is_contested:
            cases.require_open(case.referral)
        letter = opinion.letter if opinion == case.reply else letter_to_send(case, opinion)
        return Review(letter, {}, _cautions(case, letter, opinion.answers, post, is_correction=False))

    typed = {field.name: form.cleaned_data[field.name] for field in fields(Given)}
    answers = opinion.answers if opinion else posted_criteria(post)
    edited_for = _digest([typed["diagnosis"], typed["differential"], typed["outcome"], answers])
    earlier_findings = typed["findings"] or (opinion.statement.findings if opinion else "")
    if form.cleaned_data["edited_for"] != edited_for:  # what was written for another diagnosis must not slip through
        typed |= {**dict.fromkeys(EDITED_IN_THE_LETTER), "diagnosis_class": ""}
    if opinion:
        arguments = {"text": form.cleaned_data["text"]}
        draft = draft_correction(opinion, Given(**typed), arguments["text"], has_dermoscopy=case.has_dermoscopy)
    else:
        arguments = {"answers": answers, "colleagues": form.cleaned_data.get("colleagues", ())}
        draft = draft_opinion(Given(**typed), answers, has_dermoscopy=case.has_dermoscopy, language=case.reply_language)
    letter = new_letter(case, draft.statement, opinion)
    dropped = earlier_findings if typed["findings"] is None and earlier_findings != draft.statement.findings else ""
    cautions = _cautions(case, letter, answers, post, is_correction=bool(opinion))
    proposal = () if opinion else _proposal_for_reviewer(case, Given(**typed), answers)
    return Review(letter, {**typed, **arguments, "confirmed": True}, cautions, edited_for, dropped, proposal)


def _proposal_for_reviewer(case: ReferralCase, given: Given, answers: dict[str, Any]) -> list[tuple[str, str]]:
    """What the product wrote into the letter, for a reviewer who may not read the referrer's language."""
    if case.reply_language == get_language():
        return []
    untyped = replace(given, advice=None, findings=None, return_advice=None)
    draft = draft_opinion(untyped, answers, has_dermoscopy=case.has_dermoscopy, language=get_language())
    return statement_lines(draft.statement)


def review_page(request: HttpRequest, case: ReferralCase, name: str, review: Review) -> HttpResponse:
    note_refusal()  # nothing was stored, so the same form may come again
    viewing.record_view(case)
    post, statement = request.POST, review.letter.statement
    left_out = NOT_CARRIED.union(EDITED_IN_THE_LETTER)
    is_own_class = not statement.diagnosis.key and (review.lacks_class or review.arguments.get("diagnosis_class"))
    context = {
        "review": review,
        "seen": Seen(post, {}),
        "carried": [(field, value) for field, values in post.lists() if field not in left_out for value in values],
        "confirmed": post.getlist("confirm"),
        "was_refused": "letter" in post,
        "has_changed": post.get("letter", review.digest) != review.digest,
        "classes": CLASS_LABELS.items() if is_own_class else (),
        "consequences": consequences_of(
            case, statement, deciding=name == "send", asks=bool(review.arguments.get("colleagues"))
        ),
        "editable": bool(review.edited_for),
        "upholds": review.letter.sent_at is not None,
        "is_preview": True,
        "other_language": LANGUAGES[statement.language] if statement.language != get_language() else "",
    }
    return render(request, "clinic/sign.html", letter_context(case, review.letter) | context)


def _cautions(
    case: ReferralCase, letter: Letter, answers: dict[str, Any], post: QueryDict, *, is_correction: bool
) -> dict[str, str]:
    seen = Seen(post, {})
    arrived = {
        key: _("New since you opened the case. %s") % sentence
        for key, sentence in facts.whole_case(case).items()
        if not seen.included(key)
    }
    warned = {text: text for text in cautions_for(case, letter.statement, answers, is_correction=is_correction)}
    return {_digest(key): sentence for key, sentence in (arrived | warned).items()}


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]
