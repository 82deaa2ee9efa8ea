"""Open cases from version 0.1.0, which could not tell a disagreement or a suspected cancer."""

from annotations.referrals.agreement import disputed
from annotations.referrals.models import Concern, News, Opinion, Referral, Step
from annotations.referrals.models.referrals import OPEN
from annotations.referrals.reply_holds import opinions_on
from annotations.referrals.services import cases, follow_ups, priorities


def reassess_open_cases() -> None:
    """Safe to repeat: it finds nothing to do in a case that this version has kept."""
    for referral in list(Referral.objects.filter(OPEN, pk__in=Opinion.objects.values("referral"))):
        with cases.changing(referral):
            opinions = opinions_on(referral) if referral.is_open else []
            suspecting = [opinion for opinion in opinions if opinion.statement.suspects_urgent_cancer]
            told = referral.notifications.filter(news=News.CANCER_SUSPECTED) or referral.events.filter(step=Step.TOLD)
            if suspecting and not told:
                priorities.escalate(referral, suspecting[0].author)
                follow_ups.alert_referrer(referral, News.CANCER_SUSPECTED)
            if disputed(opinions) and Concern.DISPUTED not in referral.concerns:
                follow_ups.begin(referral, Concern.DISPUTED)
