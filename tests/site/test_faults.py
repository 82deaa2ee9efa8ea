"""The short form of `benchmarks/fault_drill.py`: the same faults, each mended at once."""

import sqlite3
import time
from contextlib import closing, contextmanager

import psutil
import psycopg2
import pytest

from tests.factories import picture
from tests.installation import OneMachine, Production, wait_until
from tests.shared_data import unavailable
from tests.site.drill import faults
from tests.site.drill.scene import HOPELESS, SETTINGS, Drill

pytestmark = pytest.mark.timeout(1800)


@pytest.fixture(scope="module", params=[OneMachine, pytest.param(Production, marks=pytest.mark.production)])
def drill(request):
    if request.param is Production and not Production.available():
        unavailable("PostgreSQL or Redis is not installed")
    # A fast PostgreSQL acknowledges before it writes, and the drill does catch it losing readings.
    with Production(fast=False, **SETTINGS) if request.param is Production else OneMachine(**SETTINGS) as site:
        yield Drill(site)


@pytest.fixture(autouse=True)
def _show_logs(drill):
    yield
    print(drill.site.logs()[-8000:])


def test_no_fault_loses_a_reading_and_the_results_catch_up(drill):
    def suffer(*chosen):
        for fault in chosen:
            with fault(drill):
                if fault not in faults.STOPS_LABELLING:
                    drill.raters.wait_for_more()
            drill.raters.wait_for_more()

    with drill.raters:
        suffer(faults.web_killed, faults.store_refuses_writes)
        with faults.worker_killed_in_an_import(drill):
            suffer(faults.idle_pool_processes_killed, faults.pool_process_killed_in_a_recompute)
        hopeless = drill.start_jobs(*HOPELESS)
        suffer(faults.worker_killed_in_a_recompute)
        drill.catch_up()
        for job, reason in zip(hopeless, HOPELESS.values(), strict=True):
            assert reason in drill.failure_of(job)
        if isinstance(drill.site, Production):
            suffer(faults.redis_killed, faults.redis_hanging, faults.postgres_killed)
    drill.verify()


def test_slow_jobs_hold_up_neither_quick_jobs_nor_results(drill):
    slow = drill.start_jobs(*["slow"] * 5)

    def states():
        return sorted(drill.job(pk)["state"] for pk in slow)

    wait_until(lambda: states().count("running") >= 3, every=0.5)
    assert drill.ended(*drill.start_jobs("quick"))["state"] == "done"
    drill.upload(("late.png", picture())).raise_for_status()
    drill.verify()
    assert states() == ["queued"] * 2 + ["running"] * 3
    (drill.site.home / "finish").touch()
    assert [drill.ended(pk)["state"] for pk in slow] == ["done"] * 5


def test_a_process_forked_to_refill_the_pool_inherits_no_database_connection(drill):
    """The parent is made to wait, connected, for the lock that its announcement needs; then its pool is killed."""
    worker = long_worker(drill.site)
    with announcements_blocked(drill.site):
        wait_until(lambda: connections_of(worker, drill.site))
        killed = worker.children()
        for process in killed:
            process.kill()
        for _ in range(30):
            assert not any(connections_of(child, drill.site) for child in set(worker.children()) - set(killed))
            time.sleep(0.1)
    wait_until(lambda: len(set(worker.children()) - set(killed)) == len(killed))
    wait_until(lambda: not any(connections_of(child, drill.site) for child in worker.children()))


def long_worker(site):
    if isinstance(site, Production):
        return psutil.Process(site.processes["worker-long"].pid)
    children = psutil.Process(site.processes["serve"].pid).children()
    return next(child for child in children if child.name() == "worker-long" or "long" in child.cmdline())


@contextmanager
def announcements_blocked(site):
    if isinstance(site, Production):
        database, statement = psycopg2.connect(site.postgres.url), "LOCK TABLE jobs_presence"
    else:
        database, statement = sqlite3.connect(site.home / "dermconsensus.sqlite3", timeout=60), "BEGIN IMMEDIATE"
    with closing(database):
        database.cursor().execute(statement)
        yield


def connections_of(process, site):
    try:
        if isinstance(site, Production):
            return [one for one in process.net_connections() if one.raddr and one.raddr.port == site.postgres.port]
        return [one for one in process.open_files() if ".sqlite3" in one.path]
    except psutil.NoSuchProcess:
        return []
