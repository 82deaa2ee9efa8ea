from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotations.jobs.models import Job, Presence, State
from annotations.jobs.presence import ROLES
from annotations.jobs.registry import kinds
from annotations.jobs.runner import run_job
from annotations.studies.services.revisions import RECOMPUTE_JOB, request_recompute
from tests.factories import client_for, import_labels, make_study, make_user, run_jobs


@pytest.fixture
def study(transactional_db):
    """Committed, since /healthz has a connection of its own."""
    Presence.objects.bulk_create(Presence(role=role, host="a", seen_at=timezone.now()) for role in ROLES)
    study = make_study("secret-trial")
    import_labels(study, "image,rater,PN\na,D1,1\n")
    return study


def status_page():
    return client_for(make_user("admin", admin=True)).get("/status/").text


def test_all_is_well(study, client):
    run_jobs()
    assert client.get("/healthz").json() == {
        "status": "ok",
        "database": True,
        "broker": True,
        "workers": {"live": True, "long": True, "scheduler": True},
        "lag_seconds": {"live": 0, "long": 0},
        "failed_jobs": 0,
        "failing_results": 0,
    }
    assert "keeping up" in status_page()


def test_a_silent_worker_and_its_lag_are_reported_but_readings_go_on(study, client):
    then = timezone.now() - timedelta(minutes=10)
    Presence.objects.filter(role="live").update(seen_at=then)
    Job.objects.update(due_at=then)
    response = client.get("/healthz")
    health = response.json()
    assert (response.status_code, health["status"], health["workers"]["live"]) == (200, "degraded", False)
    assert 600 <= health["lag_seconds"]["live"] < 700
    assert all(word in status_page() for word in ("Silent", "Behind"))


def test_a_failure_is_counted_for_anyone_and_named_only_to_admins(study, client):
    Job.objects.update(state=State.FAILED, error="Out of memory", finished_at=timezone.now() - timedelta(days=3))
    Job.objects.create(kind="old", state=State.FAILED, finished_at=timezone.now() - timedelta(days=3))
    response = client.get("/healthz")
    assert response.json()["failed_jobs"] == 1
    for said in (study.slug, "Out of memory"):
        assert said in status_page()
        assert said not in response.text


@pytest.mark.parametrize("during_the_run", [True, False])
def test_a_recompute_that_always_crashes_stays_visible_and_pauses_while_readings_come(
    study, monkeypatch, during_the_run
):
    def crash(run, **params):
        if during_the_run:
            request_recompute(study)
        raise ZeroDivisionError

    def shown():
        results = admin.get(f"/studies/{study.slug}/results/").text
        degraded = admin.get("/healthz").json()["status"] == "degraded"
        return {degraded, "ZeroDivisionError" in results, "ZeroDivisionError" in status_page()}

    admin, job = client_for(make_user("admin", admin=True)), Job.objects.get()
    with monkeypatch.context() as broken:
        broken.setitem(kinds, RECOMPUTE_JOB, replace(kinds[RECOMPUTE_JOB], handler=crash, attempts=1))
        assert run_job(job.pk)
        request_recompute(study)
        assert (run_job(job.pk), shown()) == (False, {True})
        Job.objects.update(due_at=timezone.now())
        assert (run_jobs(), shown()) == (1, {True})
    admin.post(f"/api/v1/jobs/{job.pk}/retry/")
    assert shown() == {True}
    assert (run_jobs(), shown()) == (1, {False})


def test_a_database_that_takes_no_writes_is_down(db, client, monkeypatch):
    if connection.vendor == "sqlite":
        monkeypatch.setattr("frontend.operations.vitals.LEAST_FREE_BYTES", 2**70)
    else:
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "options", "-c default_transaction_read_only=on")
    assert client.get("/healthz").status_code == 503
