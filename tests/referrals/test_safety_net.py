"""New information, urgent news and advised biopsies are followed up."""

import pytest
from statsmodels.stats.proportion import proportion_confint

from annotations.accounts.models import User
from annotations.referrals.services import biopsies, consultations, follow_ups, opinions, referring, replies, worklist
from tests.factories import client_for
from tests.referrals.support import (
    api,
    case_json,
    let_pass,
    letter_text,
    news,
    page,
    refer,
    referrer,
    reviewer,
    sign,
    steps,
)
from tests.writes.forms import said

pytestmark = pytest.mark.django_db


def listed(show, name="reviewer"):
    return [case["id"] for case in client_for(name).get("/api/v1/referrals/", {"show": show}).json()["results"]]


def wait(referral, **time):
    let_pass(referral, **time)
    follow_ups.send_reminders()


def record(referral, result):
    return biopsies.record_biopsy(referral=referral, actor=referrer(), result=result)


def inform(referral):
    referring.add_information(referral=referral, actor=referrer(), text="Doubled in a week.")


def test_information_on_an_unclaimed_case_reaches_every_reviewer():
    reviewer(), reviewer("second")
    inform(referral := refer())
    inform(referral)
    assert (news("second"), listed("unread")) == (["referred", "informed"], [referral.pk])
    assert "New information</span>" in client_for("second").get("/clinic/").text
    page(referral, "second")
    assert listed("unread") == []


@pytest.mark.parametrize("signer", ["left", "is away"])
def test_information_after_the_reply_reaches_others_if_its_signer_does_not_read_it(signer):
    sign(referral := refer())
    reviewer("second")
    User.objects.filter(username="reviewer").update(is_active=signer != "left")
    inform(referral)
    assert news("second") == (["informed"] if signer == "left" else [])
    wait(referral, hours=25)
    assert news("second")[-1] == "still_unread"
    assert f"cases/{referral.pk}/" in client_for("second").get("/clinic/").text


def test_a_referrer_can_raise_the_priority_but_not_lower_it():
    referral = refer(priority="soon")
    worklist.ask_for_information(referral=referral, actor=reviewer(), text="How long?")
    assert api(referral, "referrer", "priority/", priority="routine", reason="Better").status_code == 403
    assert api(referral, "referrer", "priority/", priority="urgent").status_code == 400
    raised = api(referral, "referrer", "priority/", priority="urgent", reason="Doubled in a week.").json()
    assert (raised["priority"], raised["state"], "informed" in news("reviewer")) == ("urgent", "submitted", True)
    sign(referral)
    assert "Doubled in a week." in letter_text(referral)


def test_a_raised_priority_does_not_send_an_opinion_that_was_signed_before_it():
    sign(referral := refer(), ask=["second"])
    api(referral, "referrer", "priority/", priority="urgent", reason="Doubled in a week.")
    assert (case_json(referral)["holds"], "answered" in steps(referral)) == (["information"], False)


def test_an_urgent_reply_is_chased_until_the_referrer_opens_it():
    reviewer("second")
    sign(routine := refer())
    sign(referral := refer(priority="urgent"))
    page(referral)
    client_for("referrer").post("/api/v1/clinic/notifications/")
    wait(referral, hours=3)
    assert (listed("unopened"), news("referrer")[-1]) == ([referral.pk], "answered_urgent")
    wait(referral, hours=2)
    wait(routine, days=9)
    assert (news("referrer")[-1], news("reviewer")[-1], news("second")[-1]) == (
        "open_urgently",
        "still_unopened",
        "urgent",
    )
    wait(referral, hours=9)
    assert news("second")[-1] == "still_unopened"
    assert "Urgent news" in said(client_for("referrer").get("/clinic/"))
    page(referral, "referrer", "reply/")
    assert listed("unopened") == []


def test_telling_the_referrer_directly_ends_the_chase():
    sign(referral := refer(priority="urgent"))
    assert [api(referral, "reviewer", "told/", text="Rang the surgery.").status_code for _ in range(2)] == [200, 409]
    assert (listed("unopened"), steps(referral)[-1]) == ([], "told")


@pytest.mark.parametrize("ending", ["result", "declined", "corrected"])
def test_an_advised_biopsy_is_chased_even_after_closing(ending):
    sign(referral := refer(), diagnosis="BCC", outcome="biopsy")
    replies.close(referral=referral, actor=referrer())
    record(referral, "inconclusive")
    wait(referral, days=27)
    assert "biopsy_awaited" not in news("referrer")
    wait(referral, days=2)
    assert (news("referrer")[-1], news("reviewer")[-1]) == ("biopsy_awaited", "biopsy_awaited")
    assert listed("biopsy_awaited") == listed("biopsy_awaited", "referrer") == [referral.pk]
    assert listed("biopsy_awaited", referrer("other")) == []
    assert f"cases/{referral.pk}/" in client_for("reviewer").get("/clinic/safety-net/").text
    if ending == "result":
        record(referral, "nodular BCC")
    elif ending == "declined":
        assert api(referral, "referrer", "no-biopsy/", reason="The patient declined.").status_code == 200
        opinions.add_addendum(referral=referral, actor=reviewer(), text="Noted.")
    else:
        opinions.add_addendum(referral=referral, actor=reviewer(), text="Use imiquimod.", outcome="treat")
    assert listed("biopsy_awaited") == []


