from annotations.jobs.registry import chore, job_kind
from annotations.jobs.run import Run
from annotations.referrals import triage
from annotations.referrals.copying import copy_samples
from annotations.referrals.models import Referral
from annotations.referrals.services import follow_ups, notifications, replies
from annotations.studies.services import copying

chore(every=15)(replies.end_lapsed_claims)
chore(every=60)(follow_ups.send_reminders)


@job_kind(notifications.MAIL_JOB, seconds=120, attempts=15, backoff=5)  # the last try comes after about 23 hours
def mail(run: Run, *, notification_id: int) -> None:
    notifications.mail(notification_id)


@job_kind(triage.TRIAGE_JOB, seconds=600)  # a quick kind, so that it never waits behind a training
def score(run: Run, *, referral_id: int) -> None:
    triage.score_referral(run, Referral.objects.get(pk=referral_id))


copying.image_rules.append(copy_samples)
