"""The same picture in another study, and in the clinic."""

from dataclasses import replace
from functools import partial

import pytest
from django.urls import reverse

from annotations.accounts.models import AuditEvent, User
from annotations.errors import Conflict
from annotations.images.models import ImageFile
from annotations.referrals.services import replies, research
from annotations.releases.selectors import state_of
from annotations.releases.services import request_release
from annotations.studies.erasure import holds, withdrawal
from annotations.studies.models import Hold
from annotations.studies.near_duplicates import complete_fingerprints
from annotations.studies.services import images, studies
from concordance.errors import InputError
from tests import factories
from tests.erasure.support import NAME, drawing, offer, plant, resaved, traces
from tests.referrals import support as clinic

API = "/api/v1/studies/bcc/"


def withdraw_elsewhere(content=None, slug="elsewhere"):
    offer(elsewhere := factories.make_study(slug), content or drawing())
    images.withdraw_images(study=elsewhere, images=elsewhere.images.all(), actor=None)
    factories.run_jobs()


@pytest.fixture
def held(study):
    image = plant(study)
    withdraw_elsewhere()
    return image


def test_a_held_image_is_not_shown_handed_out_exported_or_released(study, held):
    client = factories.client_for("manager")
    assert client.get(reverse("api:image-file", args=[study.slug, held.number])).status_code == 404
    assert held not in [read.image for read in factories.read_all(factories.add_member(study, "bea"))]
    later = request_release(study=study, actor=None, include_images=True)
    factories.run_jobs()
    assert not later.images.filter(pk=held.pk).exists()
    assert [state_of(release) for release in study.releases.order_by("number")] == ["withdrawn", "withdrawn", "ready"]
    for export in ("readings.csv", "readings.csv?scope=history", "consensus.csv"):
        first_cells = [
            line.partition(",")[0] for line in factories.body(client.get(API + export)).decode().splitlines()
        ]
        assert "other1" in first_cells
        assert NAME not in first_cells
    with pytest.raises(Conflict, match="held"):
        images.restore_image(image=held, actor=None)
    assert offer(study, drawing(1), f"{NAME}.jpg").rejected


def test_keeping_it_puts_everything_back_once(study, held):
    hold, client = study.holds.get(), factories.client_for("manager")
    assert [(row["number"], row["is_identical"]) for row in client.get(API + "holds/").json()] == [(held.number, True)]
    assert client.post(f"{API}holds/{hold.pk}/keep/").status_code == 204
    study.refresh_from_db()
    assert (study.readable_count, study.members.get(name="ana").first_count) == (3, 3)
    assert study.images.analysed().get(pk=held.pk).first_file == held.first_file
    assert {state_of(release) for release in study.releases.all()} == {"ready"}
    assert offer(study, drawing()).duplicates == 1
    assert AuditEvent.objects.get(action="image.kept").actor.username == "manager"
    with pytest.raises(Conflict, match="already"):
        withdrawal.erase_held(hold=hold, actor=None)


def test_erasing_it_leaves_nothing_and_asks_nobody_again(study):
    plant(study)
    offer(keeper := factories.make_study("keeper"), drawing(), "own.jpg")
    withdraw_elsewhere()
    holds.keep_held(hold=keeper.holds.get(), actor=None)
    assert factories.client_for("manager").post(f"{API}holds/{study.holds.get().pk}/erase/").status_code == 204
    factories.run_jobs()
    assert not Hold.objects.exists()
    assert traces() == set()


def test_an_exclusion_outlasts_a_hold(study):
    offer(study, drawing())
    images.exclude_image(image=study.images.get(), reason="Blurred", actor=None)
    withdraw_elsewhere()
    holds.keep_held(hold=study.holds.get(), actor=None)
    assert study.images.get().excluded_reason == "Blurred"


@pytest.mark.parametrize("keep", [True, False])
def test_an_example_that_is_a_copy_is_held(study, keep):
    copy = resaved(drawing(), "JPEG", 0.5)
    example = images.add_example(study=study, question="UL", data=copy, caption="A crust", actor=None)
    withdraw_elsewhere()
    assert factories.client_for("manager").get(reverse("api:example-file", args=["bcc", example.pk])).status_code == 404
    assert not study.holds.get().is_identical
    (holds.keep_held if keep else withdrawal.erase_held)(hold=study.holds.get(), actor=None)
    factories.run_jobs()
    assert list(study.examples.values_list("question", "caption")) == ([("UL", "A crust")] if keep else [])
    assert bool(traces(copy)) == keep


