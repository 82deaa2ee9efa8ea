"""Pictures that must not enter a study."""

import io
import threading

import pydicom
import pytest
from django.core.files.storage import default_storage
from PIL import Image

from annotations.images.models import ImageFile
from annotations.images.services import store_image
from annotations.jobs import services as jobs
from annotations.jobs.run import LeaseLost
from annotations.studies import imports
from annotations.studies.models import Case
from annotations.studies.services import attaching, images, uploads
from concordance.errors import InputError
from tests import factories
from tests.erasure.support import NAME, PATIENT, drawing, offer, resaved, send_zip, traces
from tests.images.samples import sample
from tests.referrals import support as clinic

FORMS = {
    "the same": lambda data: data,
    "PNG": lambda data: resaved(data, "PNG"),
    "TIFF": lambda data: resaved(data, "TIFF"),
    "lossless WebP": lambda data: resaved(data, "WEBP", lossless=True),
    "turned": lambda data: resaved(data, "PNG", turn=Image.Transpose.ROTATE_90),
    "mirrored": lambda data: resaved(data, "PNG", turn=Image.Transpose.FLIP_LEFT_RIGHT),
    "recompressed": lambda data: resaved(data, "JPEG", quality=50),
    "resized": lambda data: resaved(data, "JPEG", 0.6),
}


@pytest.fixture
def erased(study):
    offer(study, drawing(), "first.jpg")
    images.withdraw_images(study=study, images=study.images.all(), actor=None)
    factories.run_jobs()


def stored_files(home):
    return [path for path in (home / "files").rglob("*") if path.is_file()]


def test_no_form_of_it_is_stored_again_as_image_or_example(erased, home):
    later = factories.make_study("later")
    for name, form in FORMS.items():
        assert offer(later, form(drawing()), name).rejected == [{"name": name, "reason": images.WAS_WITHDRAWN}]
        with pytest.raises(InputError, match="withdrawn"):
            images.add_example(study=later, question="PN", data=form(drawing()), actor=None)
    assert not ImageFile.objects.exists()
    assert not stored_files(home)
    assert offer(later, drawing(1), "first.jpg").added == 1


def test_its_name_is_not_given_to_another_picture_in_its_study(erased, study):
    assert "rename it" in offer(study, drawing(1), "FIRST.png").rejected[0]["reason"]


def test_the_old_folder_and_sheet_leave_nothing_in_a_new_study(erased):
    later, sheet = factories.make_study("later"), f"image,patient\n{NAME},{PATIENT}\nother,P1\n".encode()
    assert imports.import_metadata(study=later, data=sheet, actor=None).waiting == 2
    send_zip(later, {f"{NAME}.jpg": drawing(), "other.jpg": drawing(1)})
    factories.run_jobs()
    uploads.delete_spent_uploads()
    report = imports.import_metadata(study=later, data=sheet, actor=None)
    assert (report.matched, report.waiting, report.withdrawn) == (1, 0, 1)
    assert traces(drawing()) == set()


def test_a_cancelled_import_leaves_no_picture_and_no_zip(erased, study, home):
    def cancelled_at_the_third(done, total):
        if done == 2:
            raise LeaseLost

    sources = [("a.jpg", drawing), ("b.jpg", lambda: drawing(1)), ("c.jpg", lambda: drawing(2))]
    with pytest.raises(LeaseLost):
        images.add_images(study=study, sources=sources, actor=None, progress=cancelled_at_the_third)
    jobs.cancel(send_zip(study, {"a.jpg": drawing()}))
    uploads.delete_spent_uploads()
    factories.run_jobs()
    assert not stored_files(home)
    assert traces(drawing()) == set()


def test_a_picture_that_was_stored_just_before_the_withdrawal_is_refused(study):
    offer(study, drawing())
    in_flight = [store_image(drawing()), store_image(resaved(drawing(), "PNG"))]
    images.withdraw_images(study=study, images=study.images.all(), actor=None)
    report = images.attach_images(study=factories.make_study("later"), files=list(zip("ab", in_flight, strict=True)))
    assert [file["reason"] for file in report.rejected] == [images.WAS_WITHDRAWN] * 2
    assert not ImageFile.objects.exists()


def test_an_upload_that_has_passed_the_check_is_held_by_the_withdrawal(study, monkeypatch):
    """The withdrawal starts while the upload's transaction is open, and must wait for it."""
    later, checked, withdrawn = factories.make_study("later"), threading.Event(), threading.Event()
    offer(study, drawing())
    clinic.refer(photos=[clinic.photo(content=drawing())])  # so that the picture's row outlives the withdrawal
    save = attaching.Attaching.finish

    def save_late(*arguments):
        checked.set()
        withdrawn.wait(1)
        save(*arguments)

    def withdraw():
        checked.wait(30)
        images.withdraw_images(study=study, images=study.images.all(), actor=None)
        withdrawn.set()

    monkeypatch.setattr(attaching.Attaching, "finish", save_late)
    factories.at_once(lambda: offer(later, drawing()), withdraw)
    assert not Case.objects.exclude(picture_count=0).exists()
    assert later.holds.count() == 1


def test_an_upload_that_mends_a_lost_picture_is_reported_as_restored(study):
    offer(study, drawing())
    default_storage.delete(path := study.images.get().first_file.path)
    restored, again = offer(study, drawing()), offer(study, drawing())
    assert (restored.restored, restored.duplicates, again.restored, again.duplicates) == (1, 0, 0, 1)
    assert default_storage.exists(path)


def dicom(recognisable):
    dataset, buffer = pydicom.dcmread(io.BytesIO(sample("dicom_rgb.dcm"))), io.BytesIO()
    dataset.add_new((0x0028, 0x0302), "CS", recognisable)
    dataset.save_as(buffer)
    return buffer.getvalue()


def test_a_dicom_picture_of_a_recognisable_patient_serves_the_clinic_and_no_study(study, home):
    assert offer(study, dicom("YES")).rejected[0]["reason"] == images.IS_RECOGNISABLE
    with pytest.raises(InputError, match="can be recognised"):
        images.add_example(study=study, question="PN", data=dicom("YES"), actor=None)
    assert not stored_files(home)
    referral = clinic.refer(photos=[clinic.photo(content=dicom("YES")), clinic.photo()], consent=True)
    assert referral.photos.count() == 2
    assert clinic.draw(study).images == 1
    assert not study.images.get().first_file.is_recognisable
    assert offer(study, dicom("NO")).rejected, "the same pixels, with the tag changed"


def test_a_dicom_picture_that_says_no_is_accepted(study):
    assert offer(study, dicom("NO")).added == 1
