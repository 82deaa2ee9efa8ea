import io
import os
import time

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from PIL import ExifTags, Image

from annotations.images.models import ImageFile
from annotations.jobs.models import Job
from annotations.jobs.registry import chores
from annotations.releases.services import request_release
from annotations.studies.models import Reading, Upload
from annotations.studies.selectors import reference_of
from annotations.studies.services import images, uploads
from tests.erasure.support import zipped
from tests.factories import add_member, body, client_for, import_labels, make_study, picture, read_all, run_jobs, upload
from tests.shared_data import shared

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return make_study()


def send(files, route="images", field="files"):
    data = {field: [upload(name, content) for name, content in files.items()]}
    return client_for("manager").post(f"/api/v1/studies/bcc/{route}/", data, format="multipart")


def test_bad_files_are_rejected_by_name_and_the_good_ones_added(study):
    whole = picture(size=(200, 200), format="JPEG")
    files = {
        "good.jpg": whole,
        "empty.jpg": b"",
        "cut.jpg": whole[: len(whole) // 2],
        "text.jpg": b"hello",
        "bad.zip": b"PK\3\4..",
    }
    report = send(files).json()
    assert report["added"] == 1
    assert sorted(file["name"] for file in report["rejected"]) == ["bad.zip", "cut.jpg", "empty.jpg", "text.jpg"]
    assert all(file["reason"] for file in report["rejected"])


def test_the_same_picture_under_two_names_is_stored_once(study):
    report = send({"a.png": picture(1), "b.png": picture(1)}).json()
    assert (report["added"], report["duplicates"], report["duplicate_files"]) == (
        1,
        1,
        [{"name": "b.png", "same_as": "a"}],
    )
    assert ImageFile.objects.count() == 1


def test_a_different_picture_cannot_take_a_name(study):
    send({"a.png": picture(1)})
    assert "already has this name" in send({"a.jpg": picture(2)}).json()["rejected"][0]["reason"]
    assert ImageFile.objects.count() == 1


def test_204_files_in_one_upload(study):
    assert send({f"{n}.png": picture(n, size=(8, 8)) for n in range(204)}).json()["added"] == 204


def test_a_zip_made_on_macos_becomes_a_job_and_is_then_deleted(study):
    archive = zipped(
        {"set/a.png": picture(), "set/b.png": picture(), "__MACOSX/set/._a.png": b"x", "set/.DS_Store": b"x"}
    )
    response = send({"set.zip": archive})
    assert response.status_code == 202
    run_jobs()
    job = client_for("manager").get(response.json()["jobs"][0]["url"]).json()
    assert (job["state"], job["result"]["added"], job["result"]["rejected"]) == ("done", 2, [])
    path = Upload.objects.get().path
    uploads.delete_spent_uploads()
    assert not default_storage.exists(path)


def test_every_format_is_served_upright_and_without_tags(study):
    files = {path.name: path.read_bytes() for path in shared("images/formats").iterdir() if path.suffix != ".md"}
    files = {
        name.replace(".", "_") + ".jpg": content for name, content in files.items()
    }  # content decides, not the name
    report = send(files).json()
    assert (report["added"] + report["duplicates"], report["rejected"]) == (23, [])
    manager = client_for("manager")
    for image in study.images.all():
        for route in ("file", "thumbnail"):
            served = body(manager.get(f"/api/v1/studies/bcc/images/{image.number}/{route}/"))
            opened = Image.open(io.BytesIO(served))
            assert not opened.getexif()
            assert not opened.getexif().get_ifd(ExifTags.IFD.GPSInfo)
            assert b"DICM" not in served[:200]
            assert not image.name.startswith("orientation") or opened.height > opened.width


def test_a_store_that_refuses_writes_says_so_and_adds_nothing(study, settings, tmp_path):
    (tmp_path / "blocked").write_text("a file where the folder should be")
    settings.MEDIA_ROOT = tmp_path / "blocked"
    assert send({"a.png": picture()}).status_code == 503
    assert not ImageFile.objects.exists()


def test_ham10000s_metadata_applies_before_or_after_the_image(study):
    send({"ISIC_0024330.jpg": picture()})
    report = send({"metadata.csv": shared("images/ham10000/metadata.csv").read_bytes()}, "metadata", "file").json()
    assert (report["matched"], report["waiting"]) == (1, 1229)
    send({"ISIC_0024331.JPG": picture()})
    assert list(study.images.order_by("number").values_list("lesion", "age", "sex", "site")) == [
        ("HAM_0006188", 40, "male", "lower extremity"),
        ("HAM_0004662", 65, "male", "lower extremity"),
    ]


def test_a_picture_joins_the_labels_that_came_before_it(study):
    import_labels(study, "image,rater,PN\na.jpg,ana,1\n")
    send({"a.png": picture(), "b.png": picture()})
    assert [assignment.image.name for assignment in read_all(add_member(study, "ana"))] == ["b"]
    progress = client_for("ana").get("/api/v1/studies/bcc/next/").json()
    assert (progress["done"], progress["total"]) == (2, 2)


def test_a_folder_is_imported_by_command_and_again_without_harm(study, tmp_path, capsys):
    folder = tmp_path / "scans"
    (folder / "inner").mkdir(parents=True)
    (folder / "a.png").write_bytes(picture())
    (folder / "inner" / "b.png").write_bytes(picture())
    (tmp_path / "about.csv").write_text("image,patient\nb,P7\n")
    call_command("import_images", "bcc", folder, "--metadata", tmp_path / "about.csv")
    call_command("import_images", "bcc", folder)
    assert "Added 0, duplicates 2" in capsys.readouterr().out
    assert dict(study.images.values_list("name", "patient")) == {"a": "", "b": "P7"}
    with pytest.raises(CommandError, match="nowhere"):
        call_command("import_images", "bcc", tmp_path / "nowhere")


def test_withdrawal_erases_readings_and_purges_only_unshared_pictures(study):
    send({"own.png": picture(1), "shared.png": picture(2)})
    images.add_images(study=make_study("other"), sources=[("shared.png", lambda: picture(2))], actor=None)
    read_all(add_member(study, "ana"))
    own, kept = (image.first_file.path for image in study.images.order_by("number"))
    images.withdraw_images(study=study, images=study.images.all(), actor=None)
    run_jobs()
    assert not Reading.objects.exists()
    assert (default_storage.exists(own), default_storage.exists(kept)) == (False, True)
    assert not Job.objects.exclude(state="done").exists()


def test_a_reference_table_can_give_any_question_and_take_a_result_back(study):
    send({"a.png": picture()})
    for table in ("image,PN,UL,diagnosis\na,1,0,bcc\n", "image,PN,UL\na,?,\n"):
        assert send({"reference.csv": table}, "reference", "file").json()["matched"] == 1
    assert reference_of(study.images.get()) == {"UL": "0", "BCC": "1"}


def test_a_picture_that_raters_see_as_an_example_cannot_join_the_study(study):
    images.add_example(study=study, question="PN", data=picture(1), actor=None)
    assert "example" in send({"a.png": picture(1)}).json()["rejected"][0]["reason"]


def test_a_manager_erases_an_image_for_good(study):
    send({"a.png": picture(1)})
    read_all(add_member(study, "ana"))
    request_release(study=study, actor=None)
    run_jobs()
    manager = client_for("manager")
    page = manager.post("/studies/bcc/images/1/", {"action": "withdraw"}, format="multipart", follow=True)
    assert "their files are deleted: 1" in page.text
    assert manager.get("/api/v1/studies/bcc/releases/1.zip").status_code == 410
    assert "withdrawn" in send({"renamed.png": picture(1)}).json()["rejected"][0]["reason"]
    assert not ImageFile.objects.exists()


def test_an_upload_that_never_got_its_row_is_deleted_after_a_day():
    assert uploads.delete_orphaned_uploads in chores
    uploads.delete_orphaned_uploads()  # before the folder exists
    orphan, young, waiting = (letter * 32 for letter in "abc")
    Upload.objects.create(path=f"uploads/{waiting}", job=Job.objects.create())
    for name, hours in {orphan: 25, ".draft-x": 25, young: 23, waiting: 25, "not-ours": 25}.items():
        path = default_storage.path(default_storage.save(f"uploads/{name}", upload("x", "x")))
        os.utime(path, (time.time() - 3600 * hours,) * 2)
    uploads.delete_orphaned_uploads()
    assert set(default_storage.listdir("uploads")[1]) == {young, waiting, "not-ours"}
