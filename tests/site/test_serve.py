"""`serve`, as a real process with real workers."""

import re
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest

from consensus_app import cli
from tests import migrated
from tests.browsing import assert_accessible
from tests.installation import MANAGE, PASSWORD, OneMachine, Stopped, wait_until

DATABASE = "dermconsensus.sqlite3"


def query(path, statement):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(statement).fetchall()


def descendants(pid):
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True).stdout
    children = [int(child) for child, parent in map(str.split, listing.splitlines()) if int(parent) == pid]
    return children + [grandchild for child in children for grandchild in descendants(child)]


def running(pids):
    listing = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(map(str, pids))], capture_output=True, text=True)
    return [state for state in listing.stdout.split() if not state.startswith("Z")]


@pytest.fixture(scope="module")
def one_machine():
    with OneMachine(from_nothing=True) as site:
        yield site


@pytest.mark.browser
def test_the_first_start_prints_a_link_that_creates_one_admin(one_machine, open_page):
    link = wait_until(lambda: re.search(r"http://\S+/setup/\S+", one_machine.logs())).group()
    page = open_page(one_machine.url)
    page.goto(link)
    assert_accessible(page)
    page.get_by_label("Username").fill("first")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
    page.get_by_role("button", name="Create the account").click()
    page.get_by_role("link", name="People").wait_for()
    assert httpx.get(link, trust_env=False).status_code == 404


def test_a_second_server_on_the_same_home_is_refused(one_machine):
    refused = one_machine.manage("serve", "--port", one_machine.port, check=False)
    assert refused.returncode == 1
    assert "Another server" in refused.stderr
    assert "Traceback" not in refused.stderr


def test_ctrl_c_stops_everything_quietly_and_leaves_one_whole_database_file(one_machine, tmp_path):
    one_machine.manage("adduser", "ana")
    server = one_machine.processes["serve"]
    workers = descendants(server.pid)
    assert len(workers) >= 4
    server.send_signal(signal.SIGINT)
    assert server.wait(120) == 0
    wait_until(lambda: not running(workers))
    assert len(one_machine.logs().splitlines()) == 3, "its address and the link, and nothing else"
    assert stat.S_IMODE((one_machine.home / DATABASE).stat().st_mode) == 0o600
    assert ("ana",) in query(shutil.copy(one_machine.home / DATABASE, tmp_path), "SELECT username FROM accounts_user")
    assert not (one_machine.home / "before-upgrade").exists()


@pytest.mark.parametrize("stage", ["secret-key", "serve.lock", DATABASE])
def test_ctrl_c_while_starting_says_nothing(stage):
    with Stopped() as site:
        site.spawn("serve", [*MANAGE, "serve", "--port", str(site.port)])
        wait_until((site.home / stage).exists, every=0.01)
        site.processes["serve"].send_signal(signal.SIGINT)
        assert site.processes["serve"].wait(120) == 0
        assert "Traceback" not in site.logs()


def test_an_upgrade_first_copies_the_database_and_a_killed_server_takes_its_workers_along():
    with Stopped() as site:
        migrated.fill_sqlite(site.home / DATABASE)
        site.manage("adduser", "ana")
        for app in ("jobs", "studies"):
            site.manage("migrate", app, "0001")
        copies = site.home / "before-upgrade"
        copies.mkdir()
        for schema in (1, 2, 3):
            (copies / f"2001010{schema}-000000-schema-{schema}.sqlite3").touch()
        site.env |= {"DJANGO_SETTINGS_MODULE": "tests.site.later.settings"}
        site.spawn("serve", [*MANAGE, "serve", "--port", str(site.port)])
        site.wait_until_ready()
        *older, copy = sorted(copies.iterdir())
        assert [path.name[-9] for path in older] == ["2", "3"]
        assert str(copy) in site.logs()
        assert query(copy, "SELECT username FROM accounts_user") == [("ana",)]
        before, after = (
            set(query(path, "SELECT name FROM django_migrations")) for path in (copy, site.home / DATABASE)
        )
        assert after - before >= {("0002_job_failing_since",), ("0002_invitation_issued_by",), ("9999_later",)}

        workers = descendants(site.processes["serve"].pid)
        site.processes["serve"].kill()
        wait_until(lambda: not running(workers))


def test_on_windows_the_server_says_what_to_use_instead(monkeypatch):
    monkeypatch.setattr(cli, "sys", SimpleNamespace(argv=["dermconsensus", "worker"], platform="win32", exit=sys.exit))
    with pytest.raises(SystemExit, match="WSL"):
        cli.main()
