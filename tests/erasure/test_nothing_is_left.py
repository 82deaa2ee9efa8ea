"""Plant names, withdraw, and search every stored byte."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from annotations.accounts.models import AuditEvent
from annotations.consensus.computation import compute, read_inputs
from annotations.consensus.fitting import store_result
from annotations.consensus.models import Result
from annotations.database import overwrite_deleted_rows
from annotations.errors import Conflict, Unavailable
from annotations.images.selectors import image_bytes
from annotations.jobs import services as jobs
from annotations.jobs.models import Job, State
from annotations.releases.selectors import contents_of
from annotations.studies import imports
from annotations.studies.imports.direct_import import upload_table
from annotations.studies.models import PendingDetails, Reading
from annotations.studies.services import images, uploads
from concordance.labels import UNANSWERED
from concordance.learning.features import entry_name
from consensus_app import upgrade
from tests import factories
from tests.classifiers import support as classifiers
from tests.erasure import support
from tests.erasure.support import NAME, PATIENT, PLANTED, drawing, plant, send_zip, traces
from tests.factories import add_predictions


def withdraw(image):
    images.withdraw_images(study=image.study, images=[image], actor=None)
    factories.run_jobs()


def only_on_sqlite():
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL's files are its own")


def test_nothing_of_an_erased_image_is_left_anywhere(study, home):
    image = plant(study)
    pictures = image_bytes(image.first_file), image_bytes(image.first_file, thumbnail=True)
    jobs.cancel(send_zip(factories.make_study("other"), {f"{NAME}.jpg": drawing()}))
    for folder in ("cache", "files", "workspaces/abandoned"):
        (cached := home / folder / entry_name(image.first_file.sha256, "backbone")).parent.mkdir(parents=True)
        cached.write_bytes(pictures[1])
    if connection.vendor == "sqlite":
        upgrade._copy_database(1)
    assert {label for _, label in traces(*pictures)} == {*PLANTED, "picture 0", "picture 1"}

    page = reverse("manage-image", args=[study.slug, image.number])
    factories.client_for("manager").post(page, {"action": "withdraw"}, format="multipart")
    assert not [place for place, _ in traces(*pictures) if place.startswith("backup")], "even before any job runs"
    factories.run_jobs()
    assert traces(*pictures) == set()
    assert not Job.objects.filter(state=State.FAILED).exists()
    assert AuditEvent.objects.get(action="images.withdrawn").detail == {"number": image.number}
    assert set(Reading.objects.values_list("comment", flat=True)) == {"", "Like […], of […]"}
    assert study.images.get(name="other1").patient == "P1"


def test_old_tables_pass_over_its_rows_and_count_them(study, monkeypatch):
    withdraw(plant(study))
    manager = factories.make_user("manager")
    metadata = imports.import_metadata(study=study, data=f"{support.METADATA}later,L2,P2,\n".encode(), actor=None)
    assert (metadata.matched, metadata.waiting, metadata.withdrawn) == (1, 1, 2)
    biopsies = imports.import_reference(study=study, data=support.BIOPSIES.upper().encode(), actor=None)
    assert biopsies.withdrawn == 1
    labels = factories.import_labels(study, support.LABELS)
    assert (labels.added, labels.unchanged, labels.withdrawn, labels.new_images) == (0, 1, 1, 0)
    predictions = add_predictions(study=study, name=NAME, data=support.PREDICTIONS.encode(), actor=None)
    assert predictions.description.endswith("Rows passed over, because consent was withdrawn: 1.")

    monkeypatch.setattr(uploads, "LARGEST_TABLE_IN_REQUEST", 0)
    good, bad = (
        upload_table(study=study, purpose="labels", file=factories.upload(f"{NAME}.csv", table), actor=manager)
        for table in (support.LABELS, f"{support.LABELS}{NAME},D1,0,\n")
    )
    archive = send_zip(study, {f"{NAME}.jpg": drawing(), f"{PATIENT}.jpg": drawing(), "new.jpg": drawing(1)})
    factories.run_jobs()
    uploads.delete_spent_uploads()
    assert Job.objects.get(pk=good.pk).result["withdrawn"] == 1
    assert "[…]" in Job.objects.get(pk=bad.pk).error
    assert Job.objects.get(pk=archive.pk).result["added"] == 1
    assert traces(drawing()) == set()


def test_a_patient_who_has_another_image_keeps_their_rows(study):
    factories.add_pictures(study, ["left", "right", "RIGHT"])
    table = f"image,patient\nleft,{PATIENT}\nright,{PATIENT}\nRIGHT,P2\nawaited,{PATIENT}\n".encode()
    imports.import_metadata(study=study, data=table, actor=None)
    withdraw(study.images.get(name="right"))
    report = imports.import_metadata(study=study, data=table, actor=None)
    assert (report.matched, report.waiting, report.withdrawn) == (2, 1, 1)
    assert PendingDetails.objects.get().name == "awaited"
    assert factories.import_labels(study, "image,rater,PN\nright,D1,1\nRIGHT,D1,1\n").added == 1


def test_a_release_keeps_none_of_its_answers(study):
    image = plant(study)
    withdraw(image)
    arrays = contents_of(study.releases.first())[1]
    for ids, answers in ((arrays.image_ids, arrays.answers), (arrays.slots[:, 0], arrays.readings)):
        assert np.array_equal((answers == UNANSWERED).all(axis=1), ids == image.pk)


def test_a_result_that_was_under_way_is_not_stored(study):
    image = plant(study)
    computation = compute(read_inputs(study.pk))
    images.withdraw_images(study=study, images=[image], actor=None)
    assert not store_result(computation)
    assert not Result.objects.exists()


def test_a_page_that_was_open_cannot_write_a_reason_back(study):
    withdraw(image := plant(study))
    with pytest.raises(Conflict, match="withdrawn"):
        images.exclude_image(image=image, reason=NAME, actor=None)


@pytest.fixture(scope="module")
def backbone():
    """Before `home`, since it is saved once for the whole run."""
    return classifiers.tiny_folder()


@pytest.mark.slow
@pytest.mark.both_databases
def test_a_model_that_learned_from_it_is_deleted(backbone, study):
    with classifiers.working_here():
        experiment = classifiers.experiment_on(classifiers.add_drawings(study))
    image = experiment.images.filter(is_test=False).order_by("-image").first().image
    assert any(place.startswith("files/models/") for place, _ in traces(names=[image.name]))
    withdraw(image)
    assert traces(names=[image.name]) == set()


def test_a_store_that_is_down_spares_no_other_copy_and_is_tried_again(study, home, monkeypatch):
    image = plant(study)
    (copy := home / "before-upgrade" / "copy.sqlite3").parent.mkdir()
    copy.write_text(NAME)
    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "delete", lambda name: (_ for _ in ()).throw(OSError()))
        withdraw(image)
    assert not copy.exists()
    assert Job.objects.filter(state=State.QUEUED).update(due_at=timezone.now())
    factories.run_jobs()
    assert traces(drawing()) == set()


def test_a_long_read_delays_the_emptying_of_the_log(study):
    only_on_sqlite()
    with closing(sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM studies_study").fetchall()
        with pytest.raises(Unavailable):
            overwrite_deleted_rows()
    overwrite_deleted_rows()
