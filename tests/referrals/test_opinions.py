from contextlib import suppress
from functools import partial

import pytest
from django.core.exceptions import PermissionDenied
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations.errors import Conflict
from annotations.referrals.agreement import agreement_of
from annotations.referrals.reply_holds import reasons_to_hold
from annotations.referrals.services import biopsies, consultations, opinions, priorities, referring, replies, worklist
from concordance.errors import InputError
from tests.factories import ALL_ABSENT, at_once, client_for
from tests.referrals.support import answered, let_pass, news, refer, referrer, reviewer, seen_by, sign, steps

pytestmark = pytest.mark.django_db
BCC = {"AT": 1, "BCC": 1}


def post(referral, **given):
    opinion = {"answers": ALL_ABSENT, "outcome": "reassure", "advice": "", **given}
    return client_for(reviewer()).post(f"/api/v1/referrals/{referral.pk}/opinions/", opinion)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"answers": {"BCC": 1, "UL": 1}}, "PN"),
        ({"answers": {**ALL_ABSENT, "UL": 7}}, "UL"),
        ({"answers": {**ALL_ABSENT, "XX": 1}}, "XX"),
        ({"outcome": "ignore"}, "outcome"),
        ({"confidence": 9}, "confidence"),
        ({"diagnosis": "x" * 201}, "Diagnosis"),
        ({"differential": list("abcdef")}, "at most 5"),
        ({"colleagues": ["referrer"]}, "not another reviewer"),
        ({"colleagues": ["x" * 51_000]}, "150 characters"),
    ],
)
def test_a_bad_opinion_is_refused_by_name_and_claims_nothing(given, named):
    referral = refer()
    response = post(referral, **given)
    assert (response.status_code, named in response.content.decode()) == (400, True)
    assert (steps(referral), referral.opinions.count()) == (["submitted"], 0)


@pytest.mark.parametrize("confidence", [4, "4", 4.0, "High"])
def test_confidence_is_a_number_or_a_word(confidence):
    assert post(refer(), confidence=confidence).json()["confidence"] == 4


def test_a_signed_opinion_changes_only_by_addendum_even_after_closing():
    referral = answered()
    assert post(referral, outcome="biopsy").status_code == 409
    replies.close(referral=referral, actor=referrer())
    opinions.add_addendum(referral=referral, actor=reviewer(), text="I erred.", diagnosis="Melanoma", outcome="biopsy")
    reply = seen_by("referrer", referral).reply
    assert (reply.outcome, referral.outcome, reply.statement.diagnosis.words) == (
        "reassure",
        "biopsy",
        "Melanoma",
    )
    assert steps(referral) == [
        "submitted",
        "claimed",
        "signed",
        "answered",
        "closed",
        "addendum",
        "escalated",
        "replaced",
    ]
    assert news("referrer") == ["answered", "cancer_suspected", "replaced_urgent"]
    with pytest.raises(Conflict):
        opinions.add_addendum(referral=referral, actor=reviewer("colleague"), text="Not mine.")


MOVES = {
    "claim": lambda r: worklist.claim(referral=r, actor=reviewer()),
    "release": lambda r: worklist.release(referral=r, actor=reviewer()),
    "ask": lambda r: worklist.ask_for_information(referral=r, actor=reviewer(), text="How long?"),
    "inform": lambda r: referring.add_information(referral=r, actor=referrer(), text="A year."),
    "sign": sign,
    "prioritise": lambda r: priorities.change_priority(referral=r, actor=reviewer(), priority="urgent", reason="Eye"),
    "biopsy": lambda r: biopsies.record_biopsy(referral=r, actor=referrer(), result="bcc"),
    "close": lambda r: replies.close(referral=r, actor=referrer(), reason="Done"),
}


@pytest.mark.parametrize(
    ("reached_by", "state", "refused"),
    [
        ("inform", "submitted", {"release", "biopsy"}),
        ("claim", "in_review", {"biopsy"}),
        ("ask", "needs_information", {"release", "ask", "sign", "biopsy"}),
        ("sign", "answered", {"claim", "release", "ask", "sign", "prioritise"}),
        ("close", "closed", set(MOVES)),
    ],
)
def test_illegal_moves_are_refused(reached_by, state, refused):
    found = set()
    for name, move in MOVES.items():
        referral = refer()
        MOVES[reached_by](referral)
        try:
            move(referral)
        except Conflict:
            found.add(name)
            referral.refresh_from_db()
            assert referral.state == state
    assert found == refused


