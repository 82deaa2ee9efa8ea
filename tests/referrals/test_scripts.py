"""Stale and doubled writes, from a user of the API alone."""

import pytest

from annotations.referrals.services import referring
from tests.factories import ALL_ABSENT, client_for
from tests.referrals.support import answered, news, refer, referrer, reviewer, sign, steps

pytestmark = pytest.mark.django_db
OPINION = {"answers": ALL_ABSENT, "outcome": "reassure"}


def look(referral):
    return client_for(reviewer()).get(f"/api/v1/referrals/{referral.pk}/")


def post(referral, route, **body):
    url = f"/api/v1/referrals/{referral.pk}/{route}/"
    return client_for(reviewer()).post(url, body, content_type="application/json").status_code


def inform(referral):
    referring.add_information(referral=referral, actor=referrer(), text="Wrong patient's photo.")


@pytest.mark.parametrize("begin", [look, lambda referral: post(referral, "claim")])
def test_an_opinion_is_not_signed_over_unseen_information(begin):
    begin(referral := refer())
    inform(referral)
    assert post(referral, "opinions", **OPINION) == 409
    assert "signed" not in steps(referral)
    look(referral)
    assert post(referral, "opinions", **OPINION) == 201
    assert steps(referral)[-1] == "answered"


def test_an_urgent_opinion_raises_the_alarm_all_the_same_but_its_letter_waits():
    look(referral := refer())
    inform(referral)
    assert post(referral, "opinions", **OPINION, urgent=True) == 201
    assert (steps(referral)[-1], news("referrer"), post(referral, "reply")) == ("escalated", ["open_urgently"], 409)
    assert look(referral).json()["holds"] == ["information"]
    assert post(referral, "reply") == 200


@pytest.mark.parametrize("then", [inform, lambda referral: sign(referral, "second", outcome="biopsy")])
def test_a_reply_is_not_sent_over_an_unseen_reason_to_hold_it(then):
    sign(referral := refer(), ask=["second"])
    look(referral)
    then(referral)
    assert post(referral, "reply") == 409
    assert look(referral).json()["holds"]
    assert post(referral, "reply") == 200


def test_an_unseen_opinion_that_agrees_stops_no_reply():
    sign(referral := refer(), ask=["second", "third"])
    look(referral)
    sign(referral, "second")
    assert post(referral, "reply") == 200


@pytest.mark.parametrize(
    ("route", "step", "first", "other"),
    [
        ("addenda", "addendum", {"text": "Recall."}, {"text": "Recall.", "outcome": "biopsy"}),
        ("biopsy", "biopsy", {"result": "nevus"}, {"result": "dermatofibroma"}),
    ],
)
def test_a_repeat_acts_once_but_a_change_back_counts(route, step, first, other):
    referral = answered()
    assert [post(referral, route, **first) for _ in range(2)] == [201, 201]
    assert steps(referral).count(step) == news("referrer").count(step) == 1
    post(referral, route, **other)
    post(referral, route, **first)
    assert steps(referral).count(step) == 3
