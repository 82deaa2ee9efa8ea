"""A case with several pictures, and a second round. No page makes either yet, so these go through the models."""

import pytest
from django.core.files.storage import default_storage

from annotations.classifiers.datasets import read_study
from annotations.classifiers.plans import Plan
from annotations.errors import Conflict
from annotations.images.models import ImageFile
from annotations.images.selectors import image_bytes
from annotations.images.services import store_image
from annotations.referrals.services import research
from annotations.releases.changes import changes_between
from annotations.releases.selectors import state_of
from annotations.studies.erasure import holds, withdrawal
from annotations.studies.imports.undoing import undo_import
from annotations.studies.models import Assignment, Case, PictureKind, Reading, Stage
from annotations.studies.near_duplicates import near_duplicate_groups
from annotations.studies.removal.deleting import delete_image, delete_study
from annotations.studies.services import images, pictures
from concordance.errors import InputError
from consensus_app.backup import stored_files
from tests import factories
from tests.erasure.support import drawing, offer, resaved
from tests.referrals import support as clinic
from tests.releases.support import build, opened, rows_of

pytestmark = pytest.mark.django_db

DERMOSCOPY, CLOSE_UP = 0, 1  # seeds of drawings


def add_case(study, name, first, *others):
    offer(study, first, f"{name}.jpg")
    case = study.images.get(name=name)
    for content in others:
        pictures.append(case, store_image(content), PictureKind.CLOSE_UP)
    return case


def files_of(case):
    return [picture.file for picture in case.pictures.all()]


def withdraw_elsewhere(seed):
    elsewhere = factories.make_study("elsewhere")
    images.withdraw_images(study=elsewhere, images=[add_case(elsewhere, "theirs", drawing(seed))], actor=None)


@pytest.fixture
def study():
    return factories.make_study()


@pytest.fixture
def case(study):
    return add_case(study, "lesion", drawing(DERMOSCOPY), drawing(CLOSE_UP))


def test_it_is_read_once_and_its_first_picture_stands_for_it(study, case):
    (assignment,) = factories.read_all(factories.add_member(study, "ana"))
    for who, route in (("ana", f"assignments/{assignment.pk}/image/"), ("manager", "studies/bcc/images/1/file/")):
        assert factories.body(factories.client_for(who).get(f"/api/v1/{route}")) == image_bytes(files_of(case)[0])


def test_any_of_its_pictures_is_a_duplicate_and_no_example(study, case):
    assert offer(study, drawing(CLOSE_UP), "again.jpg").duplicate_files == [{"name": "again.jpg", "same_as": "lesion"}]
    with pytest.raises(InputError, match="give away an answer"):
        images.add_example(study=study, question="PN", data=drawing(CLOSE_UP), actor=None)


def test_all_its_pictures_go_to_the_image_that_a_table_gave_readings(study, case):
    files = files_of(case)
    factories.import_labels(study, "image,rater,PN\nread,ana,1\n")
    offer(study, drawing(CLOSE_UP), "read.jpg")
    joined = study.images.get()
    assert (joined.name, joined.picture_count, files_of(joined)) == ("read", 2, files)


def test_near_duplicates_link_cases_through_any_picture(study, case):
    copies = [add_case(study, f"copy{seed}", resaved(drawing(seed), "PNG", 0.5)) for seed in (DERMOSCOPY, CLOSE_UP)]
    add_case(study, "its own copy", drawing(2), resaved(drawing(2), "PNG", 0.5))
    assert near_duplicate_groups(study) == ((case.pk, copies[0].pk, copies[1].pk),)


def test_a_withdrawal_erases_and_bars_every_picture_and_holds_their_copies(study, case):
    files, other = files_of(case), factories.make_study("other")
    add_case(other, "close-up", resaved(drawing(CLOSE_UP), "PNG", 0.5))
    images.withdraw_images(study=study, images=[case], actor=None)
    factories.run_jobs()
    assert not any(default_storage.exists(file.path) for file in files)
    assert other.holds.get().image.name == "close-up"
    assert [len(offer(study, drawing(seed)).rejected) for seed in (DERMOSCOPY, CLOSE_UP)] == [1, 1]


def test_a_referrals_withdrawal_erases_the_whole_case_that_shows_its_photo(study, case):
    other = factories.make_study("other")
    add_case(other, "dermoscopy", drawing(DERMOSCOPY))
    referral = clinic.refer(consent=True, photos=[clinic.photo(content=drawing(CLOSE_UP))])
    release = build(study, include_images=True)
    research.withdraw_consent(referral=referral, actor=clinic.referrer())
    assert not study.pictures.exists()
    assert Case.objects.get(pk=case.pk).withdrawn_at
    assert other.holds.get().image.name == "dermoscopy"
    assert clinic.seen_by("referrer", referral).releases == [release]