def test_a_case_is_closed_unanswered_only_with_a_reason():
    referral = refer()
    sign(referral, ask=["colleague"])
    with pytest.raises(InputError, match="why"):
        replies.close(referral=referral, actor=referrer())
    replies.close(referral=referral, actor=referrer(), reason="Wrong patient")
    assert (seen_by("referrer", referral).opinions, seen_by("colleague", referral).consultation) == ([], None)


@pytest.mark.parametrize("priority", ["routine", "urgent"])
def test_a_colleague_sees_no_finding_until_they_sign(priority):
    earlier, referral = answered(), refer(priority=priority)
    sign(referral, ask=["colleague"], answers=BCC, outcome="biopsy", advice="Telltale", diagnosis="Telltale")
    opinions.add_addendum(referral=referral, actor=reviewer(), text="Telltale")
    if priority == "urgent":
        biopsies.record_biopsy(referral=referral, actor=referrer(), result="bcc", note="Telltale")
        referring.add_information(referral=referral, actor=referrer(), text="Telltale")
    client, case = client_for(reviewer("colleague")), f"/clinic/cases/{referral.pk}/"
    telling = [f"/api/v1/referrals/{referral.pk}/", case, case + "reply/"]
    for url in (*telling, "/clinic/?show=all", "/api/v1/referrals/?show=all", f"/clinic/cases/{earlier.pk}/"):
        assert b"Telltale" not in client.get(url, follow=True).content
    assert client.get("/api/v1/referrals/", {"show": "all", "search": "Telltale"}).json()["count"] == 0
    assert sign(referral, "colleague").blind
    assert all(b"Telltale" in client.get(url, follow=True).content for url in telling)


def test_one_who_read_the_reply_before_being_asked_is_marked_not_blind():
    referral = answered()
    client_for(reviewer("colleague")).get(f"/clinic/cases/{referral.pk}/")
    consultations.ask_colleagues(referral=referral, actor=reviewer(), colleagues=[reviewer("colleague")])
    assert not sign(referral, "colleague").blind


def test_a_reply_waits_for_colleagues_and_goes_when_they_agree():
    referral = refer()
    first = sign(referral, ask=["second", "third"])
    sign(referral, "second")
    assert (referral.state, seen_by("referrer", referral).opinions) == ("in_review", [])
    consultations.decline(referral=referral, actor=reviewer("third"))
    assert seen_by("referrer", referral).reply == first


@pytest.mark.parametrize("ending", ["send", "addendum"])
def test_a_disagreement_holds_the_reply_until_a_person_ends_it(ending):
    referral = refer()
    first = sign(referral, ask=["colleague"])
    sign(referral, "colleague", outcome="monitor")
    let_pass(referral, hours=23)
    replies.end_lapsed_claims()
    assert (referral.reply, news("reviewer")) == (None, ["second_opinion", "disagreement"])
    if ending == "send":
        replies.send_reply(referral=referral, actor=reviewer())
    else:
        opinions.add_addendum(referral=referral, actor=reviewer(), text="Agreed.", outcome="monitor")
    assert seen_by("referrer", referral).reply == first


def test_an_urgent_case_never_waits_for_consensus():
    referral = refer(priority="urgent")
    assert sign(referral, ask=["colleague"]) == seen_by("referrer", referral).reply
    sign(referral, "colleague", outcome="biopsy")
    assert news("referrer") == ["answered_urgent", "second_opinion"]
    page = client_for(referrer()).get(f"/clinic/cases/{referral.pk}/").content.decode()
    assert "The opinions differ." in page
    assert "differ on the plan" in page


