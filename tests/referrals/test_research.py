from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.errors import Conflict
from annotations.referrals import selectors
from annotations.referrals.services import biopsies, photos, replies, research
from annotations.releases.services import request_release
from annotations.studies.models import Case, Reading
from annotations.studies.selectors import reference_of
from annotations.studies.services import images
from concordance.body_regions import coarse_site
from concordance.errors import InputError
from tests.factories import add_member, at_once, body, client_for, make_study, make_user, picture, read_all, run_jobs
from tests.referrals.support import answered, draw, let_pass, photo, refer, referrer, reviewer, seen_by

pytestmark = pytest.mark.django_db


def images_of(referral):
    return list(selectors.study_images_of(referral).present())


def test_only_dermoscopic_photos_of_consented_cases_in_the_dates_are_drawn():
    study, kinds = make_study(), ("dermoscopic", "dermoscopic", "close-up", "overview", "unspecified")
    wanted = refer(consent=True, photos=[photo(kind) for kind in kinds])
    refer(), refer(consent=True, photos=[photo("overview")])
    let_pass(refer(consent=True), days=3)
    replies.close(referral=refer(consent=True), actor=referrer(), reason="Wrong patient")
    research.withdraw_consent(referral=refer(consent=True), actor=referrer())
    day = timezone.localdate(wanted.created_at)
    sample = draw(study, first_day=day, last_day=day)
    assert (sample.eligible, sample.cases, sample.images) == (1, 1, 1)
    assert {p.file for p in study.images.get().pictures.all()} == {
        p.file for p in wanted.photos.filter(kind="dermoscopic")
    }
    with pytest.raises(InputError, match="No case"):
        draw(study, first_day=day)
    with pytest.raises(InputError, match="first day"):
        draw(study, first_day=day, last_day=day - timedelta(days=1))


def test_the_seed_decides_the_sample_and_a_second_draw_adds_other_cases():
    for _ in range(12):
        refer(consent=True)
    studies = [make_study(slug) for slug in "abc"]
    for study, seed in zip(studies, (1, 1, 2), strict=True):
        draw(study, 6, seed=seed)
    a, b, c = (set(study.pictures.values_list("file", flat=True)) for study in studies)
    assert a == b != c
    assert (draw(studies[0], 8, seed=1).cases, studies[0].images.count()) == (6, 12)


def test_only_coarse_metadata_crosses_and_pseudonyms_hold_within_one_study():
    study, other_study = make_study(), make_study("other")
    telling = {"patient": "Telltale", "site": "Telltale tattoo, left cheek", "history": "Telltale", "consent": True}
    first, namesake = refer(age=67, sex="male", **telling), refer("other", age=101, **telling)
    draw(study)
    later = refer(**{**telling, "patient": "telltale"})
    draw(study), draw(other_study)
    a, b, c = (selectors.study_images_of(r).get(study=study) for r in (first, later, namesake))
    assert (a.age, a.sex, a.site, c.age) == (65, "male", "head/neck", 85)
    assert a.patient == b.patient != c.patient
    assert a.lesion != b.lesion
    assert not other_study.images.filter(patient=a.patient) | other_study.images.filter(name=a.name)
    assert "telltale" not in str(list(Case.objects.values())).lower()


@pytest.mark.parametrize(
    ("site", "region"),
    [
        ("Back of left HAND", "upper extremity"),
        ("lower back", "trunk"),
        ("lower extremity", "lower extremity"),
        ("L. nasal ala", "head/neck"),
        ("between toes", "lower extremity"),
        ("neck and shoulder", ""),
        ("near the scar", ""),
    ],
)
def test_a_typed_site_becomes_a_region_or_nothing(site, region):
    assert coarse_site(site) == region


def test_a_biopsy_is_the_reference_whether_it_comes_before_or_after_the_draw():
    study, before, after = make_study(), answered("nevus", consent=True), answered(consent=True)
    assert draw(study, biopsied_only=True).cases == draw(study).cases == 1
    assert [reference_of(*images_of(r)) for r in (before, after)] == [{"BCC": "0"}, {}]
    for result, reference in (("bcc", {"BCC": "1"}), ("melanoma", {"BCC": "0"}), ("inconclusive", {})):
        biopsies.record_biopsy(referral=after, actor=referrer(), result=result)
        assert reference_of(*images_of(after)) == reference
    assert [biopsy.is_current for biopsy in seen_by("referrer", after).biopsies] == [True, False, False]