def test_a_copy_in_the_same_study_is_held_and_other_pictures_are_not(study):
    for name, content in (("a.jpg", drawing()), ("b.png", resaved(drawing(), "PNG")), ("c.jpg", drawing(1))):
        offer(study, content, name)
    images.withdraw_images(study=study, images=study.images.filter(name="a"), actor=None)
    assert study.holds.get().image.name == "b"


def test_a_copy_that_had_no_fingerprint_yet_is_held_when_it_gets_one(study):
    offer(study, resaved(drawing(), "PNG"))
    ImageFile.objects.update(fingerprint=None)
    withdraw_elsewhere()
    complete_fingerprints()
    assert study.holds.count() == 1


def test_only_managers_are_told_and_the_mail_names_nothing(study, mail_server):
    mail_server.server.start()
    plant(study)
    User.objects.filter(username="manager").update(email="manager@example.org")
    User.objects.filter(username="ana").update(email="ana@example.org")
    withdraw_elsewhere()
    (message,) = mail_server.messages
    assert message["To"] == "manager@example.org"
    assert reverse("held-pictures", args=["bcc"]) in message.get_content()
    assert NAME not in message.get_content()
    assert "elsewhere" not in message.get_content()
    for who, told in (("manager", True), ("ana", False)):
        assert ("so it is held" in factories.client_for(who).get("/studies/bcc/", follow=True).text) == told


def test_the_clinic_erases_the_very_picture_even_where_held_and_holds_its_likeness(study):
    referral = clinic.refer(photos=[clinic.photo(content=drawing())], consent=True)
    offer(study, drawing())
    offer(similar := factories.make_study("similar"), resaved(drawing(), "PNG"))
    withdraw_elsewhere()
    holds.keep_held(hold=similar.holds.get(), actor=None)
    research.withdraw_consent(referral=referral, actor=clinic.referrer())
    assert not study.images.present().exists()
    assert Hold.objects.get().study == similar
    assert referral.photos.get().file.fingerprint


def test_a_copy_in_the_clinic_is_not_drawn(study):
    clinic.refer(photos=[clinic.photo(content=resaved(drawing(), "PNG"))], consent=True)
    withdraw_elsewhere()
    with pytest.raises(InputError, match="No case"):
        clinic.draw(study)


def test_a_case_closed_as_the_wrong_patient_leaves_its_studies_and_may_be_referred_again(study):
    wrong = clinic.refer(photos=[clinic.photo(content=drawing())], consent=True)
    answered = clinic.answered(patient="P-2", consent=True)
    clinic.draw(study)
    factories.read_all(factories.add_member(study, "ana"))
    replies.close(referral=answered, actor=clinic.referrer())
    replies.close(referral=wrong, actor=clinic.referrer(), reason="Wrong patient")
    assert study.images.present().get().first_file == answered.photos.get().file
    assert study.members.get(name="ana").assignments.count() == 1
    clinic.refer(patient="P-3", photos=[clinic.photo(content=drawing())], consent=True)
    assert clinic.draw(study).images == 1


def test_closing_a_drawn_case_warns_first_and_then_lists_the_releases_to_recall(study):
    wrong = clinic.refer(consent=True)
    page = partial(factories.client_for("referrer").get, f"/clinic/cases/{wrong.pk}/")
    assert "erases it there" not in page().text
    clinic.draw(study)
    factories.read_all(factories.add_member(study, "ana"))
    request_release(study=study, actor=factories.make_user("manager"), include_images=True)
    factories.run_jobs()
    assert "erases it there" in page().text
    replies.close(referral=wrong, actor=clinic.referrer(), reason="Wrong patient")
    assert "Study bcc, release 1" in page().text


def test_a_held_example_follows_its_renamed_question(study):
    manager = factories.make_user("manager")
    images.add_example(study=study, question="UL", data=drawing(), actor=manager)
    offer(other := factories.make_study("other"), drawing())
    images.withdraw_images(study=other, images=other.images.all(), actor=None)
    questions = tuple(replace(q, key="ulcer") if q.key == "UL" else q for q in study.protocol.questions)
    studies.set_protocol(study=study, protocol=replace(study.protocol, questions=questions), actor=manager)
    holds.keep_held(hold=study.holds.get(), actor=manager)
    assert study.examples.get().question == "ulcer"