def test_no_list_tells_a_blind_colleague_the_plan_or_the_result():
    sign(awaited := refer(), diagnosis="BCC", outcome="biopsy")
    sign(missed := refer(), diagnosis="nevus")
    record(missed, "melanoma")
    for referral in (awaited, missed):
        consultations.ask_colleagues(referral=referral, actor=reviewer(), colleagues=[reviewer("second")])
    assert (listed("biopsy_awaited", "second"), case_json(awaited, "second")["concerns"]) == ([], [])
    assert f"cases/{missed.pk}/" not in client_for("second").get("/clinic/service/").text
    assert "biopsy" not in said(page(awaited, "second")) + said(page(missed, "second"))


@pytest.mark.parametrize(
    ("diagnosis", "outcome", "result", "missed"),
    [
        ("nevus", "reassure", "melanoma", True),
        ("nevus", "biopsy", "lentigo maligna", True),
        ("eczema", "treat", "mycosis fungoides", True),
        ("AK", "treat", "scc", True),
        ("", "reassure", "other_malignant", True),
        ("BCC", "treat", "melanoma", True),
        ("BCC", "biopsy", "melanoma", True),
        ("BCC", "biopsy", "DFSP", False),
        ("atypical melanocytic neoplasm", "biopsy", "bcc", False),
        ("nevus", "reassure", "seborrhoeic_keratosis", False),
        ("nevus", "reassure", "inconclusive", False),
    ],
)
def test_a_cancer_after_a_benign_reply_alerts_both_doctors(diagnosis, outcome, result, missed):
    sign(referral := refer(), diagnosis=diagnosis, outcome=outcome)
    biopsy = record(referral, result)
    assert ["missed_cancer" in news(name) for name in ("referrer", "reviewer")] == [missed, missed]
    listing = client_for("referrer").get("/clinic/").text
    assert (biopsy.title in listing, referral.get_outcome_display() in listing) == (True, False)
    assert ("Do not rely on the reply" in letter_text(referral)) == missed


@pytest.mark.parametrize(
    ("typed", "result", "code"),
    [
        ("bcc", "bcc", "C44.91"),
        ("Bowen's", "other", "D04.9"),
        ("C4A.9", "other_malignant", "C4A.9"),
        ("Other benign", "other_benign", ""),
    ],
)
def test_a_biopsy_is_coded_by_the_list(typed, result, code):
    sign(referral := refer())
    found = api(referral, "referrer", "biopsy/", result=typed).json()
    assert (found["result"], found["code"]) == (result, code)


@pytest.mark.parametrize("typed", ["awaiting histology", "not BCC", "probable BCC", "BCC?", "D23.9", "other"])
def test_a_doubtful_result_is_refused(typed):
    sign(referral := refer())
    assert "not one diagnosis in the list" in api(referral, "referrer", "biopsy/", result=typed).json()["detail"]


def test_concordance_by_class_counts_the_reply_before_the_result():
    for diagnosis, results in (
        ("BCC", ["bcc"]),
        ("BCC", ["nevus", "scc"]),
        ("BCC", ["sebaceous hyperplasia"]),
        ("SK", ["nevus"]),
        ("SK", ["inconclusive"]),
        ("SK", []),
        ("odd spot", ["bcc"]),
        ("nevus", ["melanoma"]),
    ):
        sign(referral := refer(), diagnosis=diagnosis, outcome="biopsy")
        for result in results:
            record(referral, result)
    opinions.add_addendum(referral=referral, actor=reviewer(), text="With hindsight.", diagnosis="melanoma")
    record(referral, "nodular melanoma")
    figures = client_for("reviewer").get("/api/v1/clinic/figures/").json()["histology"]
    rows = {row["diagnosis_class"]: row for row in figures["by_class"] if row["biopsied"]}
    assert {name: (row["biopsied"], row["found"]["malignant"]) for name, row in rows.items()} == {
        "malignant": (3, 2),
        "benign": (2, 1),
        "uncoded": (1, 1),
    }
    assert figures["concordance"]["ci"] == pytest.approx(proportion_confint(3, 5, method="wilson"))
    assert (figures["cancers"], figures["missed"], rows["uncoded"]["concordance"]["value"]) == (4, 1, None)
    assert "missed 1 of 4 cancers" in client_for("reviewer").get("/clinic/service/").text


def test_a_corrected_result_is_held_against_the_current_reply_too():
    sign(referral := refer(), diagnosis="melanoma", outcome="biopsy")
    record(referral, "nevus")
    opinions.add_addendum(referral=referral, actor=reviewer(), text="Benign.", diagnosis="nevus", outcome="reassure")
    assert not record(referral, "melanoma").missed
    assert (news("referrer")[-1], "Do not rely on the reply" in letter_text(referral)) == ("missed_cancer", True)


def test_a_second_biopsy_with_the_same_result_is_no_repeat():
    sign(referral := refer(), diagnosis="BCC", outcome="clinic")
    record(referral, "bcc")
    opinions.add_addendum(referral=referral, actor=reviewer(), text="Excise it.", outcome="biopsy")
    record(referral, "bcc")
    assert (referral.biopsies.count(), listed("biopsy_awaited")) == (2, [])
