"""An installation of version 0.1.0, stopped with a job of every kind waiting, carries on under this version."""

import io
import json
import shutil
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import psycopg2
import pytest

from consensus_app.backup import container
from tests.classifiers.support import need_extra
from tests.fixtures.exports import TOKEN
from tests.installation import MANAGE, OneMachine, Stopped, wait_until
from tests.shared_data import ROOT
from tests.site.test_restore import exports_of, lasting_exports, query

ARCHIVE = ROOT / "tests/fixtures/upgrades/0.1.0/installation.tar.xz"
RENAMED_TABLES = {"studies_studyimage": "studies_case", "releases_prepared": "studies_keptoutcome"}
# Erasing the images that 0.1.0 only marked as withdrawn discards their studies' results, which are then made afresh.
MADE_AFRESH = {"consensus_resultpart"}
UPLOAD_JOBS = {"study.import-archive", "study.import-labels"}

# Only the first test trains and samples for real, in fresh processes, since that takes minutes.
RUN_JOBS_HERE = """
from unittest.mock import patch
from tests.ability.scenes import made_up_fits
from tests.classifiers import support
from tests.factories import run_jobs
with patch.object(support, "tiny_folder", lambda: "tiny-backbone"), support.working_here(), made_up_fits():
    run_jobs()
"""
UNDO_DRAWINGS = """
from annotations.studies.imports.undoing import undo_import
from annotations.studies.models import Import
undo_import(record=Import.objects.get(study__slug="drawings"), actor=None)
"""


