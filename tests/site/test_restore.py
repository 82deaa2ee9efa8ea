"""`backup` and `restore` as real commands, on the fixtures and across both databases."""

import csv
import gzip
import io
import json
import re
import sqlite3
import stat
from contextlib import closing

import psycopg2
import pytest
from django.contrib.auth.hashers import check_password

from consensus_app.backup import container
from tests.fixtures.make_backup import BACKUPS
from tests.installation import PASSWORD, Stopped

VERSIONS = sorted(BACKUPS.iterdir(), key=lambda folder: [int(part) for part in folder.name.split(".")])
FIXTURE = VERSIONS[-1] / "backup.tar"
LATER = {"DJANGO_SETTINGS_MODULE": "tests.site.later.settings"}


def contents_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def exports_of(site):
    site.python(f"from tests.fixtures.exports import write_exports; write_exports({str(site.home / 'exports')!r})")
    return lasting_exports(site.home / "exports")


def lasting_exports(folder):
    """Without what a later version may work out better: a method's probabilities, and a corrected reading's time.

    Vote counts, which 0.1.0 lacks, follow from the readings. The history has every revision's time, and is kept whole.
    """
    found = {str(path): content for path, content in contents_of(folder).items()}
    for name, derived in (("consensus.csv", "_probability|_votes_"), ("readings.csv", "seconds$")):
        rows = csv.DictReader(io.StringIO(found[name].decode()))
        found[name] = [{column: cell for column, cell in row.items() if not re.search(derived, column)} for row in rows]
    return found


def refusal(site, *arguments):
    done = site.manage(*arguments, check=False)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def everything_in(backup):
    """JSON is compared as values, since PostgreSQL lays out its text in its own way."""

    def value(cell):
        return json.loads(cell) if isinstance(cell, str) and cell.startswith(("{", "[")) else cell

    found = {name: file.read() for name, file in container.members(backup, container.FILES)}
    for name, part in container.members(backup, container.TABLES):
        found[name] = [list(map(value, row)) for row in json.loads(gzip.decompress(part.read()))]
    manifest = next(json.load(file) for _, file in container.members(backup, container.MANIFEST))
    return found | {table: described["last_id"] or 0 for table, described in manifest["tables"].items()}


def query(site, statement):
    url = site.env.get("DATABASE_URL")
    with closing(psycopg2.connect(url) if url else sqlite3.connect(site.home / "dermconsensus.sqlite3")) as database:
        cursor = database.cursor()
        cursor.execute(statement)
        return cursor.fetchall()


@pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)
def test_the_backup_of_every_version_gives_the_same_exports_and_is_never_overwritten(version):
    with Stopped() as site:
        site.manage("restore", version / "backup.tar")
        site.manage("migrate", "--check")
        assert query(site, "SELECT DISTINCT failing_since FROM jobs_job") == [(None,)], "a column that 0.1.0 lacks"
        assert "never overwrites" in refusal(site, "restore", FIXTURE)
        assert exports_of(site) == lasting_exports(version / "exports")
        ((hashed,),) = query(site, "SELECT password FROM accounts_user WHERE username = 'R2'")
        assert check_password(PASSWORD, hashed)


@pytest.mark.production
def test_nothing_changes_on_the_way_to_postgresql_and_back(postgres, tmp_path):
    first, second, third = (tmp_path / name for name in ("first", "second", "third"))
    with Stopped() as site:
        site.manage("restore", FIXTURE)
        site.manage("backup", first)
        site.env |= postgres  # the same folder, so the files are there already
        site.manage("migrate")  # as Compose does before anything else
        site.manage("restore", first)
        site.manage("backup", second)
        assert exports_of(site) == lasting_exports(VERSIONS[-1] / "exports")
    with Stopped() as site:
        site.manage("restore", second)
        site.manage("backup", third)
    assert everything_in(first) == everything_in(second) == everything_in(third)
    assert stat.S_IMODE(first.stat().st_mode) == 0o600


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.production)])
def test_a_later_version_migrates_what_it_loaded_or_else_leaves_nothing(database, request, tmp_path):
    environment = request.getfixturevalue("postgres") if database == "postgres" else {}
    tables = "SELECT * FROM " + ("pg_tables WHERE schemaname = 'public'" if environment else "sqlite_master")
    with Stopped(**LATER, **environment, LATER_MIGRATION_FAILS="1") as site:
        assert "The migration failed" in refusal(site, "restore", FIXTURE)
        assert (query(site, tables), contents_of(site.home / "files")) == ([], {})
        del site.env["LATER_MIGRATION_FAILS"]
        site.manage("restore", FIXTURE)
        manifest = next(json.load(file) for _, file in container.members(FIXTURE, container.MANIFEST))
        loaded = f"SELECT later, kind FROM jobs_job WHERE id <= {manifest['tables']['jobs_job']['last_id']}"
        assert {later == kind for later, kind in query(site, loaded)} == {True}
        if not environment:
            site.manage("backup", tmp_path / "later")
            del site.env["DJANGO_SETTINGS_MODULE"]
            assert "newer version" in refusal(site, "restore", tmp_path / "later")
            assert "newer version" in refusal(site, "serve", "--port", site.port)


def test_a_different_stored_file_is_not_overwritten():
    name = max(name for name, _ in container.members(FIXTURE, container.FILES))
    with Stopped() as site:
        (other := site.home / "files" / name).parent.mkdir(parents=True)
        other.write_bytes(b"something else")
        assert f"a different {name}" in refusal(site, "restore", FIXTURE)
        assert list(contents_of(site.home / "files").values()) == [b"something else"]


def test_an_empty_home_and_a_ruined_database_are_named(tmp_path):
    with Stopped() as site:
        assert "no installation to back up" in refusal(site, "backup", tmp_path / "backup")
        (site.home / "dermconsensus.sqlite3").write_text("Not a database, or no longer one." * 99)
        for command in (["restore", FIXTURE], ["adduser", "ana"], ["migrate"]):
            assert "The database cannot be used" in refusal(site, *command)


@pytest.mark.production
def test_a_role_that_may_not_create_tables_is_told_so(postgres):
    with closing(psycopg2.connect(url := postgres["DATABASE_URL"])) as database, database:
        database.cursor().execute(
            "CREATE ROLE guest LOGIN PASSWORD 'guest'; REVOKE CREATE ON SCHEMA public FROM PUBLIC"
        )
    with Stopped(DATABASE_URL=f"postgres://guest:guest@{url.partition('@')[2]}") as site:
        for command in (["restore", FIXTURE], ["adduser", "ana"], ["migrate"]):
            assert "permission denied" in refusal(site, *command)


@pytest.mark.parametrize(("app", "named"), [("auth", "the table auth_user"), ("shop", "the migrations of shop")])
def test_the_database_of_another_application_is_left_alone(app, named):
    with Stopped() as site:
        with closing(sqlite3.connect(site.home / "dermconsensus.sqlite3")) as database:
            database.executescript(f"""
                CREATE TABLE django_migrations (id integer PRIMARY KEY, app text, name text, applied datetime);
                INSERT INTO django_migrations (app, name) VALUES ('{app}', '0001_initial');
                CREATE TABLE auth_user (id integer PRIMARY KEY);
            """)
        assert named in refusal(site, "restore", FIXTURE)
        assert query(site, "SELECT app FROM django_migrations") == [(app,)]
