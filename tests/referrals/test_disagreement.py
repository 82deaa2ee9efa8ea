"""Who differs, who is told, and who decides."""

import pytest

from annotations.errors import Conflict
from annotations.referrals.services import consultations, follow_ups, opinions, priorities, replies, worklist
from tests.factories import client_for
from tests.referrals.support import (
    api,
    approve,
    case_json,
    let_pass,
    letter_text,
    news,
    page,
    refer,
    reviewer,
    seen_by,
    sign,
    steps,
)
from tests.writes.forms import form_on, said

pytestmark = pytest.mark.django_db


def worklist_page(query=""):
    return client_for(reviewer("bystander")).get(f"/clinic/{query}").text


@pytest.mark.parametrize(
    ("first", "second", "differ"),
    [
        ("BCC", "nodular basal cell carcinoma", False),
        ("nevus", "seborrhoeic keratosis", False),
        ("eczema", "psoriasis", False),
        ("Grover's disease", "grover's  Disease.", False),
        ("nevus", "AK", True),
        ("nevus", "eczema", True),
        ("BCC", "DFSP", True),
        ("nevus", "Grover's disease", True),
        ("Grover's disease", "Darier's disease", True),
    ],
)
def test_a_disagreement_is_another_class_or_another_cancer(first, second, differ):
    sign(referral := refer(), ask=["second"], diagnosis=first, outcome="clinic")
    sign(referral, "second", diagnosis=second, outcome="clinic")
    assert (referral.reply is None, "disputed" in referral.concerns) == (differ, differ)


@pytest.mark.parametrize(
    "suspicion",
    [
        {"diagnosis": "Suspected melanoma"},
        {"diagnosis": "SCC"},
        {"diagnosis": "nevus", "differential": ["melanoma"]},
        {"diagnosis": "odd nevus, cannot exclude melanoma"},
    ],
)
def test_anyones_suspicion_makes_the_case_urgent_and_warns_the_referrer_but_sends_no_reply(suspicion):
    sign(referral := refer(), ask=["second", "third"], diagnosis="nevus", outcome="clinic")
    due = referral.due_at
    sign(referral, "second", outcome="clinic", **suspicion)
    assert (referral.priority, referral.reply, news("referrer")) == ("urgent", None, ["cancer_suspected"])
    assert referral.due_at < due
    assert "suspects a cancer" in said(page(referral, "referrer"))
    assert (case_json(referral, "referrer")["opinions"], case_json(referral, "third")["cancer_suspected"]) == (
        [],
        False,
    )
    assert "suspects a cancer" not in page(referral, "third").text
    with pytest.raises(Conflict, match="stays so"):
        priorities.change_priority(referral=referral, actor=reviewer(), priority="routine", reason="A mole")


def test_a_suspicion_that_nobody_contests_goes_at_once():
    sign(referral := refer(), ask=["second"], diagnosis="melanoma", outcome="biopsy")
    assert (referral.priority, news("referrer")) == ("urgent", ["cancer_suspected", "answered_urgent"])
    assert "Urgent: a cancer is suspected." in letter_text(referral)


def test_bowens_disease_and_bcc_are_not_urgent():
    for diagnosis in ("SCC in situ", "BCC"):
        sign(referral := refer(), diagnosis=diagnosis, outcome="biopsy")
        assert referral.priority == "routine"


@pytest.fixture
def disputed():
    sign(referral := refer(), ask=["second"], diagnosis="nevus", advice="Leave it.")
    sign(referral, "second", diagnosis="melanoma", outcome="biopsy", advice="Excise.")
    return referral


def test_it_shows_on_the_worklist_and_a_party_takes_it_over_at_once(disputed):
    assert (
        "Opinions differ</span>" in worklist_page(),
        f"cases/{disputed.pk}/" in worklist_page("?show=disputed"),
    ) == (True, True)
    with pytest.raises(Conflict, match="is reviewing"):
        worklist.claim(referral=disputed, actor=reviewer("bystander"))
    approve(form_on(page(disputed, "second"), "send").send())
    assert ("Excise." in letter_text(disputed), "Leave it." in letter_text(disputed)) == (True, False)
    assert (news("reviewer")[-2:], "Opinions differ</span>" in worklist_page()) == (["taken_over", "overruled"], False)


