import pytest
from django.utils import timezone

from annotations.jobs.models import Job
from annotations.referrals.services import worklist
from tests.factories import client_for, picture, run_jobs
from tests.installation import OneMachine, wait_until
from tests.referrals.support import news, refer, referrer, reviewer, sign
from tests.servers import HOST

pytestmark = pytest.mark.django_db


@pytest.fixture
def smtp(mail_server):
    referrer(email="referrer@example.org"), reviewer(email="reviewer@example.org")
    return mail_server


def test_mail_holds_a_link_and_no_patient_details(smtp, settings):
    smtp.server.start()
    referral = refer(patient="Telltale", site="Telltale", history="Telltale", priority="urgent")
    worklist.ask_for_information(referral=referral, actor=reviewer(), text="Telltale")
    worklist.claim(referral=referral, actor=reviewer())
    sign(referral, diagnosis="Telltale", advice="Telltale")
    run_jobs()
    assert [(message["To"], message["Subject"]) for message in smtp.messages] == [
        ("reviewer@example.org", f"An urgent referral is waiting (case {referral.pk})"),
        ("referrer@example.org", f"The reviewer needs more from you (case {referral.pk})"),
        ("referrer@example.org", f"An urgent reply is ready (case {referral.pk})"),
    ]
    for message in smtp.messages:
        assert f"{settings.PUBLIC_URL}/clinic/cases/{referral.pk}/" in message.get_content()
        assert "Telltale" not in message.as_string() + message.get_content()


def test_a_mail_failure_is_retried_and_blocks_nothing(smtp):
    def try_again():
        Job.objects.update(due_at=timezone.now())
        run_jobs()

    referral = refer()
    sign(referral)
    try_again()
    smtp.busy = True
    smtp.server.start()
    try_again()
    assert (referral.state, news("referrer"), smtp.messages) == ("answered", ["answered"], [])
    assert list(Job.objects.values_list("state", "attempts")) == [("queued", 2)] * 2
    smtp.busy = False
    try_again()
    Job.objects.update(state="queued")  # as if the worker had died just after sending
    try_again()
    assert len(smtp.messages) == 2


@pytest.mark.slow
def test_a_real_worker_sends_the_mail(smtp):
    smtp.server.start()
    with OneMachine(EMAIL_URL=f"smtp://{HOST}:{smtp.server.port}") as site:
        clients = site.add_users(
            referrer={"clinic_role": "referrer"}, reviewer={"clinic_role": "reviewer", "email": "reviewer@example.org"}
        )
        case = {"patient": "P-1", "site": "Nose", "history": "Bleeds.", "priority": "urgent"}
        clients["referrer"].post("referrals/", data=case, files={"files": ("a.png", picture())}).raise_for_status()
        wait_until(lambda: smtp.messages)
        assert f"{site.url}/clinic/cases/1/" in smtp.messages[0].get_content()


def test_routine_cases_share_one_mail_and_each_urgent_one_has_its_own(smtp):
    smtp.server.start()
    for priority in ("routine", "routine", "urgent", "soon", "urgent"):
        refer(priority=priority)
    run_jobs()
    assert (len(news("reviewer")), len(smtp.messages)) == (5, 3)


def test_without_a_mail_server_notifications_stay_in_the_app_until_read():
    client, referral = client_for(referrer(email="referrer@example.org")), refer()
    sign(referral)
    assert not Job.objects.exists()
    assert b"unread" in client.get("/clinic/").content
    assert b"The reply is ready" in client.get("/clinic/notifications/").content
    client.get(f"/clinic/cases/{referral.pk}/")
    assert b"unread" not in client.get("/clinic/").content


def test_mail_that_was_owed_is_dropped_where_no_mail_server_is_set_up(smtp, settings):
    smtp.server.start()
    refer()
    settings.MAIL_CONFIGURED = False
    assert (run_jobs(), smtp.messages, len(news("reviewer"))) == (1, [], 1)
