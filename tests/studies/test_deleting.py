"""An image or a study that was added by mistake can be deleted while nothing rests on it."""

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import models
from django.http import Http404

from annotations.accounts.models import AuditEvent
from annotations.consensus.services import decide
from annotations.errors import Conflict
from annotations.images.models import ImageFile
from annotations.jobs.models import Job
from annotations.referrals.models import Photo
from annotations.referrals.services.research import draw_sample
from annotations.releases.services import request_release
from annotations.studies.models import Case, Hold, Member, Study, Upload
from annotations.studies.removal import registry
from annotations.studies.removal.deleting import delete_image, delete_study
from annotations.studies.removal.removing import obstacles
from annotations.studies.selectors import access_to
from annotations.studies.services import details, images, members
from tests import factories
from tests.erasure.support import NAME, drawing, offer, send_zip
from tests.factories import (
    add_member,
    add_predictions,
    client_for,
    import_labels,
    make_study,
    next_assignment,
    picture,
    run_jobs,
)
from tests.referrals import support as clinic

pytestmark = pytest.mark.django_db

API = "/api/v1/studies/bcc/"


@pytest.fixture
def study():
    return make_study(pictures=2)


def delete(address=""):
    return client_for("manager").delete(API + address)


def test_every_model_that_would_block_a_deletion_has_a_rule():
    blocking = {
        model
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if field.related_model in (Study, Case, Member) and field.remote_field.on_delete is models.PROTECT
    }
    own = {"Assignment", "Hold", "Member", "Reference", "Case"}  # removal/ itself deletes these
    assert {model.__name__ for model in blocking - registry.declared} == own


def test_a_deleted_image_bars_nothing(study):
    offer(study, picture(1), "set/wrong.png")
    details.set_references(study=study, references={"wrong": {"BCC": "1"}}, actor=None)
    add_predictions(study=study, name="model", data=b"image,PN\nwrong,1\nimage1,0\n", actor=None)
    path = study.images.get(name="wrong").first_file.path
    assert delete("images/3/").status_code == 204
    run_jobs()
    study.refresh_from_db()
    assert (study.readable_count, default_storage.exists(path), study.prediction_sets.get().images) == (2, False, 1)
    assert AuditEvent.objects.get(action="image.deleted").detail == {"number": 3}
    assert delete("images/3/").status_code == 404
    assert offer(study, picture(1), "set/wrong.png").added == 1
    assert study.images.get(name="wrong").number == 4
    assert len(factories.read_all(add_member(study, "ana"))) == 3


def test_a_deleted_image_leaves_no_name_behind(study):
    send_zip(study, {f"a/{NAME}.jpg": drawing(), "b/twin.jpg": drawing()})
    run_jobs()
    image = study.images.get(name=NAME)
    images.exclude_image(image=image, reason=f"{NAME} is the wrong patient", actor=None)
    delete_image(image=image, actor=None)
    assert NAME not in repr([*Job.objects.values(), *AuditEvent.objects.values()])


def test_a_picture_that_another_study_uses_stays(study):
    other = make_study("other")
    for each in (study, other):
        offer(each, picture(1))
    delete_image(image=study.images.get(name="offered"), actor=None)
    delete_study(study=study, actor=None)
    run_jobs()
    assert default_storage.exists(ImageFile.objects.get().path)


def test_readings_refuse_a_deletion_and_say_what_to_do(study):
    import_labels(study, "image,rater,PN\nimage1,D1,1\n")
    assert "Undo that import" in delete("images/1/").json()["detail"]
    assert "Undo those imports" in delete().json()["detail"]
    factories.read_all(add_member(study, "ana"))
    assert "Exclude it" in delete("images/1/").json()["detail"]
    assert (delete().status_code, study.images.count()) == (409, 2)


@pytest.mark.parametrize("whole_study", [False, True])
def test_a_reading_that_may_be_on_its_way_must_be_given_up_expressly(study, whole_study):
    assignment = next_assignment(add_member(study, "ana"))
    address = "" if whole_study else f"images/{assignment.image.number}/"
    assert "on its way from ana" in delete(address).json()["detail"]
    assert delete(address + "?even_if_reserved=true").status_code == 204
    body = {"answers": factories.ALL_ABSENT}
    assert client_for("ana").put(f"/api/v1/assignments/{assignment.pk}/reading/", body, "json").status_code == 404
    with pytest.raises(Http404):  # one that had already passed the permission check
        factories.submit(assignment)


