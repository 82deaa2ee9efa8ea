"""The background work of accounts, which lies below the jobs app and so cannot register it."""

from django.contrib.sessions.backends.db import SessionStore

from annotations.accounts import mail, receipts
from annotations.accounts.models import User
from annotations.jobs.registry import chore, job_kind
from annotations.jobs.run import Run

chore(every=3600)(SessionStore.clear_expired)
chore(every=3600)(receipts.clear_expired)


@job_kind(mail.RESET_JOB, seconds=120, attempts=5, backoff=15)
def send_reset_mail(run: Run, *, user_id: int) -> None:
    mail.send_reset_mail(User.objects.get(pk=user_id))