def test_overruling_a_suspicion_needs_a_confirmation_and_the_referrer_still_sees_it(disputed):
    shown = form_on(page(disputed), "send").send()
    assert "second suspects a cancer that your letter does not name" in said(shown)
    approve(shown)
    text = letter_text(disputed)
    assert text.index("second suspects a cancer") < text.index("its plan stands") < text.index("Reassure")
    assert ("biopsy or excise" in text.lower(), news("second")[-1]) == (False, "overruled")


def test_time_only_ever_calls_people(disputed):
    reviewer("bystander")
    for _ in range(8):
        let_pass(disputed, days=30)
        replies.end_lapsed_claims()
        follow_ups.send_reminders()
    assert (seen_by("referrer", disputed).reply, news("bystander").count("still_disputed")) == (None, 5)


@pytest.fixture
def contested():
    sign(referral := refer(), diagnosis="nevus", advice="Leave it.")
    consultations.ask_colleagues(referral=referral, actor=reviewer(), colleagues=[reviewer("second")])
    sign(referral, "second", diagnosis="BCC", outcome="biopsy", advice="Excise.")
    return referral


def test_an_opinion_against_a_sent_reply_is_listed_until_someone_decides(contested):
    assert ("contested" in news("reviewer"), f"cases/{contested.pk}/" in worklist_page()) == (True, True)
    assert "does not name: Basal cell carcinoma. The opinions differ." in letter_text(contested)
    assert "it may be replaced" in client_for("referrer").get("/clinic/").text


@pytest.mark.parametrize(
    ("who", "step", "plan"),
    [("reviewer", "upheld", "reassure"), ("second", "replaced", "biopsy"), ("bystander", "replaced", "clinic")],
)
def test_any_reviewer_who_has_signed_decides_it(contested, who, step, plan):
    if who == "bystander":
        sign(contested, who, diagnosis="BCC", outcome="clinic")
    approve(form_on(page(contested, who), "send").send())
    contested.refresh_from_db()
    assert (steps(contested)[-1], contested.outcome, "disputed" in contested.concerns) == (step, plan, False)
    assert "may be replaced" not in letter_text(contested)
    assert api(contested, who, "reply/").status_code == 409


def test_a_correction_that_comes_round_leaves_no_disagreement(contested):
    opinions.add_addendum(referral=contested, actor=reviewer(), text="Excise it.", diagnosis="BCC", outcome="biopsy")
    assert contested.concerns == {"biopsy_awaited"}
    assert "agree on the diagnosis and the plan" in " ".join(page(contested, "referrer").text.split())
    assert "Leave it." not in letter_text(contested) + page(contested, "referrer").text


def test_a_correction_that_ends_it_sends_the_reply_even_from_the_worklist(disputed):
    let_pass(disputed, hours=1)
    replies.end_lapsed_claims()
    opinions.add_addendum(referral=disputed, actor=reviewer(), text="I agree.", diagnosis="melanoma", outcome="biopsy")
    assert disputed.reply.author == reviewer()


def test_correcting_the_reply_away_from_colleagues_opens_a_disagreement():
    sign(referral := refer(), ask=["second"], diagnosis="BCC", outcome="biopsy")
    sign(referral, "second", diagnosis="BCC", outcome="biopsy")
    opinions.add_addendum(referral=referral, actor=reviewer(), text="No.", diagnosis="nevus", outcome="reassure")
    assert ("disputed" in referral.concerns, news("second")[-1]) == (True, "contested")


def test_a_script_cannot_overrule_a_cancer_that_it_has_not_read():
    sign(referral := refer(), ask=["second"], diagnosis="melanoma", outcome="biopsy")
    case_json(referral, "second")
    api(referral, "second", "opinions/", diagnosis="nevus", outcome="reassure")
    assert api(referral, "second", "reply/").status_code == 409
    case_json(referral, "second")
    assert api(referral, "second", "reply/").status_code == 200


def test_a_blind_urgent_opinion_does_not_replace_a_reply_that_has_a_biopsy():
    first = sign(referral := refer(priority="urgent"), ask=["second"], diagnosis="nevus")
    api(referral, "referrer", "biopsy/", result="melanoma")
    sign(referral, "second", diagnosis="impetigo", outcome="treat", urgent=True)
    assert (referral.reply, "Do not rely on the reply" in letter_text(referral)) == (first, True)
