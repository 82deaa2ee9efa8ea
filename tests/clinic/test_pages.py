import pytest

from annotations.referrals import selectors
from annotations.referrals.models import Referral
from annotations.referrals.services import biopsies, opinions, worklist
from tests.factories import client_for, make_user, upload
from tests.referrals.support import approve, refer, referrer, reviewer, sign, steps

pytestmark = pytest.mark.django_db


def test_each_form_that_a_case_offers_does_its_step():
    referral, colleague = refer(), reviewer("colleague")
    for user, action, typed in [
        (reviewer(), "claim", {}),
        (reviewer(), "release", {}),
        (reviewer(), "priority", {"priority": "soon", "reason": "Growing"}),
        (reviewer(), "question", {"text": "How long?"}),
        (referrer(), "inform", {"text": "A year."}),
        (referrer(), "kind", {"photo": referral.photos.get().pk, "kind": "close-up"}),
        (reviewer(), "consult", {"colleagues": [colleague.pk]}),
        (reviewer(), "sign", {"diagnosis": "AK", "outcome": "clinic", "confidence": "2"}),
        (reviewer(), "send", {}),
        (colleague, "decline", {}),
        (reviewer(), "addendum", {"text": "I erred.", "diagnosis": "SCC", "outcome": "biopsy"}),
        (reviewer(), "told", {"text": "By phone"}),
        (referrer(), "details", {"patient": "P-2", "body_site": "nose"}),
        (referrer(), "no_biopsy", {"reason": "Declined"}),
        (reviewer(), "set_aside", {"photo": referral.photos.get().pk, "reason": "Blurred"}),
        (referrer(), "consent", {}),
        (referrer(), "biopsy", {"result": "scc"}),
        (referrer(), "withdraw", {}),
        (referrer(), "close", {}),
    ]:
        client, url, before = client_for(user), f"/clinic/cases/{referral.pk}/", len(steps(referral))
        assert f'name="action" value="{action}"' in client.get(url).content.decode()
        page = client.post(url, {"action": action, **typed}, format="multipart", follow=True)
        if "review" in page.context:
            page = client.get(approve(page).url)
        assert [message.level_tag for message in page.context["messages"]] == ["success"], action
        assert len(steps(referral)) > before


def test_without_scripts_a_rejected_photo_brings_back_what_was_typed():
    typed = {"patient": "AB-1", "body_site": "nose", "history": "A long story.", "priority": "urgent", "consent": "on"}
    page = client_for(referrer()).post(
        "/clinic/refer/", {**typed, "dermoscopic": upload("empty.jpg", b"")}, format="multipart"
    )
    assert all(text in page.content.decode() for text in ("empty.jpg was not accepted", "AB-1", "A long story."))
    assert not Referral.objects.exists()


def test_what_people_type_stays_text():
    markup = "<script>alert(1)</script>"
    referral = refer(patient=markup, site=markup, history=markup)
    worklist.ask_for_information(referral=referral, actor=reviewer(), text=markup)
    worklist.claim(referral=referral, actor=reviewer())
    sign(referral, diagnosis=markup, advice=markup, urgent=True)
    opinions.add_addendum(referral=referral, actor=reviewer(), text=markup, diagnosis=markup + "!")
    biopsies.record_biopsy(referral=referral, actor=referrer(), result="bcc", note=markup)
    for user in (referrer(), reviewer()):
        for path in ("?show=all", f"cases/{referral.pk}/", f"cases/{referral.pk}/reply/"):
            page = client_for(user).get(f"/clinic/{path}").content.decode()
            assert "&lt;script&gt;" in page
            assert markup not in page


@pytest.mark.parametrize(
    "path",
    [
        "?show=nonsense&priority=1&page=-4",
        "service/?first_day=2030-01-01&last_day=2020-01-01",
        "service/?first_day=0001-01-01&last_day=9999-12-31",
        "service/?first_day=soon",
    ],
)
def test_a_bad_filter_is_explained(path):
    page = client_for(reviewer()).get(f"/clinic/{path}")
    assert page.status_code == 200
    assert page.context["form"].errors


def test_an_admin_sets_due_times():
    hours = {"urgent": 4, "soon": 48, "routine": 240}
    client_for(make_user("admin", admin=True)).post("/clinic/due-times/", hours, format="multipart")
    assert selectors.target_hours() == hours
