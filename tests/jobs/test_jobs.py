import os
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from annotations.accounts.models import User
from annotations.jobs import broker, registry, runner, services, sweep
from annotations.jobs.isolated import call_isolated
from annotations.jobs.models import Job, State
from annotations.jobs.run import NotYet
from concordance.errors import InputError
from tests.factories import at_once, make_user, run_jobs
from tests.installation import wait_until

pytestmark = pytest.mark.django_db


@pytest.fixture
def kind(monkeypatch):
    """Registers a handler as the kind `test`."""
    monkeypatch.setitem(registry.kinds, "test", None)
    return lambda handler, **options: registry.job_kind("test", **{"backoff": 0, **options})(handler)


@pytest.fixture
def woken(monkeypatch):
    """The jobs sent to an empty broker. The real one holds what earlier tests sent, and the sweep spares a full one."""
    sent = []
    monkeypatch.setattr(broker, "wake", lambda job_id, kind: sent.append(job_id) or True)
    monkeypatch.setattr(broker, "backlog", lambda queue: 0)
    return sent


def age(seconds):
    Job.objects.update(
        due_at=timezone.now() - timedelta(seconds=seconds), woken_at=timezone.now() - timedelta(seconds=seconds)
    )


def test_a_job_runs_once_however_often_it_is_woken(kind):
    calls = []
    kind(lambda run, n: calls.append(n) or {"twice": 2 * n})
    job = services.start("test", params={"n": 21})
    assert [runner.run_job(job.pk) for _ in range(3)] == [True, False, False]
    job.refresh_from_db()
    assert (calls, job.state, job.result) == ([21], State.DONE, {"twice": 42})


def test_of_workers_that_race_for_a_job_one_gets_it(kind, transactional_db):
    kind(lambda run: None)
    job = services.start("test")
    assert sum(at_once(*[lambda: runner.run_job(job.pk)] * 4)) == 1


def test_a_burst_of_requests_is_one_run(kind):
    kind(lambda run: None)
    for _ in range(20):
        services.request("test", key="a")
    assert run_jobs() == 1


def test_a_request_during_a_run_brings_another_run(kind):
    runs = []

    def handler(run):
        runs.append(1)
        if len(runs) == 1:
            services.request("test", key="a")

    kind(handler)
    services.request("test", key="a")
    assert run_jobs() == 2


def test_work_that_is_rolled_back_leaves_no_job(kind):
    kind(lambda run: None)
    with transaction.atomic():
        services.request("test", key="a")
        transaction.set_rollback(True)
    assert not Job.objects.exists()


def test_a_job_that_always_crashes_ends_as_a_visible_failure(kind):
    kind(lambda run: 1 / 0, attempts=3)
    job = services.start("test")
    assert run_jobs() == 3
    job.refresh_from_db()
    assert job.state == State.FAILED
    assert "ZeroDivisionError" in job.error


def test_a_retry_waits_for_its_backoff(kind):
    kind(lambda run: 1 / 0, backoff=60)
    services.start("test")
    assert run_jobs() == 1
    assert Job.objects.get().due_at > timezone.now() + timedelta(seconds=50)


def test_bad_input_fails_at_once_with_its_message(kind):
    def handler(run):
        raise InputError("Row 3 is wrong.")

    kind(handler)
    services.start("test")
    assert run_jobs() == 1
    assert Job.objects.values_list("state", "error").get() == (State.FAILED, "Row 3 is wrong.")


def test_a_lapsed_lease_is_taken_over_until_the_attempts_are_spent(kind):
    def die(run):
        raise SystemExit

    kind(die, attempts=2)
    job = services.start("test")
    for _ in range(2):
        with pytest.raises(SystemExit):
            runner.run_job(job.pk)
        assert not runner.run_job(job.pk), "its lease still stands"
        age(1)
    runner.run_job(job.pk)
    job.refresh_from_db()
    assert job.state == State.FAILED
    assert "stopped 2 times" in job.error


def test_stopping_the_server_costs_a_job_no_attempt(kind):
    def interrupted(run):
        raise SystemExit

    kind(interrupted, attempts=1)
    job = services.start("test")
    with pytest.raises(SystemExit):
        runner.run_job(job.pk)
    services.hand_back_running()
    kind(lambda run: None, attempts=1)
    run_jobs()
    assert Job.objects.get().state == State.DONE