def test_a_release_keeps_its_images_and_its_study(study):
    request_release(study=study, actor=None)
    assert "being built" in delete("images/1/").json()["detail"]
    assert "being built" in delete().json()["detail"]
    run_jobs()
    assert "release 1" in delete("images/1/").json()["detail"]
    assert "release 1" in delete().json()["detail"]


def test_a_decision_keeps_its_image(study):
    import_labels(study, "image,rater,PN\nimage1,D1,1\n")
    image = study.images.get(number=1)
    decide(image=image, question="PN", answer=1, reason="Plain", actor=factories.make_user("manager"))
    assert "adjudicator" in obstacles(study, [image.pk])[image.pk]


def test_a_held_picture_is_settled_or_goes_with_its_study(study):
    other = make_study("other")
    for each in (study, other):
        offer(each, drawing())
    images.withdraw_images(study=other, images=other.images.all(), actor=None)
    assert "held" in delete("images/3/").json()["detail"]
    assert delete().status_code == 204
    run_jobs()
    assert (Hold.objects.count(), ImageFile.objects.count()) == (0, 0)


def test_a_sampled_image_stays_but_its_study_can_go_and_the_case_be_drawn_again(study):
    clinic.refer(consent=True)
    admin = factories.make_user("admin", admin=True)
    draw_sample(access=access_to(admin, "bcc"), size=1)
    assert "at random" in delete("images/3/").json()["detail"]
    assert delete().status_code == 204
    run_jobs()
    assert default_storage.exists(Photo.objects.first().file.path)
    make_study()
    assert draw_sample(access=access_to(admin, "bcc"), size=1).cases == 1


def test_a_new_study_of_the_same_short_name_starts_with_no_history(study, django_capture_on_commit_callbacks):
    manager = factories.make_user("manager")
    add_member(study, "ana")
    members.invite(study=study, role="rater", actor=manager)
    images.add_example(study=study, question="PN", data=picture(), actor=manager)
    details.set_references(study=study, references={"image1": {"BCC": "1"}, "later": {"BCC": "0"}}, actor=None)
    run_jobs()
    send_zip(study, {"a.png": picture()})
    path, before = Upload.objects.get().path, AuditEvent.objects.filter(subject="study:bcc").count()
    with django_capture_on_commit_callbacks(execute=True):
        delete_study(study=study, actor=manager)
    run_jobs()
    assert (ImageFile.objects.count(), default_storage.exists(path)) == (0, False)
    assert not Job.objects.exclude(state="done").exists()
    assert AuditEvent.objects.filter(subject__startswith="deleted-study:bcc:").count() == before + 1
    with pytest.raises(Conflict, match="has been deleted"):
        offer(study, picture())
    make_study()
    assert list(AuditEvent.objects.filter(subject="study:bcc").values_list("action", flat=True)) == ["study.created"]
    assert client_for("ana").get(API).status_code == 404


def test_a_study_that_is_deleted_during_an_upload_leaves_no_picture(study):
    sources = [(f"{number}.png", picture) for number in range(3)]
    with pytest.raises(Conflict):
        images.add_images(
            study=study,
            sources=sources,
            actor=None,
            progress=lambda done, total: done == 2 and delete_study(study=study, actor=None),
        )
    assert not ImageFile.objects.exists()


def test_withdrawn_consent_outlives_the_study(study):
    offer(study, drawing(), f"{NAME}.jpg")
    images.withdraw_images(study=study, images=study.images.filter(name=NAME), actor=None)
    for _ in range(2):
        delete_study(study=study, actor=None)
        study = make_study()
    assert "withdrawn" in offer(study, drawing(), "renamed.jpg").rejected[0]["reason"]
    import_labels(study, f"image,rater,PN\n{NAME},D1,1\nother,D1,0\n")
    assert list(study.images.values_list("name", flat=True)) == ["other"]
