"""A letter: a reviewer's statement, with the case as that reviewer sees it now."""

from django.utils.translation import override

from annotations.referrals.lesion_text import site_in_words
from annotations.referrals.models import Letter, Opinion, Step
from annotations.referrals.models.lesions import FACTS
from annotations.referrals.reply_holds import has_unseen_information
from annotations.referrals.selectors import ReferralCase
from annotations.referrals.statements import Content, Message, Particulars, Statement
from concordance.to_json import to_json

QUESTIONS = (Step.INFORMATION_ASKED, Step.PHOTOS_ASKED)


def particulars_of(case: ReferralCase) -> Particulars:
    referral = case.referral
    return Particulars(
        patient=referral.patient,
        age=referral.age,
        sex=referral.sex,
        site=site_in_words(referral),
        referrer=referral.referrer.display_name,
        history=referral.history,
        facts={name: getattr(referral, name) for name in FACTS if getattr(referral, name) not in ("", None)},
        messages=tuple(
            Message(event.step, event.actor.display_name, event.at.isoformat(), event.detail, event.text)
            for event in case.timeline
            # Corrected details stand above as they now are: the old ones may be another patient's.
            if event.actor and (event.step in QUESTIONS or (event.informs and event.step != Step.DETAILS))
        ),
        photo=case.photos[0].pk if case.photos else None,
    )


def new_letter(case: ReferralCase, statement: Statement, opinion: Opinion | None = None) -> Letter:
    """Not yet saved. `opinion` is the one that it revises."""
    with override(statement.language):
        content = Content(statement, particulars_of(case))
    return Letter(
        referral=case.referral,
        opinion=opinion,
        revision=opinion.letter.revision + 1 if opinion else 1,
        last_seen=max((event.pk for event in case.timeline if event.informs), default=0),
        stored=to_json(content),
        family=statement.diagnosis.family,
        diagnosis_class=statement.diagnosis.diagnosis_class,
    )


def letter_to_send(case: ReferralCase, opinion: Opinion) -> Letter:
    """The one that was signed or, if information has come since or it was superseded, one to sign again."""
    letter = opinion.letter
    is_outdated = letter.sent_at or has_unseen_information(letter)
    return new_letter(case, letter.statement, opinion) if is_outdated else letter
