import io

import pytest
from django.core.files.storage import default_storage
from PIL import Image
from playwright.sync_api import expect

from annotations.classifiers import services
from annotations.classifiers.models import Suggestion
from annotations.classifiers.selectors import enabled_model
from annotations.jobs.models import Job
from annotations.referrals import selectors, triage
from annotations.referrals.services import photos, referring, research
from tests.browsing import assert_accessible
from tests.classifiers.support import add_drawings, drawn, experiment_on
from tests.factories import add_member, body, client_for, import_labels, make_study, make_user, run_jobs
from tests.referrals.support import draw, photo, refer, referrer, reviewer, sign
from tests.writes.forms import form_on, said

BCC, NEVUS = 100, 101


@pytest.fixture
def model(db, quick_jobs):
    return experiment_on(add_drawings(make_study())).trained.get(side="b")


@pytest.fixture
def enabled(model):
    services.enable_model(model=model, actor=make_user("admin", admin=True))
    return model


def case(drawing, kind="dermoscopic", **given):
    referral = refer(photos=[photo(kind, drawn(drawing))], **given)
    run_jobs()
    return referral


def worklist():
    return list(selectors.worklist(reviewer()))


def suggestion(name, referral):
    return client_for(name).get(f"/api/v1/referrals/{referral.pk}/suggestion/")


def test_no_model_is_on_until_an_admin_says_so(model):
    cases = [case(NEVUS), case(BCC)]
    assert worklist() == cases
    assert not Job.objects.filter(kind=triage.TRIAGE_JOB).exists()


@pytest.mark.parametrize("pressed", ["none", "own"])
@pytest.mark.both_databases
def test_a_page_opened_before_a_colleague_changed_the_model_changes_nothing(enabled, pressed):
    admin, other = client_for("admin"), enabled.experiment.trained.get(side="a")
    form = form_on(admin.get("/triage-model/"))
    services.enable_model(model=other, actor=make_user("colleague", admin=True))
    form.send(model="none" if pressed == "none" else enabled.pk)
    page = admin.get("/triage-model/")
    assert "nothing was saved. Model bcc-1a is on now." in said(page)
    assert enabled_model() == other
    form_on(page).send(model="none")
    assert enabled_model() is None


def test_a_criterion_that_the_model_may_be_guessing_is_neither_found_nor_absent(enabled):
    referral = case(BCC)
    sign(referral)
    enabled.card["questions"]["UL"]["validation_auc"]["ci"] = [0.4, 0.7]
    enabled.save(update_fields=["card"])
    page = " ".join(client_for("reviewer").get(f"/clinic/cases/{referral.pk}/").text.split())
    assert "None of the criteria that this model learned was found: Pigment network." in page
    assert "did not clearly beat chance at them: Ulceration." in page


@pytest.mark.both_databases
def test_a_likely_bcc_moves_up_and_no_case_moves_down(enabled):
    routine, soon, urgent = (case(NEVUS, priority=priority) for priority in ("routine", "soon", "urgent"))
    urgent_bcc, routine_bcc, overview = case(BCC, priority="urgent"), case(BCC), case(BCC + 2, "overview")
    assert worklist() == [urgent, urgent_bcc, soon, routine_bcc, routine, overview]
    assert [referral.priority for referral in worklist()] == ["urgent"] * 2 + ["soon"] + ["routine"] * 3
    assert Suggestion.objects.count() == 2

    photos.set_photo_kind(photo=overview.photos.get(), actor=referrer(), kind="dermoscopic")
    referring.add_information(referral=routine_bcc, actor=referrer(), photos=[photo(content=drawn(NEVUS))])
    run_jobs()
    assert worklist()[3:] == [routine_bcc, overview, routine]


def test_only_a_reviewer_who_has_signed_sees_the_details(enabled):
    referral, waiting = case(BCC), reviewer("colleague")
    heat_map = f"/api/v1/referrals/{referral.pk}/photos/{referral.photos.get().pk}/heat-maps/0/"

    def sees(name):
        client = client_for(name)
        page = client.get(f"/clinic/cases/{referral.pk}/")
        assert page.status_code == 200
        seen = {
            b"Probability of BCC" in page.content,
            *(r.status_code == 200 for r in (suggestion(name, referral), client.get(heat_map))),
        }
        return seen.pop() if len(seen) == 1 else "partly"

    assert sees(reviewer()) is False
    sign(referral)
    assert [sees(name) for name in ("reviewer", waiting, "referrer", "admin")] == [True, False, False, False]

    (found,) = suggestion("reviewer", referral).json()["photos"]
    assert found["bcc"]["probability"] > 0.5
    assert {criterion["key"]: criterion["present"] for criterion in found["criteria"]} == {"PN": False, "UL": True}
    maps = {body(client_for("reviewer").get(finding["heat_map"])) for finding in found["criteria"]}
    assert [Image.open(io.BytesIO(content)).size for content in maps] == [(512, 384)] * 2


def test_a_reviewer_who_rates_the_picture_in_a_blind_study_sees_nothing(enabled):
    referral, study = case(BCC, consent=True), make_study("sampled")
    sign(referral)
    draw(study)
    assert suggestion("reviewer", referral).status_code == 200
    add_member(study, "reviewer")
    assert suggestion("reviewer", referral).status_code == 404


def test_if_the_model_fails_referrals_carry_on_and_the_admin_is_told(enabled):
    with default_storage.open(enabled.path, "wb") as file:
        file.write(b"damaged")
    referral = case(BCC)
    assert worklist() == [referral]
    sign(referral)
    assert client_for("reviewer").get(f"/clinic/cases/{referral.pk}/").status_code == 200
    assert b"could not be scored" in client_for("admin").get("/triage-model/").content


@pytest.mark.both_databases
def test_withdrawn_consent_purges_features_though_the_clinic_keeps_the_photo(db, quick_jobs, settings):
    referral, study = case(BCC, consent=True), add_drawings(make_study())
    sign(referral, answers={"BCC": 1})
    draw(study)
    picture = referral.photos.get().file
    name = study.images.get(pictures__file=picture).name
    import_labels(study, f"image,rater,BCC\n{name},R1,1\n{name},R2,1")
    experiment_on(study)
    assert list(settings.MEDIA_ROOT.glob(f"features/*/{picture.sha256}/*"))
    research.withdraw_consent(referral=referral, actor=referrer())
    run_jobs()
    assert not list(settings.MEDIA_ROOT.glob(f"features/*/{picture.sha256}/*"))
    assert default_storage.exists(picture.path)


@pytest.mark.browser
def test_the_case_page_shows_the_heat_maps_after_signing(page_for, enabled):
    referral = case(NEVUS)
    sign(referral)
    page = page_for("reviewer")
    page.goto(f"/clinic/cases/{referral.pk}/")
    card = page.locator(".suggestion")
    for words in ("not a medical device", "Criteria found: Pigment network", "says nothing about melanoma"):
        expect(card).to_contain_text(words)
    heat_map = card.get_by_role("img", name="Heat map: Pigment network")
    heat_map.scroll_into_view_if_needed()
    expect(heat_map).to_have_js_property("naturalWidth", 512)
    assert_accessible(page)
