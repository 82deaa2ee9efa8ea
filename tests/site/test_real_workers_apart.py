"""With real processes: an import outlives a kill, and heavy studies hold up no light one."""

import sqlite3
from contextlib import closing

import pytest

from benchmarks.big_study import simulated_table
from tests.installation import OneMachine, current_agreement, wait_until
from tests.site.drill.scene import SETTINGS

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def site():
    with OneMachine(**SETTINGS) as running:
        running.boss = running.add_users(boss={"admin": True})["boss"]
        yield running


def new_study(site, slug):
    site.boss.post("studies/", json={"slug": slug, "title": slug}).raise_for_status()


def upload(site, slug, table):
    return site.boss.post(f"studies/{slug}/labels/", files={"file": ("table.csv", table)}).raise_for_status()


def count(site, table):
    with closing(sqlite3.connect(site.home / "dermconsensus.sqlite3")) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_an_import_that_is_killed_half_stored_appears_whole(site):
    new_study(site, "killed")
    head, *rows = simulated_table(8000, 4, 4).splitlines()
    padded = b"\n".join([head + b",comment", *(row + b"," + b"long " * 52 for row in rows)])  # so that a job imports it
    job = upload(site, "killed", padded).json()["id"]
    wait_until(lambda: count(site, "studies_reading"), every=0.02)
    site.kill("serve")
    assert count(site, "studies_importstep")
    site.start()
    assert site.boss.get("studies/killed/readings.csv").raise_for_status().text.count("\n") == 32_001
    ended = wait_until(lambda: (found := site.boss.get(f"jobs/{job}/").json())["state"] == "done" and found)
    assert ended["result"]["added"] == current_agreement(site.boss, "killed")["readings"] == 32_000
    assert count(site, "studies_import") == 1


def test_a_light_study_is_analysed_while_heavy_ones_are_stuck(site):
    heavy = ("heavy-a", "heavy-b", "heavy-c")
    for slug in heavy:
        new_study(site, slug)
        current_agreement(site.boss, slug)
    (site.home / "hold-recompute").touch()
    for slug in heavy:
        upload(site, slug, simulated_table(2100, 2, 1))
    (held,) = wait_until(lambda: list(site.home.glob("held-recompute-*")))
    new_study(site, "light")
    upload(site, "light", simulated_table(5, 2, 2))
    assert current_agreement(site.boss, "light")["readings"] == 10
    assert not site.boss.get("studies/heavy-c/agreement/").json().get("readings")
    held.unlink()
    assert current_agreement(site.boss, "heavy-c")["readings"] == 2100
