"""A model's curve rests on its probability of a positive answer, however its table gives that."""

import json

import pytest

from annotations.rounds.choices import Choices
from annotations.rounds.findings import findings_or_job
from annotations.rounds.opening import open_round
from annotations.studies.models import Advice
from concordance.protocol import Protocol, Question
from tests import factories
from tests.commands import printed_by
from tests.rounds.support import add_reference, fresh, manager

pytestmark = pytest.mark.django_db
DIAGNOSES = Protocol(
    (Question("dx", kind="nominal", levels=("melanoma", "basal cell carcinoma", "nevus", "dermatofibroma")),),
    diagnosis="dx",
)
# Nevus always wins, and by most on the melanomas. The cancers' sum still puts those first.
CHANCES = ["0.01,0.01,0.5,0.48", "0.02,0.01,0.51,0.46", "0.4,0.04,0.55,0.01", "0.35,0.04,0.6,0.01"]


def table(header, rows):
    return f"image,{header}\n" + "".join(f"image{number},{row}\n" for number, row in enumerate(rows, 1))


def study_with_model(predictions, protocol=DIAGNOSES, truth=("nevus", "nevus", "melanoma", "melanoma")):
    study, key = factories.make_study(protocol=protocol, pictures=4), protocol.diagnosis
    add_reference(study, table(key, truth))
    factories.import_labels(fresh(study), table(f"rater,{key}", [f"ana,{answer}" for answer in truth]))
    factories.add_predictions(study=fresh(study), name="net", data=predictions.encode(), actor=None)
    return fresh(study)


def auc_of(study):
    return findings_or_job(study, Choices()).accuracy.models[0].auc.value


@pytest.mark.parametrize(
    ("header", "before"),
    [
        ("melanoma,basal cell carcinoma,nevus,dermatofibroma", ""),
        ("MEL,BCC,NV,DF", ""),
        ("dx_answer,dx=melanoma,dx=basal cell carcinoma,dx=nevus,dx=dermatofibroma", "nevus,"),
    ],
)
def test_the_positive_classes_are_added_up(header, before):
    study = study_with_model(table(header, [before + row for row in CHANCES]))
    assert auc_of(study) == 1
    open_round(study=study, actor=manager(), advice="model", model="net")
    assert sorted(Advice.objects.values_list("shown__dx__probability", flat=True)) == [0.5, 0.51, 0.55, 0.6]


def test_the_probability_of_a_negative_class_alone_ranks_nothing():
    rows = ["nevus,0.5", "nevus,0.51", "nevus,0.55", "nevus,0.6"]
    assert auc_of(study_with_model(table("dx,probability", rows))) == 0.5


@pytest.mark.parametrize("chances", [(0.05, 0.1, 0.4, 0.45), (0.95, 0.9, 0.6, 0.55)])
def test_a_probability_beside_no_may_be_that_of_yes_or_of_no(chances):
    predictions = table("BCC,probability", [f"0,{chance}" for chance in chances])
    assert auc_of(study_with_model(predictions, Protocol((Question("BCC"),), diagnosis="BCC"), "0011")) == 1


def test_the_command_adds_up_classes_that_never_win(tmp_path):
    ratings, model = tmp_path / "ratings.csv", tmp_path / "net.csv"
    ratings.write_text(table("rater,rating,truth", ["ana,1,0", "ana,2,0", "ana,3,1", "ana,4,1"]))
    model.write_text(table("melanoma,basal cell carcinoma,nevus,dermatofibroma", CHANCES))
    options = ["--truth-column", "truth", "--model", model, "--positive", "melanoma", "--json"]
    assert json.loads(printed_by("readers", ratings, *options))["models"][0]["auc"]["value"] == 1
