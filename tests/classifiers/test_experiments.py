import csv
import io
import json
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotations.classifiers import selectors, services
from annotations.classifiers.datasets import read_study
from annotations.classifiers.models import TrainedModel
from annotations.classifiers.plans import Plan
from annotations.consensus.computation import read_inputs
from annotations.consensus.services import decide
from annotations.errors import Conflict
from annotations.jobs import services as jobs
from annotations.jobs.run import LeaseLost
from annotations.releases.selectors import released_truth
from annotations.releases.services import request_release
from annotations.studies import imports, workspace
from annotations.studies.models import Study
from annotations.studies.services.images import exclude_image, withdraw_images
from concordance.errors import InputError
from concordance.intervals import wilson
from concordance.learning import features, isolated
from frontend.publishing.experiment import newest_experiment
from tests.classifiers.support import add_drawings, experiment_on, label_table
from tests.erasure.support import drawing, offer, resaved
from tests.factories import body, client_for, import_labels, make_study, make_user, run_jobs

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("quick_jobs")]
URL = "/api/v1/studies/bcc/experiments/"


@pytest.fixture
def study():
    return add_drawings(make_study())


def cached(settings):
    return {path.parent.name for path in (settings.MEDIA_ROOT / "features").rglob("*.npz")}


def names(experiment, **filters):
    return set(experiment.images.filter(**filters).values_list("image__name", flat=True))


def test_models_differ_exactly_where_their_ground_truths_do(study):
    client = client_for("manager")
    started = client.post(URL, {"a": "rater:R1", "b": "majority", "test_percent": 25}, format="json")
    assert (started.status_code, started.json()["job"]["state"]) == (202, "queued")
    run_jobs()
    found = client.get(f"{URL}1/").json()
    results, cards = found["results"], found["cards"]
    table = results["comparison"]["questions"]
    assert {key: row["disagreements"] for key, row in table.items()} == {
        "PN": 0,
        "UL": results["test_images"],
        "BCC": 0,
    }
    assert [cards[side]["test"]["UL"]["auc"]["value"] for side in "ab"] == [0, 1]
    assert "Spoke-wheel has too few positives" in results["skipped"]["SW"]
    assert cards["a"]["settings"] == cards["b"]["settings"]
    study.refresh_from_db()
    assert (cards["a"]["ground_truth"]["title"], cards["a"]["revision"]) == ("Rater R1", study.revision)

    experiment = study.experiments.get()
    lesions = [set(experiment.images.filter(is_test=t).values_list("image__lesion", flat=True)) for t in (True, False)]
    assert not lesions[0] & lesions[1]
    archive = zipfile.ZipFile(io.BytesIO(body(client.get(f"{URL}1/models/b.zip"))))
    assert set(json.loads(archive.read("card.json"))["images"]) == names(experiment, is_test=False)
    rows = list(csv.DictReader(body(client.get(f"{URL}1/predictions.csv")).decode().splitlines()))
    assert len(rows) == 3 * results["test_images"]
    assert all(row["b_answer"] == row["truth"] for row in rows)


def test_a_second_experiment_computes_no_features_and_the_reference_is_its_judge(study, monkeypatch):
    first = experiment_on(study)
    monkeypatch.setattr(features, "extract", pytest.fail)
    biopsied = min(names(first, is_test=True))
    surprise = int(biopsied.removeprefix("case")) % 2
    imports.import_reference(study=study, data=f"image,BCC\n{biopsied},{surprise}".encode(), actor=None)
    second = experiment_on(study, b="dawid-skene")
    assert second.results["questions"]["BCC"]["from_reference"] == 1
    assert second.images.get(image__name=biopsied).scores["BCC"]["truth"] == surprise
    assert names(second, is_test=True) == names(first, is_test=True)


def test_five_folds_test_every_image_once(study):
    plans = [Plan("auto", "majority", test_split=f"fold:{number}") for number in range(1, 6)]
    assert sum(read_study(study.pk, plan).dataset.is_test for plan in plans).tolist() == [1] * 32


@pytest.mark.both_databases
def test_a_release_gives_its_frozen_labels_and_its_test_split(study):
    manager = make_user("manager")
    Study.objects.update(seed=0)  # it decides the split, and some splits leave too few positives
    release = request_release(study=study, actor=manager)
    run_jobs()
    release.refresh_from_db()
    frozen = released_truth(release)
    tested = {name for name, split in zip(frozen.labels.images, frozen.splits, strict=True) if split == "test"}
    changed = min(name for name in set(frozen.labels.images) - tested if int(name.removeprefix("case")) % 2)
    decide(image=study.images.get(name=changed), question="BCC", answer=1, reason="Second look", actor=manager)
    experiment = experiment_on(study, a="release:1", b="consensus", test_split="release:1")
    assert (experiment.job.error, names(experiment, is_test=True)) == ("", tested)
    before, after = (model.card["questions"]["BCC"]["positives"] for model in experiment.trained.order_by("side"))
    assert after == before + 1


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"a": "majority"}, "two different ground truths"),
        ({"a": "rater:nobody"}, "This study has no rater:nobody"),
        ({"test_split": "release:1"}, "This study has no release:1"),
        ({"test_percent": 90}, "Between 5 and 50"),
    ],
)
def test_an_impossible_plan_is_refused(plan, message):
    study = make_study()
    response = client_for("manager").post(URL, {"a": "auto", "b": "majority", **plan}, format="json")
    assert response.status_code == 400
    assert message in response.json()["detail"]
    assert not study.experiments.exists()


