"""What a backup holds, and what it does when things go wrong."""

import tarfile
from datetime import UTC, datetime

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations.accounts.models import AuditEvent
from annotations.jobs.models import Job
from annotations.releases.services import request_release
from annotations.studies.services.images import exclude_image, withdraw_images
from concordance.errors import InputError
from consensus_app.backup import container, restoring, saving, tables
from tests import factories
from tests.fixtures.make_backup import BACKUPS

WHOLE = (BACKUPS / "0.1.0" / "backup.tar").read_bytes()


@pytest.fixture
def study(db):
    return factories.make_study(pictures=2)


@pytest.fixture
def target(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups" / "backup.tar"


def files_in(backup):
    with tarfile.open(backup) as archive:
        return {name.removeprefix("files/") for name in archive.getnames() if name.startswith("files/")}


def paths_of(image):
    return {image.first_file.path, image.first_file.thumbnail_path}


def test_every_model_change_has_its_migration(db):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)


def test_uploads_and_withdrawn_pictures_stay_out_and_unknown_files_go_in(study, target):
    kept, withdrawn = study.images.prefetch_related("pictures__file").order_by("number")
    factories.read_all(factories.add_member(study, "ana"))
    request_release(study=study, actor=None, include_images=True)
    request_release(study=study, actor=None)
    factories.run_jobs()
    exclude_image(image=withdrawn, reason="Blurred", actor=None)
    without_it = request_release(study=study, actor=None)
    factories.run_jobs()
    without_it.refresh_from_db()
    withdraw_images(study=study, images=[withdrawn], actor=None)
    for name in ("uploads/raw", "features/ab/cached", "future/kind/of.file", "future/.draft-1"):
        default_storage.save(name, ContentFile(b"bytes"))
    assert default_storage.exists(withdrawn.first_file.path), "it has not been purged yet"
    saving.save(target)
    assert files_in(target) == {*paths_of(kept), without_it.path, "future/kind/of.file"}


def test_a_picture_purged_during_the_backup_brings_a_new_snapshot(study, target, monkeypatch):
    kept, withdrawn = study.images.prefetch_related("pictures__file").order_by("number")
    add = container.Writer.add

    def withdraw_meanwhile(writer, name, *content):
        if name.endswith(kept.first_file.path) and default_storage.exists(withdrawn.first_file.path):
            withdraw_images(study=study, images=[withdrawn], actor=None)
            factories.run_jobs()
        add(writer, name, *content)

    monkeypatch.setattr(container.Writer, "add", withdraw_meanwhile)
    assert not saving.save(target).missing
    assert files_in(target) == paths_of(kept)
    assert len(list(container.members(target, "tables/images_imagefile/"))) == 1


@pytest.mark.parametrize("damaged", [False, True])
def test_a_backup_that_lacks_a_file_says_so_and_replaces_nothing(study, target, damaged):
    target.write_bytes(WHOLE)
    default_storage.delete(lost := study.images.first().first_file.path)
    if damaged:
        default_storage.save(lost, ContentFile(b"Not what its name says."))
    with pytest.raises(InputError, match=lost):
        saving.save(target)
    assert target.read_bytes() == WHOLE
    rest = target.with_name("backup.tar.incomplete")
    restoring.check(rest)
    assert len(files_in(rest)) == 3


def test_an_interrupted_backup_leaves_the_one_before_and_nothing_else(study, target, monkeypatch):
    def interrupt(writer):
        raise KeyboardInterrupt

    target.write_bytes(WHOLE)
    monkeypatch.setattr(container.Writer, "finish", interrupt)
    with pytest.raises(KeyboardInterrupt):
        saving.save(target)
    assert [path.read_bytes() for path in target.parent.iterdir()] == [WHOLE]


def test_only_a_backup_is_replaced(study, target):
    target.write_text("image,rater\n")
    for path, reason in ((target, "not a backup"), (target.parent, "not a backup"), (target / "a" / "b", "no folder")):
        with pytest.raises(InputError, match=reason):
            saving.save(path)
    target.write_bytes(WHOLE)
    saving.save(target)
    assert len(files_in(target)) == 4


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.one_of(st.integers(0, len(WHOLE) - 1), st.integers(len(WHOLE) - 2100, len(WHOLE) - 1)), st.booleans())
def test_any_changed_or_missing_byte_is_refused_before_the_database_is_touched(tmp_path_factory, place, cut):
    damaged = tmp_path_factory.getbasetemp() / "damaged"
    damaged.write_bytes(WHOLE[:place] + (b"" if cut else bytes([WHOLE[place] ^ 1]) + WHOLE[place + 1 :]))
    with pytest.raises(InputError, match=r"damaged|not a dermconsensus backup"):
        restoring.restore(damaged)


def test_rows_come_back_exactly(db, monkeypatch):
    monkeypatch.setattr(tables, "PART_BYTES", 100)
    moment = datetime(2026, 3, 29, 1, 2, 3, 456789, tzinfo=UTC)
    for pk, result in enumerate([None, "null", {"é": [0.1 + 0.2, 2**62, None, "\\"]}, []], start=2**40):
        Job.objects.create(pk=pk, kind="k", result=result, due_at=moment, lease="0" * 31 + "7", total=2**63 - 1)
    before, parts = list(Job.objects.order_by("pk").values()), list(tables.dump(Job))
    Job.objects.all().delete()
    assert [tables.load(Job, tables.columns(Job), part) for _, part in parts] == [1] * 4
    assert list(Job.objects.order_by("pk").values()) == before
    assert Job.objects.filter(result__isnull=True).count() == 1


def test_the_id_of_a_deleted_row_is_not_given_out_again(db):
    gone = AuditEvent.objects.create().pk
    AuditEvent.objects.all().delete()
    assert tables.last_id(AuditEvent) == gone
    tables.continue_ids_after(AuditEvent, gone + 10)
    assert AuditEvent.objects.create().pk == gone + 11