def test_one_withdrawn_picture_holds_them_all_and_keeping_restores_their_order(study, case):
    placed, release = list(case.pictures.values_list("file", "position", "kind")), build(study, include_images=True)
    withdraw_elsewhere(CLOSE_UP)
    factories.run_jobs()
    assert (study.pictures.count(), study.images.readable().count(), state_of(release)) == (0, 0, "withdrawn")
    holds.keep_held(hold=study.holds.get(), actor=None)
    assert list(case.pictures.values_list("file", "position", "kind")) == placed
    assert study.images.readable().get().picture_count == 2
    assert all(default_storage.exists(file.path) for file in files_of(case))


def test_erasing_a_held_case_withdraws_its_other_pictures(study, case):
    other = factories.make_study("other")
    add_case(other, "dermoscopy", drawing(DERMOSCOPY))
    withdraw_elsewhere(CLOSE_UP)
    assert not other.holds.exists()
    withdrawal.erase_held(hold=study.holds.get(), actor=None)
    assert other.holds.get().is_identical
    assert offer(study, drawing(DERMOSCOPY)).rejected


def test_a_held_case_is_not_kept_beside_another_that_has_since_got_its_picture(study, case):
    holds.hold_from_closed_cases(study, [case])
    offer(study, drawing(CLOSE_UP), "again.jpg")
    with pytest.raises(Conflict, match="got this picture again"):
        holds.keep_held(hold=study.holds.get(), actor=None)


@pytest.mark.parametrize("deleted", ["image", "study", "study, while it is held"])
def test_a_deletion_leaves_none_of_its_files(study, case, deleted):
    paths = [file.path for file in files_of(case)]
    if deleted.endswith("held"):
        withdraw_elsewhere(CLOSE_UP)
    if deleted == "image":
        delete_image(image=case, actor=None)
    else:
        delete_study(study=study, actor=None)
    factories.run_jobs()
    assert not ImageFile.objects.exists()
    assert not any(map(default_storage.exists, paths))


def test_undoing_an_import_leaves_the_pictures_that_its_image_got(study):
    factories.import_labels(study, "image,rater,PN\nlesion,ana,1\n")
    case = add_case(study, "lesion", drawing(DERMOSCOPY), drawing(CLOSE_UP))
    undo_import(record=study.imports.get(), actor=None)
    assert (Reading.objects.count(), len(files_of(case))) == (0, 2)


def test_a_backup_and_a_release_hold_every_picture(study):
    case = add_case(study, "lesion", drawing(DERMOSCOPY))
    before = build(study, include_images=True)
    assert "image_files.csv" not in opened(before).namelist()
    pictures.append(case, store_image(drawing(CLOSE_UP)), PictureKind.CLOSE_UP)
    after = build(study, include_images=True)

    assert {file.path for file in files_of(case)} <= set(stored_files.wanted())
    listed = rows_of(after, "image_files.csv")
    assert [row["kind"] for row in listed] == ["dermoscopic", "close-up"]
    assert [opened(after).read(row["file"]) for row in listed] == [image_bytes(file) for file in files_of(case)]
    assert rows_of(after, "images.csv") == rows_of(before, "images.csv")
    assert [row["field"] for row in changes_between(before, after).details_changed.listed] == ["picture"]


def test_a_model_learns_from_the_first_dermoscopic_picture(study):
    names = [f"lesion{number}" for number in range(20)]
    factories.import_labels(study, "image,rater,PN\n" + "".join(f"{name},ana,1\n" for name in names))
    kinds = (PictureKind.OVERVIEW, PictureKind.DERMOSCOPIC, PictureKind.DERMOSCOPIC)
    for case in study.images.all():
        for kind in kinds:
            pictures.append(case, store_image(factories.picture()), kind)
    data = read_study(study.pk, Plan(a="rater:ana", b="majority", test_percent=50))
    assert len(data.images) == 20
    assert data.files == [files_of(case)[1] for case in data.images]


def test_repeats_lie_in_the_first_round_also_beside_an_imported_one():
    study = factories.make_study(pictures=1, repeat_percent=100)
    factories.submit(factories.next_assignment(factories.add_member(study, "ana")), PN=1)
    assert factories.import_labels(study, "image,rater,round,PN\nimage1,bob,1,1\nimage1,bob,2,0\n").added == 2
    assert set(Assignment.objects.values_list("member__name", "round__number", "occasion", "stage")) == {
        *((name, 1, *state) for name in ("ana", "bob") for state in ((0, Stage.DONE), (1, Stage.WAITING))),
        ("bob", 2, 0, Stage.DONE),
    }
