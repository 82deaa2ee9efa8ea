import pytest
from django.core.files.storage import default_storage
from django.template.loader import render_to_string

from annotations.ability import selectors, services
from annotations.consensus.services import decide
from annotations.errors import Conflict
from annotations.jobs import services as jobs
from annotations.jobs.registry import kinds
from annotations.studies import size
from annotations.studies.services.images import exclude_image, withdraw_images
from concordance.errors import InputError
from tests import factories
from tests.ability.scenes import finish, read_study, start
from tests.ability.simulated import score

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return read_study()


def stored_files():
    return default_storage.listdir("ability")[1] if default_storage.exists("ability") else []


def withdraw(study, name="image1"):
    withdraw_images(study=study, images=[study.images.get(name=name)], actor=None)


def test_all_seven_are_fitted_on_the_long_queue_at_one_revision(study):
    asked = []
    assessment = finish(start(study, model="all", folds=5, seed=3), asked=asked)
    assert (kinds[assessment.job.kind].queue, assessment.job.state) == ("long", "done")
    assert (assessment.revision, assessment.fits.count(), len(stored_files())) == (study.revision, 7, 7)
    assert {(len(responses), settings.folds, settings.seed) for responses, _, settings in asked} == {(72, 5, 3)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no reference results"),
        ({"truth": "consensus", "question": "PN"}, "No rater has answered PN"),
        ({"question": "XX"}, "no question XX"),
        ({"truth": "consensus", "model": "z"}, "no model z"),
    ],
)
def test_what_cannot_be_fitted_is_refused_before_it_is_queued(options, message):
    study = read_study(reference=False)
    with pytest.raises(InputError, match=message):
        start(study, **options)
    assert not study.assessments.exists()


@pytest.mark.parametrize("limit", ["MOST_IMAGES", "MOST_WORK"])
def test_a_large_study_is_refused_by_its_job_instead(monkeypatch, limit):
    monkeypatch.setattr(size, limit, 0.5)
    job = finish(start(read_study(reference=False))).job
    assert (job.state, "no reference results" in job.error) == ("failed", True)


def test_waiting_fits_are_limited(study, monkeypatch):
    monkeypatch.setattr(services, "MAX_OPEN", 1)
    start(study)
    with pytest.raises(Conflict, match="already waiting"):
        start(study)


@pytest.mark.parametrize(("truth", "expected"), [("consensus", [1, 1, 1]), ("leave-one-out", [0, 0, 0])])
def test_an_adjudication_counts_only_in_the_consensus_of_all(study, truth, expected):
    manager, asked = factories.make_user("manager"), []
    decide(image=study.images.get(name="image1"), question="BCC", answer=1, reason="Second look", actor=manager)
    finish(start(study, truth=truth), asked=asked)
    responses = asked[0][0]
    assert responses.truth[responses.case == responses.cases.index("image1")].tolist() == expected


def test_a_cancelled_fit_keeps_finished_models_and_resumes(study):
    assessment, asked = start(study, model="all"), []
    finish(assessment, asked=asked, meanwhile=lambda: len(asked) == 3 and jobs.cancel(assessment.job))
    assert (assessment.job.state, assessment.fits.count(), len(stored_files())) == ("cancelled", 2, 2)
    jobs.restart(assessment.job)
    assert (finish(assessment, asked=asked).fits.count(), len(asked)) == (7, 8)


def test_a_resumed_fit_never_mixes_revisions(study):
    assessment, asked = start(study, model="all"), []
    finish(assessment, asked=asked, meanwhile=lambda: len(asked) == 2 and jobs.cancel(assessment.job))
    exclude_image(image=study.images.get(name="image1"), reason="Blurred", actor=factories.make_user("manager"))
    jobs.restart(assessment.job)
    assert {len(fit.result["cases"]) for fit in finish(assessment).fits.all()} == {23}


def test_withdrawn_consent_erases_only_the_fits_that_held_the_image(study, django_capture_on_commit_callbacks):
    held = finish(start(study))
    exclude_image(image=study.images.get(name="image1"), reason="Asked", actor=factories.make_user("manager"))
    later = finish(start(study))
    with django_capture_on_commit_callbacks(execute=True):
        withdraw(study)
    held.refresh_from_db()
    assert (held.erased, held.fits.count(), stored_files()) == (True, 0, [later.fits.get().posterior.split("/")[1]])


def test_consent_withdrawn_during_a_fit_stores_nothing(study):
    assessment = finish(start(study), meanwhile=lambda: withdraw(study))
    assert (assessment.erased, assessment.fits.count(), stored_files()) == (True, 0, [])


def test_deleting_removes_the_posterior(study, django_capture_on_commit_callbacks):
    assessment = finish(start(study))
    with django_capture_on_commit_callbacks(execute=True):
        response = factories.client_for("manager").delete(f"/api/v1/studies/bcc/ability/{assessment.pk}/")
    assert (response.status_code, stored_files()) == (204, [])


def test_the_api_compares_at_any_threshold(study):
    client, url = factories.client_for("manager"), f"/api/v1/studies/bcc/ability/{finish(start(study)).pk}/"
    pair = {"a": "R1", "b": "R3", "true_class": "1"}
    assert client.get(url + "r-half-normal/comparison/", pair).json()["better"] is None
    assert client.get(url + "r-half-normal/comparison/", pair | {"threshold": 0.6}).json()["better"] == "R1"
    assert client.get(url + "r-half-normal/comparison/", pair | {"b": "R9"}).status_code == 400
    assert client.get(url + "original/").status_code == 404


def report(study, **options):
    return render_to_string("publishing/report_ability.html", {"summaries": selectors.report_summary(study, **options)})


def test_the_report_has_the_newest_finished_fit_under_pseudonyms(study):
    assert not report(study).strip()
    finish(start(study))
    finish(start(study, truth="consensus"), raters=("Ana", "Bo", "Cy"))
    start(study)
    html = report(study, rater_names={"Ana": "Rater 1", "Bo": "Rater 2"})
    assert (html.count("<h3>"), html.count("<svg"), "flatters" in html) == (1, 2, True)
    assert "Rater 1 is better than" in html
    assert not any(word in html for word in ("Ana", "Cy", "href", "style"))


def test_the_report_draws_nothing_from_a_fit_that_did_not_converge(study):
    finish(start(study), score=score(max_rhat=1.4))
    assert "did not converge" in report(study)
    assert "<svg" not in report(study)


def test_the_order_of_raters_in_the_report_says_nothing_of_their_names(study):
    fit = finish(start(study), raters=("Ana", "Bo", "Cy"), unscored=("Di", "Ed"))
    real = selectors.summary_of(fit).ability
    (summary,) = selectors.report_summary(study, {"Ana": "R10", "Bo": "R1", "Cy": "R2", "Di": "R4", "Ed": "R3"})
    assert [row.label for row in summary.forests["absent"].rows] == ["R1", "R2", "R10"]
    assert summary.ability.unscored == ("R3", "R4")
    assert (summary.ability.probability == real.probability[[1, 2, 0]]).all()
    assert (summary.ability.probability_draws == real.probability_draws[:, [1, 2, 0]]).all()
    (summary,) = selectors.report_summary(study, {"Ana": "R1", "Bo": "R2"})
    assert summary.ability.raters == ("R1", "R2", "Former rater 1")
