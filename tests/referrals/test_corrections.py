"""The site, the quick facts, and putting a referral right."""

import pytest

from annotations.referrals.models import Referral
from annotations.referrals.services import referring
from concordance.errors import InputError
from tests.factories import client_for, make_study, picture, upload
from tests.referrals.support import (
    api,
    case_json,
    draw,
    letter_text,
    news,
    page,
    photo,
    refer,
    referrer,
    reviewer,
    sign,
    steps,
)
from tests.writes.forms import form_on, said

pytestmark = pytest.mark.django_db


def post(**given):
    body = {"patient": "P-1", "files": upload("a.png", picture()), **given}
    return client_for(referrer()).post("/api/v1/referrals/", body, format="multipart")


def test_a_fact_that_was_not_stated_is_not_a_no():
    sent = post(body_site="Upper back", side="left", site="by the spine", bleeding="false", size_mm="7.5", skin_type=2)
    referral = Referral.objects.get(pk=sent.json()["id"])
    facts = case_json(referral, "referrer")["lesion"]
    assert (referral.site, facts["bleeding"], facts["changing"]) == ("Upper back, left (by the spine)", False, None)
    sign(referral)
    assert "Size in mm: 7.5 Bleeding: no Skin type: II" in letter_text(referral).replace("5Bl", "5 Bl").replace(
        "oSk", "o Sk"
    )
    assert "Changing" not in letter_text(referral)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({}, "Site"),
        ({"body_site": "other"}, "Site"),
        ({"body_site": "gill"}, "body_site"),
        ({"site": "Nose", "size_mm": "0"}, "Size"),
        ({"site": "Nose", "size_mm": "nan"}, "ize"),
    ],
)
def test_a_bad_site_or_fact_is_refused_by_name(given, named):
    refused = post(**given)
    assert (refused.status_code, named in refused.json()["detail"]) == (400, True)


def test_corrected_details_reach_the_reviewer_and_the_studies():
    study, referral = make_study(), refer(consent=True, age=41, bleeding=True)
    draw(study)
    before = study.images.get()
    sign(referral, ask=["second"])
    changes = {"patient": "P-2", "age": 71, "body_site": "sole", "site": ""}
    assert [api(referral, "referrer", method="patch", **changes).json()["site"] for _ in range(2)] == ["Sole"] * 2
    after, case = study.images.get(), case_json(referral)
    assert (after.age, after.site, after.patient == before.patient) == (70, "lower extremity", False)
    assert case["timeline"][-1]["text"] == "Patient pseudonym: P-1 → P-2\nAge: 41 → 71\nSite: Left cheek → Sole"
    assert (case["holds"], case["lesion"]["bleeding"], steps(referral).count("details")) == (["information"], True, 1)
    assert api(referral, "reviewer", method="patch", age=5).status_code == 403


def test_the_details_form_changes_only_what_was_changed_and_not_over_another_tab():
    referral = refer(
        age=41, sex="male", bleeding=False, changing=True, size_mm=4.5, skin_type=3, duration="over_1_year"
    )
    first, stale = (form_on(page(referral, "referrer"), "details") for _ in range(2))
    first.send(age="42")
    assert referral.events.latest("pk").text == "Age: 41 → 42"
    assert "Age: 41 → 42" in said(stale.send(sex="female"))


@pytest.mark.parametrize(
    ("by", "step", "told"), [("referrer", "photo_retracted", "reviewer"), ("reviewer", "photo_rejected", "referrer")]
)
def test_a_photo_set_aside_stays_in_the_record_and_leaves_letters_and_studies(by, step, told):
    reviewer()
    study, referral = make_study(), refer(consent=True, photos=[photo(), photo()])
    draw(study)
    wrong, right = referral.photos.order_by("pk")
    assert [api(referral, by, f"photos/{wrong.pk}/set-aside/", reason="Blurred").status_code for _ in range(2)] == [
        200
    ] * 2
    assert (steps(referral).count(step), news(told)[-1] in ("informed", "photo_rejected")) == (1, True)
    assert [image.first_file for image in study.images.present()] == [right.file]
    assert draw(make_study("later")).images == 1
    case = case_json(referral)
    assert (
        [each["id"] for each in case["photos"]],
        client_for(by).get(case["photos_set_aside"][0]["url"]).status_code,
    ) == ([right.pk], 200)
    sign(referral)
    letter = page(referral, "referrer", "reply/").text
    assert (f"photos/{wrong.pk}/" in letter, f"photos/{right.pk}/" in letter) == (False, True)


def test_a_case_whose_only_photo_is_retracted_still_opens_and_can_have_it_back():
    content, _ = picture(), reviewer()
    referral = refer(consent=True, photos=[photo(content=content)])
    form_on(page(referral, "referrer"), "set_aside").send(photo=referral.photos.get().pk, reason="Wrong patient")
    assert "Every photo of this case has been set aside" in said(page(referral))
    with pytest.raises(InputError, match="No case"):
        draw(make_study())
    referring.add_information(referral=referral, actor=referrer(), photos=[photo(content=content)])
    assert len(case_json(referral)["photos"]) == 1