def test_a_reviewer_draws_only_into_a_study_that_they_manage():
    study, client, _ = make_study(), client_for(reviewer()), refer(consent=True)
    add_member(study, "reviewer")
    assert client.post("/api/v1/studies/bcc/samples/", {"size": 1}).status_code == 403
    assert client.post("/clinic/samples/", {"study": "bcc", "size": 1}, format="multipart").status_code == 200
    assert not study.images.exists()
    add_member(study, "reviewer", "manager")
    assert client.post("/api/v1/studies/bcc/samples/", {"size": 1, "seed": 7}).json()["cases"] == 1


def test_one_picture_in_two_cases_enters_once():
    study, content = make_study(), picture()
    for _ in range(2):
        refer(consent=True, photos=[photo(content=content)])
    assert draw(study).images == study.images.count() == 1


def test_a_photo_marked_dermoscopic_later_can_be_drawn_and_is_then_fixed():
    study, referral = make_study(), refer(photos=[photo("unspecified")])
    research.give_consent(referral=referral, actor=referrer())
    photos.set_photo_kind(photo=referral.photos.get(), actor=reviewer(), kind="dermoscopic")
    assert draw(study).images == 1
    with pytest.raises(Conflict, match="in a study"):
        photos.set_photo_kind(photo=referral.photos.get(), actor=reviewer(), kind="overview")


def test_withdrawing_consent_empties_studies_and_lists_past_releases():
    studies, referral, kept = [make_study(), make_study("other")], answered("bcc", consent=True), refer(consent=True)
    for study in studies:
        draw(study)
    read_all(add_member(studies[0], "rater"))
    request_release(study=studies[0], actor=make_user("manager"))
    run_jobs()
    client, url = client_for(referrer()), f"/api/v1/referrals/{referral.pk}/"
    assert client.delete(url + "consent/").json() == {"releases": [{"study": "bcc", "number": 1}]}
    assert set(Case.objects.present()) == set(images_of(kept))
    assert Reading.objects.count() == 1
    later = request_release(study=studies[0], actor=make_user("manager"))
    run_jobs()
    assert later.images.count() == 1
    page = client.get(f"/clinic/cases/{referral.pk}/").text
    assert "Study bcc, release 1" in page
    assert "release 2" not in page
    assert client.post(url + "consent/").status_code == 409
    assert body(client.get(client.get(url).json()["photos"][0]["url"])).startswith(b"\x89PNG")


@pytest.mark.django_db(transaction=True)
def test_a_draw_that_meets_a_withdrawal_or_a_biopsy_misses_neither():
    study, _ = make_study(), make_user("admin", admin=True)
    for _ in range(4):
        leaving, biopsied = refer(consent=True), answered(consent=True)
        at_once(
            lambda: draw(study),
            lambda r=leaving: research.withdraw_consent(referral=r, actor=referrer()),
            lambda r=biopsied: biopsies.record_biopsy(referral=r, actor=referrer(), result="bcc"),
        )
        assert images_of(leaving) == []
        assert reference_of(*images_of(biopsied)) == {"BCC": "1"}


def test_withdrawal_reaches_a_picture_that_entered_by_another_case():
    study, content = make_study(), picture()
    both = [refer(consent=True, photos=[photo(content=content)]) for _ in range(2)]
    draw(study)
    (twin,) = (referral for referral in both if not images_of(referral))
    research.withdraw_consent(referral=twin, actor=referrer())
    assert not study.images.present().exists()
    assert not selectors.eligible_for(make_study("later")).exists()


def test_a_withdrawn_cases_picture_leaves_the_examples_and_enters_no_study():
    study, referral = make_study(), refer(consent=True, photos=[photo(content=picture(1))])
    for seed in (1, 2):
        images.add_example(study=study, question="PN", data=picture(seed), actor=None)
    research.withdraw_consent(referral=referral, actor=referrer())
    assert study.examples.get().file != referral.photos.get().file
    with pytest.raises(InputError, match="withdrawn"):
        images.add_example(study=study, question="PN", data=picture(1), actor=None)
    report = images.add_images(study=study, sources=[("a.png", lambda: picture(1))], actor=None)
    assert "withdrawn" in report.rejected[0]["reason"]


def test_a_photo_erased_in_one_study_is_drawn_by_no_other():
    study, referral = make_study(), refer(consent=True)
    draw(study)
    images.withdraw_images(study=study, images=images_of(referral), actor=None)
    assert not selectors.eligible_for(make_study("later")).exists()


def test_a_reply_seen_among_a_patients_earlier_cases_is_no_longer_blind():
    first, colleague = answered(patient="P-9"), reviewer("colleague")
    assert not selectors.has_seen_findings(colleague, first)
    client_for(colleague).get(f"/clinic/cases/{refer(patient='P-9').pk}/")
    assert selectors.has_seen_findings(colleague, first)
