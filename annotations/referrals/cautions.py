"""What a reviewer is told beside their letter, before they sign it."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from annotations.diagnoses.selectors import using_site_list
from annotations.referrals.drafting import contradiction
from annotations.referrals.letter_text import summary
from annotations.referrals.models import Outcome, Priority, State
from annotations.referrals.models.opinions import VISITS
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.statements import Statement
from concordance.coding import mentioned_in
from concordance.protocol.shipped import clinic
from concordance.vocabulary import DiagnosisClass


def cautions_for(
    case: ReferralCase, statement: Statement, answers: Mapping[str, Any], *, is_correction: bool
) -> list[str]:
    """Each needs a confirmation."""
    found = [contradiction(statement)]
    if statement.suspects_urgent_cancer and statement.outcome not in (*VISITS, Outcome.REASSURE):
        found.append(_("You suspect a cancer that cannot wait, but the plan is not a biopsy or a visit to the clinic."))
    if not statement.names_cancer:
        found += clinic.cautions(answers, statement.diagnosis)
    found += _gaps(statement)
    if not case.photos:
        found.append(_("Every photo of this case has been set aside."))
    for other in case.opinions:
        if other != case.own_opinion and other.statement.is_graver_than(statement):
            said = _("%(name)s suspects a cancer that your letter does not name: %(says)s.")
            found.append(said % {"name": other.signature, "says": summary(other.statement)})
    if is_correction and case.own_opinion:
        before = case.own_opinion.statement
        has_moved = not before.diagnosis.is_same_as(statement.diagnosis) or before.outcome != statement.outcome
        if has_moved and before.advice and before.advice in statement.advice:
            found.append(_("The diagnosis or plan has changed, but the letter still has your earlier advice."))
    return list(filter(None, found))


@using_site_list()
def _gaps(statement: Statement) -> list[str]:
    found = [
        _("“%s” in the differential is not in the list. If it is mistyped, go back and choose it.") % each.words
        for each in statement.differential
        if not each.code
    ]
    is_uncertain = statement.diagnosis.diagnosis_class == DiagnosisClass.UNCERTAIN and not statement.names_cancer
    if is_uncertain and statement.outcome == Outcome.REASSURE:
        found.append(_("The diagnosis is uncertain, but the plan is to reassure."))
    if not statement.suspects_urgent_cancer and any(each.urgent for each in mentioned_in(statement.advice)):
        found.append(
            _("Your advice mentions a cancer that cannot wait. If you suspect it, add it to the differential.")
        )
    if statement.outcome in VISITS and not statement.advice:
        found.append(_("The letter has no advice, so it does not say who arranges the biopsy or the visit."))
    return found


def consequences_of(case: ReferralCase, statement: Statement, *, deciding: bool, asks: bool) -> list[str]:
    """What signing will do. It gives away nothing of opinions to which the reviewer is blind."""
    referral, said = case.referral, []
    if statement.suspects_urgent_cancer and not deciding and not case.cancer_suspected:
        said.append(_("The case is urgent from now, and the referrer is told that a cancer is suspected."))
    is_urgent = statement.is_alarming or referral.priority == Priority.URGENT
    is_reply = bool(case.own_opinion and referral.reply_id == case.own_opinion.pk)
    if deciding and is_reply:
        said.append(_("This letter stays the reply, and the disagreement is settled."))
    elif referral.answered_at and (deciding or is_reply):
        said.append(_("This letter goes to the referrer now. It replaces the reply, which is marked as superseded."))
    elif referral.answered_at and statement.urgent:
        said.append(
            _(
                "The referrer is alerted now. This letter replaces the reply, unless that is urgent too or the case "
                "has news that you have not seen. You would then be shown it, and could send this."
            )
        )
    elif referral.answered_at:
        said.append(_("This is a second opinion. It becomes the reply only if you send it afterwards."))
    elif not referral.is_open:
        said.append(_("The case was closed without a reply, so this letter is only kept in its record."))
    elif deciding or statement.urgent:
        said.append(_("This letter goes to the referrer now."))
    elif case.consultation or (referral.reviewer_id not in (None, case.user.pk) and referral.holder_id):
        said.append(_("This is a second opinion. If the opinions differ, any of you can send theirs as the reply."))
    elif referral.state == State.NEEDS_INFORMATION:
        said.append(_("The case is waiting for the referrer. This letter goes only when you send it."))
    elif (asks or case.awaited) and not is_urgent:
        said.append(_("This letter goes to the referrer once your colleagues have answered, unless one differs."))
    elif referral.opinions.exclude(author=case.user).exists():
        said.append(_("This letter goes to the referrer now, unless a colleague's opinion differs."))
    else:
        said.append(_("This letter goes to the referrer now."))
    return said
