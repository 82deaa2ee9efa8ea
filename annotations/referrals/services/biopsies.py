"""Biopsy results."""

from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.diagnoses.selectors import using_site_list
from annotations.errors import Conflict
from annotations.referrals.histology import is_missed, is_unsuspected, read_result
from annotations.referrals.models import Biopsy, Concern, Histology, News, Outcome, Referral, Step
from annotations.referrals.services import cases, follow_ups, research
from annotations.referrals.services.notifications import notify, notify_reviewers
from annotations.referrals.typed import written


def record_biopsy(*, referral: Referral, actor: User, result: str, note: str = "") -> Biopsy:
    """It replaces any earlier result, here and as the reference in each study that holds the case."""
    with using_site_list():
        found = read_result(result)
    said = {"author": actor, "result": found.group, "diagnosis": found.diagnosis.words, "note": written(note)}
    with cases.changing(referral):
        if referral.answered_at is None:
            raise Conflict(_("A biopsy result can be recorded once the case has been answered."))
        reply = referral.letters.exclude(number=None).latest("number")
        if same := referral.biopsies.filter(is_current=True, recorded_at__gte=reply.sent_at, **said).first():
            return same  # sent twice
        first = referral.biopsies.order_by("pk").first()
        letter = (first and first.letter) or reply
        referral.biopsies.filter(is_current=True).update(is_current=False)
        biopsy = referral.biopsies.create(
            **said,
            diagnosis_key=found.diagnosis.key,
            code=found.diagnosis.code,
            diagnosis_class=found.diagnosis.diagnosis_class,
            urgent=found.diagnosis.urgent,
            letter=letter,
            missed=is_missed(found.diagnosis, letter.statement),
        )
        cases.record(referral, Step.BIOPSY, actor)
        research.set_study_references(biopsy)
        if biopsy.result != Histology.INCONCLUSIVE:
            follow_ups.end(referral, Concern.BIOPSY_AWAITED)
        elif referral.outcome == Outcome.BIOPSY:
            follow_ups.begin(referral, Concern.BIOPSY_AWAITED)
        authors = [opinion.author for opinion in referral.opinions.select_related("author")]
        if biopsy.missed or is_unsuspected(biopsy, reply.statement):
            follow_ups.alert_referrer(referral, News.MISSED_CANCER)
            notify_reviewers(referral, News.MISSED_CANCER, authors)
        else:
            notify([referral.referrer, *authors], referral, News.BIOPSY, actor=actor)
    return biopsy


def record_no_biopsy(*, referral: Referral, actor: User, reason: str) -> None:
    """No result will come, as when the patient declines. The doctors on the case are told."""
    reason = written(reason, if_blank=_("Say why no result will come."))
    with cases.changing(referral):
        if not follow_ups.end(referral, Concern.BIOPSY_AWAITED):
            raise Conflict(_("No biopsy result is awaited for this case."))
        cases.record(referral, Step.NO_BIOPSY, actor, text=reason)
        notify([referral.referrer, referral.reviewer], referral, News.NO_BIOPSY, actor=actor)
