from contextlib import suppress
from functools import partial

import pytest
from django.core.exceptions import PermissionDenied
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations.referrals.services import (
    biopsies,
    consultations,
    opinions,
    priorities,
    referring,
    replies,
    worklist,
)
from concordance.errors import InputError
from tests.factories import at_once, client_for
from tests.referrals.support import (
    approve,
    let_pass,
    news,
    page,
    photo,
    refer,
    referrer,
    reviewer,
    seen_by,
    sign,
    signing_form,
    steps,
)
from tests.writes.forms import form_on, said

pytestmark = pytest.mark.django_db
OPINION = {"diagnosis": "Nevus", "outcome": "reassure", "advice": "Leave it."}


def inform(referral, text="It has doubled.", **more):
    referring.add_information(referral=referral, actor=referrer(), text=text, **more)


def wait(referral, **time):
    let_pass(referral, **time)
    replies.end_lapsed_claims()
    referral.refresh_from_db()


@pytest.fixture
def disputed():
    referral = refer()
    sign(referral, ask=["second", "third"], diagnosis="Nevus", outcome="clinic")
    for name in ("second", "third"):
        sign(referral, name, diagnosis="Suspected BCC", outcome="clinic")
    return referral


def test_different_diagnoses_hold_the_reply_and_are_not_called_agreement(disputed):
    assert disputed.reply is None
    assert (news("reviewer").count("disagreement"), news("second")[-1]) == (1, "differed")
    assert "will not go by itself" in said(page(disputed))
    assert client_for(reviewer()).get(f"/api/v1/referrals/{disputed.pk}/").json()["holds"] == ["disagreement"]
    approve(form_on(page(disputed), "send").send())
    for name in ("reviewer", "second", "referrer"):
        assert "differ on the diagnosis" in page(disputed, name).text
        assert "reviewers agree" not in page(disputed, name).text


def test_time_hands_a_disagreement_to_people(disputed):
    reviewer("fourth")
    wait(disputed, hours=25)
    assert (disputed.reply, disputed.state, steps(disputed)[-1]) == (None, "submitted", "held_back")
    assert [news(name)[-1] for name in ("reviewer", "second", "fourth")] == ["lapsed", "held_back", "held_back"]
    wait(disputed, days=30)
    approve(form_on(page(disputed, "second"), "send").send())
    assert seen_by("referrer", disputed).reply.diagnosis == "Suspected BCC"


def test_a_new_reviewer_can_finish_it_and_is_blind_until_they_sign(disputed):
    reviewer("fourth")
    form_on(page(disputed), "release").send()
    assert worklist.claim_next(actor=reviewer("fourth")) == disputed
    before = page(disputed, "fourth")
    assert "needs a decision" in said(before)
    assert "Suspected BCC" not in before.text
    approve(form_on(before, "sign").send(**OPINION))
    assert seen_by("referrer", disputed).reply is None
    approve(form_on(page(disputed, "fourth"), "send").send())
    assert seen_by("referrer", disputed).reply.author == reviewer("fourth")


def test_an_urgent_priority_calls_colleagues_sooner_but_sends_nothing(disputed):
    priorities.change_priority(referral=disputed, actor=reviewer("second"), priority="urgent", reason="Suspicious")
    wait(disputed, minutes=31)
    assert (disputed.reply, disputed.state, news("third")[-1]) == (None, "submitted", "urgent")


def test_what_others_add_does_not_put_off_the_call(disputed):
    wait(disputed, hours=20)
    inform(disputed)
    wait(disputed, hours=5)
    assert disputed.state == "submitted"


def test_an_urgent_opinion_goes_whatever_holds_the_reply():
    sign(referral := refer(), ask=["second"], diagnosis="Nevus")
    inform(referral)
    assert sign(referral, "second", diagnosis="Melanoma", urgent=True) == referral.reply


def test_an_addendum_that_comes_round_ends_the_disagreement():
    first = sign(referral := refer(), ask=["second"], diagnosis="Nevus", outcome="biopsy")
    sign(referral, "second", answers={"BCC": 1}, outcome="biopsy")
    opinions.add_addendum(referral=referral, actor=reviewer(), text="I agree.", diagnosis="BCC")
    assert referral.reply == first
    assert "agree on the diagnosis and the plan" in page(referral, "referrer").text


@pytest.mark.parametrize("then", ["agrees", "declines", "is silent"])
def test_new_information_holds_a_signed_opinion(then):
    first = sign(referral := refer(), ask=["second"])
    inform(referral)
    assert news("reviewer")[-1] == "reconsider"
    if then == "agrees":
        sign(referral, "second")
    elif then == "declines":
        consultations.decline(referral=referral, actor=reviewer("second"))
    wait(referral, days=30)
    assert (referral.reply, news("second")[-1]) == (None, "held_back")
    assert "new information since you signed" in said(page(referral))
    approve(form_on(page(referral), "send").send())
    assert seen_by("referrer", referral).reply == first