@pytest.mark.parametrize("holder_has_signed", [True, False])
def test_one_urgent_opinion_escalates_and_becomes_the_reply(holder_has_signed):
    referral = refer()
    consultations.ask_colleagues(
        referral=referral, actor=reviewer(), colleagues=[reviewer("second"), reviewer("third")]
    )
    if holder_has_signed:
        sign(referral)
    alarm = sign(referral, "second", urgent=True, diagnosis="Melanoma", outcome="biopsy")
    assert (referral.priority, seen_by("referrer", referral).reply) == ("urgent", alarm)
    assert (news("referrer"), news("reviewer")[-1]) == (
        ["cancer_suspected", "answered_urgent"],
        "taken_over" if holder_has_signed else "escalated",
    )
    if not holder_has_signed:
        assert sign(referral).blind


def test_an_urgent_opinion_after_the_reply_supersedes_it():
    referral = answered()
    consultations.ask_colleagues(referral=referral, actor=reviewer(), colleagues=[reviewer("colleague")])
    replies.close(referral=referral, actor=referrer())
    sign(referral, "colleague", urgent=True, diagnosis="Melanoma", outcome="biopsy")
    letter = client_for(referrer()).get(f"/clinic/cases/{referral.pk}/reply/").content.decode()
    assert letter.index("Melanoma") < letter.index("Superseded") < letter.index("reassure")
    assert news("referrer") == ["answered", "cancer_suspected", "replaced_urgent"]


def test_agreement_and_consensus_per_criterion():
    referral, _ = refer(), [reviewer(name, years=years) for name, years in (("a", 3), ("b", 20), ("c", 3))]
    sign(referral, "a", ask=["b", "c"], answers={"UL": 1, "BO": 1, "MG": 1, "ML": None, "SW": None})
    sign(referral, "b", answers={"UL": 0, "BO": 0, "MG": None, "ML": None, "SW": None})
    sign(referral, "c", answers={"UL": 1, "BO": None, "MG": 0, "ML": 1, "SW": None})
    rows = {
        r.key: (r.agreeing, r.assessed, r.consensus, r.status) for r in agreement_of(seen_by("a", referral).opinions)
    }
    assert [rows[key] for key in ("PN", "UL", "BO", "MG", "ML", "SW")] == [
        (3, 3, 0, "unanimous"),
        (2, 3, 1, "majority"),
        (1, 2, 0, "seniority"),
        (1, 2, None, "tie"),
        (1, 1, 1, "single"),
        (0, 0, None, "unread"),
    ]


ACTS = {
    **MOVES,
    "sign and ask": partial(sign, ask=["colleague"]),
    "consult": lambda r: consultations.ask_colleagues(referral=r, actor=reviewer(), colleagues=[reviewer("colleague")]),
    "differ": partial(sign, by="colleague", answers=BCC),
    "alarm": partial(sign, by="colleague", urgent=True),
    "decline": lambda r: consultations.decline(referral=r, actor=reviewer("colleague")),
    "take over": lambda r: worklist.claim(referral=r, actor=reviewer("colleague")),
    "send": lambda r: replies.send_reply(referral=r, actor=reviewer()),
    "wait": lambda r: (let_pass(r, days=30), replies.end_lapsed_claims()),
}


@pytest.mark.slow
@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(sorted(ACTS)), min_size=3, max_size=9))
@pytest.mark.both_databases
def test_whatever_happens_there_is_one_reply_at_most_and_no_urgent_opinion_lies_unsent(acts):
    with transaction.atomic():
        referral = refer()
        for act in acts:
            with suppress(InputError, PermissionDenied):
                ACTS[act](referral)
            referral.refresh_from_db()
            assert steps(referral).count("answered") == bool(referral.reply) == bool(referral.answered_at)
            assert bool(seen_by("referrer", referral).opinions) == bool(referral.reply)
            assert referral.reply or not referral.opinions.filter(urgent=True)
            if referral.priority == "urgent" and (held := worklist.held_opinion(referral)):
                assert reasons_to_hold(referral, held)
            assert bool(referral.waiting_since) == (referral.state == "needs_information")
        transaction.set_rollback(True)


@pytest.mark.django_db(transaction=True)
def test_colleagues_who_sign_at_once_release_one_reply():
    referral, names = refer(), ["second", "third", "fourth"]
    first = sign(referral, ask=names)
    at_once(*(partial(sign, seen_by(name, referral).referral, name) for name in names))
    case = seen_by("referrer", referral)
    assert (case.reply, len(case.opinions), news("referrer")) == (first, 4, ["answered"])
