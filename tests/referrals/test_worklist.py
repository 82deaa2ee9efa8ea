from contextlib import suppress
from datetime import timedelta
from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotations.errors import Conflict
from annotations.jobs.registry import chores
from annotations.referrals import selectors
from annotations.referrals.services import priorities, referring, replies, worklist
from concordance.errors import InputError
from tests.factories import at_once, client_for, make_user
from tests.referrals.support import answered, let_pass, news, photo, refer, referrer, reviewer, seen_by, sign, steps

pytestmark = pytest.mark.django_db


def listed(**filters):
    return list(selectors.worklist(reviewer(), **filters))


def test_cases_come_by_priority_then_due_time_and_overdue_ones_are_marked():
    done, new, old, urgent, soon = answered(), refer(), refer(), refer(priority="urgent"), refer(priority="soon")
    let_pass(old, days=15)
    rows = client_for(reviewer()).get("/api/v1/referrals/").json()["results"]
    assert [(row["id"], row["overdue"]) for row in rows] == [(r.pk, r == old) for r in (urgent, soon, old, new)]
    assert listed(show="all") == [urgent, soon, old, new, done]
    assert (listed(show="overdue"), listed(priority="soon"), listed(show="answered")) == ([old], [soon], [done])


def test_search_finds_every_word_or_a_number():
    cheek, nose = refer(patient="ÁB-x", history="Grew by 50%"), refer(site="Nose", history="Bleeding", patient="Q")
    assert listed(search="áb-X") == listed(search="%") == listed(search=f"#{cheek.pk}") == [cheek]
    assert listed(search="BLEED nose") == [nose]
    assert listed(search="bleed cheek") == listed(search="9" * 30) == []


def test_due_times_are_configurable_and_keep_their_order():
    admin, before = make_user("admin", admin=True), refer(priority="urgent")
    worklist.set_targets(hours={"urgent": 4}, actor=admin)
    after = refer(priority="urgent")
    assert [r.due_at - r.created_at for r in (before, after)] == [timedelta(hours=24), timedelta(hours=4)]
    for hours in ({"urgent": 100}, {"soon": 0}):
        with pytest.raises(InputError):
            worklist.set_targets(hours=hours, actor=admin)
    assert selectors.target_hours() == {"urgent": 4, "soon": 72, "routine": 336}


def test_a_change_of_priority_needs_a_reason_and_moves_the_due_time():
    other, referral = refer(priority="soon"), refer()
    with pytest.raises(InputError, match="reason"):
        priorities.change_priority(referral=referral, actor=reviewer(), priority="urgent", reason=" ")
    priorities.change_priority(referral=referral, actor=reviewer(), priority="urgent", reason="Near the eye")
    event = referral.events.last()
    assert (event.detail, event.text, event.actor) == ("Routine → Urgent", "Near the eye", reviewer())
    assert referral.due_at - referral.created_at == timedelta(hours=24)
    assert listed() == [referral, other]


def test_a_model_moves_a_case_up_never_down_and_unseen_until_one_has_signed():
    first, lifted, urgent = refer(), refer(), refer(priority="urgent")
    assert worklist.move_up(referral=lifted, priority="soon")
    assert not worklist.move_up(referral=urgent, priority="soon")
    assert (listed(), lifted.priority) == ([urgent, lifted, first], "routine")
    assert [event.step for event in seen_by("reviewer", lifted).timeline] == ["submitted"]
    priorities.change_priority(referral=lifted, actor=reviewer(), priority="routine", reason="Plainly benign")
    assert not worklist.move_up(referral=lifted, priority="soon")
    assert listed() == [urgent, first, lifted]
    sign(lifted)
    assert "moved_up" in [event.step for event in seen_by("reviewer", lifted).timeline]