def test_a_cancelled_job_stores_nothing(kind):
    def handler(run):
        services.cancel(Job.objects.get())
        with transaction.atomic():
            make_user("stored")
            run.confirm()

    kind(handler)
    services.start("test")
    run_jobs()
    assert Job.objects.get().state == State.CANCELLED
    assert not User.objects.filter(username="stored").exists()


def test_the_sweep_wakes_only_what_is_due_and_unleased(kind, woken):
    kind(lambda run: None)
    lost, leased, done = (services.start("test") for _ in range(3))
    age(5)
    Job.objects.filter(pk=leased.pk).update(state=State.RUNNING, due_at=timezone.now() + timedelta(seconds=9))
    Job.objects.filter(pk=done.pk).update(state=State.DONE)
    assert (sweep.wake_overdue(), sweep.wake_overdue()) == (1, 0)
    assert woken == [lost.pk]


def test_a_worker_gets_a_moment_to_renew_a_lease_that_has_just_been_found_lapsed(kind, woken):
    kind(lambda run: None)
    services.start("test")
    age(600)
    Job.objects.update(state=State.RUNNING, due_at=timezone.now() - timedelta(seconds=60))
    assert sweep.wake_overdue() == 0
    Job.objects.update(woken_at=timezone.now() - sweep.WAKE_AGAIN_AFTER)
    assert sweep.wake_overdue() == 1


def test_messages_do_not_pile_up_while_no_worker_reads_them(kind, monkeypatch):
    monkeypatch.setattr(sweep, "MOST_PER_SWEEP", (broker.backlog("long") or 0) + 3)
    kind(lambda run: None)
    services.start("test")
    for _ in range(10):
        age(5)
        sweep.wake_overdue()
    assert broker.backlog("long") == sweep.MOST_PER_SWEEP


@pytest.mark.parametrize(
    ("function", "state", "error"),
    [("refuse", State.FAILED, "Too few cases."), ("crash", State.FAILED, "ChildProcessError")],
)
def test_an_isolated_failure_reaches_the_job(kind, transactional_db, function, state, error):
    kind(lambda run: call_isolated(run, f"tests.jobs.handlers.{function}"), attempts=1)
    services.start("test")
    run_jobs()
    assert Job.objects.get().state == state
    assert error in Job.objects.get().error


def test_isolated_code_runs_in_another_process(kind, transactional_db):
    kind(lambda run: call_isolated(run, "tests.jobs.handlers.add", a=2, b=3))
    services.start("test")
    run_jobs()
    result = Job.objects.get().result
    assert result["sum"] == 5
    assert result["pid"] != os.getpid()


def test_cancelling_ends_the_isolated_process(kind, transactional_db):
    kind(lambda run: call_isolated(run, "tests.jobs.handlers.linger"))
    job = services.start("test")

    def cancel_once_started():
        pid = wait_until(lambda: Job.objects.get().done)
        services.cancel(job)
        return pid

    _, pid = at_once(run_jobs, cancel_once_started)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_job_that_puts_itself_off_uses_up_no_attempt(kind):
    runs = []

    def handler(run):
        runs.append(1)
        if len(runs) < 5:
            raise NotYet(0)

    kind(handler, attempts=2)
    job = services.start("test")
    assert run_jobs() == 5
    job.refresh_from_db()
    assert job.state == State.DONE


@pytest.mark.parametrize(("state", "seconds"), [(State.QUEUED, 0), (State.RUNNING, 10), (State.QUEUED, 900)])
def test_a_lease_or_wait_keeps_its_length_when_the_clock_is_set_back(kind, state, seconds):
    kind(lambda run: None)
    job, then = services.start("test"), timezone.now() + timedelta(hours=1)
    Job.objects.update(state=state, woken_at=then, due_at=then + timedelta(seconds=seconds))
    sweep.wake_overdue()
    job.refresh_from_db()
    assert (job.due_at - timezone.now()).total_seconds() == pytest.approx(seconds, abs=5)
    assert run_jobs() == (seconds == 0)


def test_the_pause_after_a_failure_keeps_its_length_when_the_clock_is_set_back(kind):
    kind(lambda run: None)
    services.request("test", key="a")
    then = timezone.now() + timedelta(hours=1)
    Job.objects.update(state=State.FAILED, woken_at=then, due_at=then + timedelta(seconds=30))
    services.request("test", key="a")
    assert (Job.objects.get().due_at - timezone.now()).total_seconds() == pytest.approx(30, abs=5)
