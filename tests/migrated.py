"""Empty databases, migrated once in a run of pytest and then copied, since migrating takes a dozen seconds.

Outside pytest nothing is copied, so benchmarks and drills start from nothing.
"""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.servers import Postgres, neutral_environment
from tests.shared_data import ROOT

FOLDER_VARIABLE = "MIGRATED_DATABASES"
SQLITE_NAME = "dermconsensus.sqlite3"


@contextmanager
def kept_for_this_run():
    """pytest's workers inherit the folder."""
    if FOLDER_VARIABLE in os.environ:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="dermconsensus-migrated-") as os.environ[FOLDER_VARIABLE]:
        yield
    del os.environ[FOLDER_VARIABLE]


def fill_sqlite(path):
    if original := _made_once(SQLITE_NAME, _save_sqlite):
        shutil.copy(original, path)


def fill_postgres(url):
    if dump := _made_once("postgres.dump", _save_postgres):
        subprocess.run([Postgres.tool("pg_restore"), "--single-transaction", f"--dbname={url}", dump], check=True)


def _made_once(name, save):
    if FOLDER_VARIABLE not in os.environ:
        return None
    path = Path(os.environ[FOLDER_VARIABLE], name)
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=path.parent) as home:
                save(Path(home)).rename(path)
    return path


def _save_sqlite(home):
    _migrate(home)
    return home / SQLITE_NAME


def _save_postgres(home):
    with Postgres(fast=True) as server:
        _migrate(home, DATABASE_URL=server.url)
        subprocess.run([Postgres.tool("pg_dump"), "--format=custom", f"--file={home}/dump", server.url], check=True)
    return home / "dump"


def _migrate(home, **environment):
    environment |= {**neutral_environment(), "DERMCONSENSUS_HOME": str(home)}
    command = [sys.executable, "-m", "consensus_app", "migrate", "--verbosity=0"]
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