def test_a_better_photo_is_not_answered_with_the_old_opinion():
    sign(referral := refer(), ask=["second"])
    worklist.ask_for_information(referral=referral, actor=reviewer(), text="A sharper one.", photos=True)
    inform(referral, "", photos=[photo()])
    worklist.claim(referral=referral, actor=reviewer())
    wait(referral, days=30)
    assert (referral.reply, referral.state) == (None, "submitted")


def test_a_reply_is_not_sent_over_an_opinion_that_its_sender_has_not_seen():
    sign(referral := refer(), ask=["second"])
    form = form_on(page(referral), "send")
    sign(referral, "second", diagnosis="Melanoma", outcome="biopsy")
    refused = signing_form(form.send()).send()
    assert "second signed an opinion: Melanoma; biopsy or excise (urgent)." in said(refused)
    assert seen_by("referrer", referral).reply is None


def test_a_case_is_not_closed_over_an_unread_addendum():
    sign(referral := refer())
    form = form_on(page(referral, "referrer"), "close")
    opinions.add_addendum(referral=referral, actor=reviewer(), text="Recall the patient.")
    assert "Recall the patient." in said(form.client.get(form.send().url))
    assert "closed" not in steps(referral)


def test_a_biopsy_result_is_not_replaced_unseen():
    sign(referral := refer())
    form = form_on(page(referral, "referrer"), "biopsy")
    biopsies.record_biopsy(referral=referral, actor=reviewer(), result="melanoma")
    assert "recorded the biopsy result: Melanoma." in said(form.send(result="nevus"))
    assert referral.biopsies.get().result == "melanoma"


@pytest.mark.django_db(transaction=True)
def test_information_that_races_a_signature_comes_after_it_or_stops_it():
    reviewer()
    for _ in range(4):
        form = signing_form(form_on(page(referral := refer()), "sign").send(**OPINION))
        at_once(form.send, partial(inform, referral))
        assert steps(referral)[1:] in (["informed"], ["claimed", "signed", "answered", "informed"])


ACTS = {
    "sign and ask": partial(sign, ask=["second", "third"], diagnosis="Nevus"),
    "agree": partial(sign, by="second", diagnosis="naevus"),
    "differ": partial(sign, by="third", diagnosis="Melanoma"),
    "decline": lambda r: consultations.decline(referral=r, actor=reviewer("third")),
    "ask": lambda r: worklist.ask_for_information(referral=r, actor=reviewer(), text="How long?"),
    "inform": inform,
    "claim": lambda r: worklist.claim(referral=r, actor=reviewer()),
    "take over": lambda r: worklist.claim(referral=r, actor=reviewer("third")),
    "prioritise": lambda r: priorities.change_priority(referral=r, actor=reviewer(), priority="urgent", reason="Eye"),
    "wait": partial(wait, days=30),
}


@pytest.mark.slow
@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(sorted(ACTS)), min_size=2, max_size=7))
@pytest.mark.both_databases
def test_no_reply_goes_by_itself_against_an_opinion_or_news_and_none_is_stuck(acts):
    with transaction.atomic():
        referral, informed_since = refer(), {}
        for act in ["sign and ask", *acts, "wait"]:
            with suppress(InputError, PermissionDenied):
                ACTS[act](referral)
                if act == "inform":
                    informed_since = dict.fromkeys(referral.opinions.all(), True)
            referral.refresh_from_db()
            if referral.reply:
                assert len({opinion.diagnosis == "Melanoma" for opinion in referral.opinions.all()}) == 1
                assert referral.reply not in informed_since
                break
        else:
            assert referral.state in ("submitted", "needs_information")
            replies.send_reply(referral=referral, actor=reviewer())
            assert referral.reply
        transaction.set_rollback(True)


def test_a_case_left_to_a_colleague_does_not_come_back_as_the_next(disputed):
    later = refer()
    form_on(page(disputed), "release").send()
    assert worklist.claim_next(actor=reviewer()) == later
    assert worklist.claim_next(actor=reviewer("second")) == disputed


def test_only_reviewers_see_the_criteria_of_second_opinions():
    sign(referral := refer(), ask=["second"], diagnosis="Psoriasis", answers={"UL": 1}, findings="")
    sign(referral, "second", diagnosis="Eczema")
    text = page(referral, "referrer").text
    assert "name different diagnoses of the same class" in text
    assert ("ulceration" in text.lower(), "Ulceration" in page(referral).text) == (False, True)