@pytest.fixture
def old(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return tmp_path / "old"


@pytest.fixture
def environment(old, mail_server):
    """Mail goes to the test's server, and the models' backbone is found as an earlier download."""
    need_extra()
    cached = old / "hub" / "models--tiny-backbone"
    shutil.copytree(old / "backbone", cached / "snapshots" / "only")
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("only")
    mail_server.server.start()
    return {
        "EMAIL_URL": f"smtp://{mail_server.server.hostname}:{mail_server.server.port}",
        "DERMCONSENSUS_BACKBONE": "tiny-backbone",
        "HF_HUB_CACHE": str(old / "hub"),
        "HF_HUB_OFFLINE": "1",
    }


def old_rows(old, statement):
    with closing(sqlite3.connect(old / "home" / "dermconsensus.sqlite3")) as database:
        return database.execute(statement).fetchall()


def with_old_folder(site, old):
    shutil.copytree(old / "home", site.home, dirs_exist_ok=True)
    return site


def fetch(site, route):
    code = f"from tests.fixtures.exports import fetch; print(fetch({route!r}).hex())"
    return bytes.fromhex(site.python(code))


def assert_opens_whole(site, old):
    manifest = next(json.load(file) for _, file in container.members(old / "backup.tar", container.MANIFEST))
    for table in manifest["tables"].keys() - MADE_AFRESH:
        ((before,),) = old_rows(old, f"SELECT count(*) FROM {table}")
        ((now,),) = query(site, f"SELECT count(*) FROM {RENAMED_TABLES.get(table, table)}")
        assert now >= before or table == "studies_upload", table  # its rows go once their jobs are done
    expected = lasting_exports(old / "exports")
    # Here a degenerate Dawid-Skene fit overruled two of three raters. The majority now stands in for such a fit.
    expected["consensus.csv"][1] |= {"PN": "0", "codeword": "0000000"}
    assert exports_of(site) == expected

    # The first release of the study "bcc" holds a withdrawn image, so the upgrade deletes it.
    built = "SELECT path FROM releases_release WHERE path != '' AND id != 1"
    assert set(old_rows(old, built)) < set(query(site, built))
    for (path,) in old_rows(old, built):
        assert (site.home / "files" / path).read_bytes() == (old / "home" / "files" / path).read_bytes()

    # An offline rater may still hold the id of an erased assignment, and their reading must not land on another image.
    ((highest_left,),) = old_rows(old, "SELECT max(id) FROM studies_assignment")
    assert highest_left < (erased := manifest["tables"]["studies_assignment"]["last_id"])
    assert not query(site, f"SELECT id FROM studies_assignment WHERE id = {erased}")


def assert_earlier_labels_can_be_undone(site):
    """Version 0.1.0 kept no record of imports. In "drawings", a table gave labels to pictures that were uploaded."""
    study = "(SELECT id FROM studies_study WHERE slug = 'drawings')"
    counts = f"""SELECT (SELECT count(*) FROM studies_reading), (SELECT count(*) FROM studies_case),
        (SELECT count(*) FROM studies_member WHERE study_id = {study})"""
    ((readings, images, members),) = query(site, counts)
    site.python(UNDO_DRAWINGS)
    assert [tuple(row) for row in query(site, counts)] == [(readings - 96, images, members - 3)]


def assert_jobs_ran(site, old, mail_server, *, had_uploads):
    waiting = dict(old_rows(old, "SELECT id, kind FROM jobs_job WHERE state != 'done'"))
    assert len(set(waiting.values())) == 13
    ended = query(site, "SELECT id, kind, state, error FROM jobs_job")
    assert {pk: kind for pk, kind, *_ in ended}.items() >= waiting.items()
    lost = {(kind, "failed", "The uploaded file is no longer kept. Upload it again.") for kind in UPLOAD_JOBS}
    assert {tuple(job[1:]) for job in ended if job[2] != "done"} == (set() if had_uploads else lost)

    names = {image["name"] for image in json.loads(fetch(site, "studies/growing/images/"))["results"]}
    assert {name for name in names if not name.startswith("image")} == (
        {"zipped1", "zipped2", "row1", "row2"} if had_uploads else set()
    )
    agreement = json.loads(fetch(site, "studies/growing/agreement/"))
    assert (agreement["current"], agreement["readings"]) == (True, 4 if had_uploads else 1)
    ((erased,),) = old_rows(
        old, "SELECT withdrawn_sha256 FROM studies_studyimage WHERE study_id = 5 AND file_id IS NULL"
    )
    assert not list(site.home.glob(f"files/**/{erased}*"))

    with zipfile.ZipFile(io.BytesIO(fetch(site, "studies/ability/releases/3.zip"))) as release:
        assert json.loads(release.read("release.json"))["images"] == 26
    outcomes = dict(query(site, "SELECT name, content FROM studies_keptoutcome"))
    assert "GRRAS checklist" in json.loads(outcomes["report"])["page"]
    assert json.loads(outcomes["changes 1 2"])["images_added"]["count"] == 1
    for table, more in (("ability_modelfit", 1), ("classifiers_trainedmodel", 2), ("classifiers_suggestion", 1)):
        counting = f"SELECT count(*) FROM {table}"
        assert query(site, counting)[0][0] == old_rows(old, counting)[0][0] + more, table
    assert [message["To"] for message in mail_server.messages].count("mailed@example.org") >= 2


@pytest.mark.timeout(1800)
def test_serve_upgrades_the_data_folder_and_its_workers_do_the_waiting_jobs(old, environment, mail_server):
    with with_old_folder(OneMachine(**environment), old) as site:
        assert "The database was upgraded" in site.logs()
        open_jobs = "SELECT id FROM jobs_job WHERE state IN ('queued', 'running')"
        wait_until(lambda: not query(site, open_jobs), seconds=1200, every=1)
        assert site.client(TOKEN).get("studies/growing/").status_code == 200
        assert_jobs_ran(site, old, mail_server, had_uploads=True)
        assert_opens_whole(site, old)


@pytest.mark.production
def test_migrate_upgrades_postgresql_and_a_worker_takes_the_old_messages(old, environment, mail_server, request):
    environment |= request.getfixturevalue("postgres")
    with closing(psycopg2.connect(environment["DATABASE_URL"])) as database, database:
        database.cursor().execute((old / "postgres.sql").read_text())
    with with_old_folder(Stopped(**environment), old) as site:
        (site.home / "dermconsensus.sqlite3").unlink()
        site.manage("migrate")
        for message in (site.home / "broker").iterdir():  # with no sweep either, only an old message can wake a job
            if not (old / "home" / "broker" / message.name).exists():
                message.unlink()
        site.spawn("live", [*MANAGE, "worker", "--queue", "live"])
        wait_until(lambda: query(site, "SELECT 1 FROM jobs_job WHERE key = '5' AND state = 'done'"), every=1)
        site.kill("live")
        site.python(RUN_JOBS_HERE)
        assert_jobs_ran(site, old, mail_server, had_uploads=True)
        assert_opens_whole(site, old)


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.production)])
def test_the_backup_restores_with_its_jobs_but_no_upload(database, old, environment, mail_server, request):
    """An upload is not yet de-identified, so no backup holds one. Its job asks for it again."""
    environment |= request.getfixturevalue("postgres") if database == "postgres" else {}
    with Stopped(**environment) as site:
        site.manage("restore", old / "backup.tar")
        site.python(RUN_JOBS_HERE)
        assert_jobs_ran(site, old, mail_server, had_uploads=False)
        assert_opens_whole(site, old)
        assert_earlier_labels_can_be_undone(site)


def test_restore_knows_the_old_tables_for_its_own(old):
    with with_old_folder(Stopped(), old) as site:
        assert "never overwrites" in site.manage("restore", old / "backup.tar", check=False).stderr
