import contextlib
import os
import subprocess
import sys

import psycopg2
import pytest
import redis

from tests.servers import Postgres, Redis
from tests.shared_data import ROOT, unavailable

pytestmark = pytest.mark.production


@pytest.fixture(autouse=True)
def installed():
    if not (Postgres.available() and Redis.available()):
        unavailable("PostgreSQL and Redis are not installed")


def query(server, statement):
    with contextlib.closing(psycopg2.connect(server.url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall()


def test_postgres_comes_back_from_a_crash_with_its_data_and_leaves_nothing_behind():
    with Postgres() as server:
        assert query(server, "CREATE TABLE kept AS SELECT 7 AS number; SHOW fsync") == [("on",)]
        server.kill()
        with pytest.raises(psycopg2.OperationalError):
            query(server, "SELECT 1")
        server.start()
        assert query(server, "SELECT number FROM kept") == [(7,)]
        pid, folder = server.pid, server.folder
    assert not folder.exists()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_redis_hangs_crashes_and_comes_back_with_its_data():
    with Redis() as server, redis.Redis.from_url(server.url, socket_timeout=2) as client:
        client.set("kept", 7)
        server.pause()
        with pytest.raises(redis.TimeoutError):
            client.ping()
        server.kill()
        server.start()
        assert client.get("kept") == b"7"


def test_a_command_gets_both_servers_and_its_exit_status_is_kept():
    script = (
        "import os, psycopg2, redis; psycopg2.connect(os.environ['DATABASE_URL']);"
        "redis.from_url(os.environ['REDIS_URL']).ping(); raise SystemExit(3)"
    )
    assert (
        subprocess.run([sys.executable, "-m", "tests.servers", sys.executable, "-c", script], cwd=ROOT).returncode == 3
    )