def test_too_few_positives_fail_the_job_before_any_picture_is_looked_at(settings):
    job = experiment_on(add_drawings(make_study(), count=12), test_percent=50).job
    assert job.state == "failed"
    assert "too few positives" in job.error
    assert not cached(settings)


def test_weights_that_cannot_be_downloaded_fail_the_job_with_a_way_out(study, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("DERMCONSENSUS_BACKBONE", "example/never-downloaded")
    assert "could not be downloaded" in experiment_on(study).job.error


def during(monkeypatch, module, name, act, call=1):
    real, calls = getattr(module, name), []

    def interrupted(*args, **options):
        calls.append(None)
        if len(calls) == call:
            act()
        return real(*args, **options)

    monkeypatch.setattr(module, name, interrupted)


@pytest.mark.both_databases
def test_cancelling_keeps_the_features_so_far_and_stores_no_model(study, settings, monkeypatch):
    def cancel():
        jobs.cancel(study.experiments.get().job)
        raise LeaseLost

    during(monkeypatch, features, "extract", cancel, call=6)
    experiment = experiment_on(study)
    assert (experiment.job.state, experiment.results, len(cached(settings))) == ("cancelled", None, 5)
    assert not list((settings.HOME / "workspaces").iterdir())
    jobs.restart(experiment.job)
    run_jobs()
    assert experiment.trained.count() == 2


@pytest.mark.both_databases
def test_withdrawn_consent_purges_features_and_retires_the_models(study, settings):
    experiment, admin = experiment_on(study), make_user("admin", admin=True)
    model = experiment.trained.get(side="b")
    services.enable_model(model=model, actor=admin)
    tested, learned = (experiment.images.filter(is_test=is_test).first().image for is_test in (True, False))
    digests, before = {tested.first_file.sha256, learned.first_file.sha256}, cached(settings)

    withdraw_images(study=study, images=[tested], actor=None)
    assert selectors.enabled_model() == model
    assert experiment.images.get(image=tested).scores == {}
    assert f"{tested.name},".encode() not in body(client_for(admin).get(f"{URL}1/predictions.csv"))

    withdraw_images(study=study, images=[learned], actor=None)
    run_jobs()
    assert before - cached(settings) == digests
    assert selectors.enabled_model() is None
    assert client_for(admin).get(f"{URL}1/models/b.zip").status_code == 409
    with pytest.raises(Conflict, match="image that was withdrawn"):
        services.enable_model(model=model, actor=admin)
    assert not default_storage.exists(model.path)


@pytest.mark.both_databases
def test_the_page_counts_only_the_test_images_that_are_left(study):
    experiment = experiment_on(study)
    tested = experiment.images.filter(is_test=True)
    before = tested.count()
    withdraw_images(study=study, images=[tested.order_by("-distance").first().image], actor=None)
    page = client_for("manager").get(reverse("experiment", args=[study.slug, 1])).text
    assert f"{tested.filter(distance__gt=0).count()} of {before - 1} test images" in page
    assert f"as it was run, on {before} images" in page


@pytest.mark.parametrize(("module", "name"), [(workspace, "_store_features"), (isolated, "run_experiment")])
@pytest.mark.both_databases
def test_consent_withdrawn_during_training_leaves_no_model_or_features(study, settings, monkeypatch, module, name):
    image = study.images.prefetch_related("pictures__file").get(name="case0")
    during(monkeypatch, module, name, lambda: withdraw_images(study=study, images=[image], actor=None))
    assert "withdrawn during training" in experiment_on(study).job.error
    assert not TrainedModel.objects.exists()
    assert not list(settings.MEDIA_ROOT.glob("models/*"))
    assert image.first_file.sha256 not in cached(settings)


@pytest.mark.both_databases
def test_features_go_though_the_study_that_withdraws_never_trained_and_the_held_image_is_not_learned(study, settings):
    other, image = (
        add_drawings(make_study("other"), 1),
        study.images.prefetch_related("pictures__file").get(name="case0"),
    )
    assert experiment_on(study).images.filter(image=image).exists()
    withdraw_images(study=other, images=other.images.all(), actor=None)
    later = experiment_on(study)
    assert later.results
    assert not later.images.filter(image=image).exists()
    assert image.first_file.sha256 not in cached(settings)


@pytest.mark.both_databases
def test_an_excluded_image_still_links_its_lesion_to_its_patient(study):
    imports.import_metadata(study=study, data=b"image,patient\ncase0,P\ncase1,P\n", actor=None)
    exclude_image(image=study.images.get(name="case0"), reason="blurred", actor=None)
    data = read_study(study.pk, Plan(a="rater:R1", b="majority"))
    group = {image.name: group for image, group in zip(data.images, data.dataset.groups, strict=True)}
    assert group["case2"] == group["case1"]


@pytest.mark.both_databases
def test_the_database_picks_the_images_on_which_models_differ(study):
    experiment = experiment_on(study)
    tested = list(selectors.tested_images(experiment))

    def count(**asked):
        return selectors.disagreements(experiment, **asked).count()

    for side, other in ("ab", "ba"):
        alone = sum(row.scores["UL"][side]["present"] > row.scores["UL"][other]["present"] for row in tested)
        assert count(question="UL", only=side) == count(only=side) == alone > 0
    assert count() == count(question="UL") == count(distance=1) > count(question="PN") == count(distance=2) == 0


def test_the_experiments_table_uploads_as_both_models_and_compares_alike(study):
    experiment, client = experiment_on(study), client_for("manager")
    table = SimpleUploadedFile("trial.csv", body(client.get(f"{URL}1/predictions.csv")))
    assert client.post("/api/v1/studies/bcc/predictions/", {"file": table}, format="multipart").status_code == 201
    pair = {"a": "predictions:trial A", "b": "predictions:trial B"}
    compared, own = client.get("/api/v1/studies/bcc/comparison/", pair).json(), experiment.results["comparison"]
    for key in experiment.results["order"]:
        for figure in ("table", "p", "p_exact", "percent_agreement"):
            assert compared["questions"][key][figure] == own["questions"][key][figure]
    lesions = experiment.results["test_groups"]
    assert lesions < experiment.results["test_images"]
    assert own["questions"]["UL"]["percent_agreement"]["ci"] == pytest.approx(wilson(0, lesions).ci)


def test_the_page_and_report_draw_no_conclusion_from_a_few_test_images(study):
    experiment, client = experiment_on(study), client_for("manager")
    assert [model.card["test"]["UL"]["auc"]["value"] for model in experiment.trained.order_by("side")] == [0, 1]
    page = client.get(reverse("experiment", args=[study.slug, 1])).text
    for words in (page, " ".join(newest_experiment(study, {}).sentences)):
        assert "too few test cases to compare accuracy" in words
        assert "higher AUC" not in words

    for found in experiment.results["questions"].values():
        del found["rarer_cases"]
    experiment.save()
    assert "did not allow for images that share" in client.get(reverse("experiment", args=[study.slug, 1])).text


@pytest.mark.parametrize("method", ["majority", "dawid-skene"])
def test_soft_targets_are_calibrated_and_keep_their_methods_answer(study, method):
    data = read_study(study.pk, Plan(method, "auto")).dataset
    same = data.a.answers == data.b.answers
    assert data.a.chances[same] == pytest.approx(data.b.chances[same])
    assert ((data.a.chances > 0.5) == data.a.answers).all()


def test_a_repeat_changes_no_target(study):
    before = read_study(study.pk, Plan("dawid-skene", "auto")).dataset
    rows = "".join(f"case{number},R2,0,0,0,0,0,0,0,0\n" for number in range(32))
    import_labels(study, f"{label_table(32)}\n{rows}", with_repeats=True)
    assert read_inputs(study.pk).snapshot.labels.occasion.sum() == 32
    assert read_study(study.pk, Plan("dawid-skene", "auto")).dataset.to_dict() == before.to_dict()


def test_a_resized_copy_shares_its_originals_group(study):
    offer(study, drawing(0), "original.jpg")
    offer(study, resaved(drawing(0), "PNG", 0.6), "copy.png")
    import_labels(study, "image,rater,BCC\noriginal,R1,1\ncopy,R1,1")
    data = read_study(study.pk, Plan("rater:R1", "auto"))
    group = {image.name: group for image, group in zip(data.images, data.dataset.groups, strict=True)}
    assert group["copy"] == group["original"] != group["case0"]


@pytest.mark.parametrize("split", ["random", "fold:1"])
def test_lesions_numbered_within_patients_are_refused_until_their_patients_are_known(study, split):
    def describe(column, value):
        rows = "".join(f"case{number},{value(number)}\n" for number in range(32))
        imports.import_metadata(study=study, data=f"image,{column}\n{rows}".encode(), actor=None)

    describe("lesion", lambda number: 1)
    with pytest.raises(InputError, match="cannot be split"):
        read_study(study.pk, Plan("rater:R1", "auto", test_split=split))
    describe("patient", lambda number: f"P{number // 2}")
    assert len(set(read_study(study.pk, Plan("rater:R1", "auto", test_split=split)).dataset.groups)) == 16
