from datetime import timedelta

import pytest
from django.utils import timezone
from statsmodels.stats.proportion import proportion_confint

from annotations.referrals.models import Referral
from annotations.referrals.service_figures import service_figures
from annotations.referrals.services import biopsies, consultations, replies, worklist
from tests.factories import client_for
from tests.referrals.support import let_pass, refer, referrer, reviewer, sign

pytestmark = pytest.mark.django_db


def test_volume_time_overdue_share_and_outcomes():
    for hours, outcome in ((2, "reassure"), (10, "biopsy"), (30, "biopsy")):
        referral = refer(priority="urgent")
        let_pass(referral, hours=hours)
        sign(referral, outcome=outcome)
    overdue, waiting, cancelled, long_ago, _not_due = (refer() for _ in range(5))
    worklist.ask_for_information(referral=waiting, actor=reviewer(), text="How long?")
    replies.close(referral=cancelled, actor=referrer(), reason="Sent twice")
    for referral, days in ((overdue, 20), (waiting, 20), (cancelled, 20), (long_ago, 400)):
        let_pass(referral, days=days)
    figures = service_figures(timezone.localdate() - timedelta(days=30))
    overall = figures.overall
    assert (overall.referred, overall.answered, overall.open, overall.late, overall.overdue.n) == (7, 3, 3, 2, 4)
    assert (overall.median_hours, overall.p90_hours) == pytest.approx((10, 26), abs=0.02)
    assert figures.by_priority["urgent"].overdue.value == pytest.approx(1 / 3)
    assert sum(month.referred for month in figures.by_month.values()) == 7
    assert {row.outcome: row.count for row in figures.outcomes if row.count} == {"reassure": 1, "biopsy": 2}


def test_ppv_counts_blind_calls_of_bcc_against_the_latest_conclusive_biopsy():
    for call, results in ((1, "bcc"), (1, "bcc nevus"), (1, "inconclusive"), (1, ""), (0, "bcc"), (1, "scc bcc")):
        referral = refer()
        sign(referral, answers={"BCC": call})
        for result in results.split():
            biopsies.record_biopsy(referral=referral, actor=referrer(), result=result)
    sign(refer(), "unproven", answers={"BCC": None})
    client = client_for(reviewer("hindsight"))
    client.get(f"/api/v1/referrals/{referral.pk}/")
    consultations.ask_colleagues(referral=referral, actor=reviewer(), colleagues=[reviewer("hindsight")])
    sign(referral, "hindsight", answers={"BCC": 1})
    first, second = client.get("/api/v1/clinic/figures/").json()["reviewers"]
    assert (first["opinions"], first["called_bcc"], first["confirmed"], first["ppv"]["n"]) == (6, 5, 2, 3)
    assert first["ppv"]["ci"] == pytest.approx(proportion_confint(2, 3, method="wilson"))
    assert (second["name"], second["ppv"]["value"]) == ("unproven", None)


def test_an_empty_service_has_reasons_in_place_of_numbers():
    overall = client_for(reviewer()).get("/api/v1/clinic/figures/").json()["overall"]
    assert (overall["median_hours"], overall["overdue"]["value"]) == (None, None)
    assert overall["overdue"]["reason"]


def test_an_escalated_case_counts_under_the_priority_that_set_its_due_time():
    after_the_reply, by_the_reply = refer(), refer()
    for referral in (after_the_reply, by_the_reply):
        let_pass(referral, days=10)
        sign(referral, urgent=referral == by_the_reply)
    consultations.ask_colleagues(referral=after_the_reply, actor=reviewer(), colleagues=[reviewer("colleague")])
    sign(after_the_reply, "colleague", urgent=True)
    rows = service_figures().by_priority
    assert (after_the_reply.priority, rows["urgent"].referred, rows["routine"].answered, rows["routine"].late) == (
        "urgent",
        0,
        2,
        0,
    )


def test_months_are_those_of_the_sites_time_zone():
    for moment in ("2025-12-31T22:59:59Z", "2025-12-31T23:00:00Z", "2026-03-31T21:59:59Z", "2026-03-31T22:00:00Z"):
        Referral.objects.filter(pk=refer().pk).update(created_at=moment)
    with timezone.override("Europe/Madrid"):
        months = service_figures().by_month
    assert [(month, row.referred) for month, row in months.items()] == [
        (month, 1) for month in ("2025-12", "2026-01", "2026-03", "2026-04")
    ]