def test_an_abandoned_claim_lapses_and_a_renewed_one_does_not():
    abandoned, renewed = refer(), refer()
    for referral in (abandoned, renewed):
        worklist.claim(referral=referral, actor=reviewer())
        let_pass(referral, minutes=20)
    worklist.claim(referral=renewed, actor=reviewer())
    for referral in (abandoned, renewed):
        let_pass(referral, minutes=20)
    assert replies.end_lapsed_claims in chores
    replies.end_lapsed_claims()
    assert (listed(show="unclaimed"), listed(show="mine")) == ([abandoned], [renewed])
    assert (steps(abandoned), news("reviewer")) == (["submitted", "claimed", "lapsed"], ["lapsed"])
    assert sign(abandoned) == abandoned.reply


def test_an_urgent_case_that_is_let_go_calls_the_other_reviewers_again():
    _, referral = reviewer("colleague"), refer(priority="urgent")
    worklist.claim(referral=referral, actor=reviewer())
    worklist.release(referral=referral, actor=reviewer())
    assert (news("colleague"), news("reviewer")) == (["urgent", "urgent"], [])


def test_a_lapsed_claim_can_be_taken_before_the_sweep():
    referral = refer()
    worklist.claim(referral=referral, actor=reviewer())
    with pytest.raises(Conflict, match="reviewer is reviewing"):
        sign(referral, "colleague")
    let_pass(referral, minutes=31)
    assert sign(referral, "colleague") == referral.reply


def test_the_clock_stops_while_the_referrer_is_asked():
    referral = refer(priority="urgent")
    worklist.ask_for_information(referral=referral, actor=reviewer(), text="It is blurred.", photos=True)
    let_pass(referral, days=5)
    assert (referral.state, referral.is_overdue, listed(show="overdue")) == ("needs_information", False, [])
    referring.add_information(referral=referral, actor=referrer(), photos=[photo()])
    assert (referral.state, referral.photos.count()) == ("submitted", 2)
    assert abs(referral.due_at - timezone.now() - timedelta(hours=24)) < timedelta(minutes=1)
    assert (news("referrer"), news("reviewer")) == (["information_asked"], ["informed"])


@pytest.mark.parametrize("url", ["/clinic/", "/api/v1/referrals/"])
def test_the_number_of_queries_does_not_grow_with_the_list(url):
    client, counts = client_for(reviewer()), []
    for batch in range(2):
        for number in range(1 + 5 * batch):
            sign(refer(f"referrer{number}"), f"reviewer{number}", ask=["reviewer"])
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_pages_of_the_api_cover_the_list_once(monkeypatch):
    monkeypatch.setattr("annotations.referrals.api.cases.WORKLIST.size", 2)
    numbers, client = [refer().pk for _ in range(3)], client_for(reviewer())
    first = client.get("/api/v1/referrals/").json()
    second = client.get(first["next"]).json()
    assert ([row["id"] for row in first["results"] + second["results"]], second["next"]) == (numbers, None)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("act", [lambda r, name: worklist.claim(referral=r, actor=reviewer(name)), sign])
def test_of_reviewers_who_act_at_once_exactly_one_gets_the_case(act):
    names, referral = [reviewer(f"reviewer{number}").username for number in range(5)], refer()

    def attempt(name):
        with suppress(Conflict):
            act(seen_by(name, referral).referral, name)
            return name

    (winner,) = filter(None, at_once(*(partial(attempt, name) for name in names)))
    referral.refresh_from_db()
    assert (referral.reviewer.username, steps(referral).count("claimed")) == (winner, 1)
    assert not referral.opinions.exclude(author=referral.reviewer)


@pytest.mark.django_db(transaction=True)
def test_reviewers_who_ask_for_the_next_case_at_once_get_different_ones():
    referrals, people = [refer() for _ in range(4)], [reviewer(f"reviewer{number}") for number in range(5)]
    taken = at_once(*(partial(worklist.claim_next, actor=person) for person in people))
    assert sorted(referral.pk if referral else 0 for referral in taken) == [0, *(r.pk for r in referrals)]
