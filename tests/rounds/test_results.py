"""Rounds in tables and results: which round a reading lands in, and which the figures rest on."""

import json

import pytest

from annotations.consensus.computation import compute, read_inputs
from annotations.rounds.opening import open_round
from annotations.studies.imports.undoing import undo_import
from annotations.studies.rounds import rounds_of
from annotations.studies.services import rounds, studies
from annotations.studies.tally import tally_of
from concordance.errors import InputError
from concordance.tables import Doubtful
from tests import factories
from tests.commands import printed_by
from tests.releases.support import build, opened, rows_of
from tests.rounds.support import (
    Rater,
    add_model,
    add_reference,
    aided_study,
    delphi,
    exported,
    fresh,
    manager,
)
from tests.shared_data import shared

pytestmark = pytest.mark.django_db
ARMS = {"columns": {"round": "arm"}}


def consensus(study, key="BCC"):
    found = compute(read_inputs(study.pk))
    return found.truth.answers[:, study.protocol.index(key)].tolist()


def test_the_ground_truth_is_the_chosen_rounds_with_undisputed_answers_carried_over(tmp_path):
    study, (_ana, bo, _cy) = delphi()
    bo.read_all(lambda image, _: {"BCC": 1})
    assert consensus(study) == [0, 1, 0]
    rounds.set_truth_round(study=study, number=2, actor=manager())
    assert consensus(study) == [1, 1, 0]
    assert (tally_of(study).counted, tally_of(study).other_rounds) == (9, 1)
    assert [
        (row["round"], row["counted"], row["blind"])
        for row in exported(study)
        if (row["image"], row["rater"]) == ("image1", "bo")
    ] == [("1", "0", "1"), ("Delphi", "1", "0")]
    factories.run_jobs()
    assert {row["truth_round"] for row in exported(study, "consensus")} == {"Delphi"}

    client = factories.client_for("manager")
    for page in ("results/", "gallery/", "adjudicate/", "publish/"):
        assert "which was not blind" in client.get(f"/studies/bcc/{page}").text
    (tmp_path / "all.csv").write_bytes(factories.body(client.get("/api/v1/studies/bcc/readings.csv")))
    from_file = json.loads(printed_by("analyze", tmp_path / "all.csv", "--json"))
    assert (
        from_file["questions"]["BCC"]["fleiss_kappa"]
        == client.get("/api/v1/studies/bcc/agreement/").json()["questions"]["BCC"]["fleiss_kappa"]
    )
    assert json.loads(printed_by("analyze", tmp_path / "all.csv", "--round", "delphi", "--json"))["readings"] == 1

    release = build(study)
    assert "round 2 (Delphi), which was not blind" in opened(release).read("croissant.json").decode()
    assert (len(rows_of(release, "readings.csv")), len(rows_of(release, "rounds.csv"))) == (9, 10)
    (pair,) = client.get("/api/v1/studies/bcc/readers/").json()["agreement"]
    assert [
        (each["changed"], each["disputed_before"], each["disputed_after"])
        for each in pair["questions"]
        if each["question"] == "BCC"
    ] == [(1, 1, 1)]


def test_a_table_with_rounds_makes_them_and_gives_the_published_test():
    protocol = {
        "diagnosis": "dissection",
        "questions": [
            {"key": "dissection", "required": False},
            {"key": "rating", "kind": "ordinal", "levels": list("12345")},
        ],
    }
    study = factories.make_study(protocol=studies.Protocol.from_dict(protocol))
    table = shared("mrmc/vandyke.csv").read_bytes()
    with pytest.raises(Doubtful, match="which round"):
        factories.import_labels(study, table)
    mapping = {"columns": {"treatment": "arm", "truth": {"role": "truth", "question": "dissection"}}}
    assert factories.import_labels(study, table, mapping=mapping).added == 1140
    found = (
        factories.client_for("manager")
        .get("/api/v1/studies/bcc/readers/", {"rating": "rating", "threshold": 3})
        .json()["accuracy"]
    )
    assert (found["auc"]["p"], found["sensitivity"]["f"]) == pytest.approx((0.0517, 6.689493), abs=5e-5)
    assert (tally_of(fresh(study)).counted, {row["blind"] for row in exported(study) if row["round"] == "2"}) == (
        570,
        {"0"},
    )
    assert factories.import_labels(study, table, mapping=mapping).unchanged == 1140
    for record in study.imports.order_by("-pk"):
        undo_import(record=record, actor=None)
    assert len(rounds_of(fresh(study))) == 1


def test_a_round_column_finds_the_studys_rounds_and_never_lands_in_the_wrong_one():
    study = factories.make_study(pictures=1)
    with pytest.raises(InputError, match="may not be it"):
        factories.import_labels(study, "image,rater,round,BCC\nimage1,bo,2,1\n", mapping=ARMS)
    open_round(study=study, actor=manager(), name="Aided", timing="imported")
    factories.import_labels(study, "image,rater,round,BCC\nimage1,bo,AIDED,1\nimage1,cy,Round 2,1\nimage1,bo,1,0\n")
    assert [(row["rater"], row["round"], row["BCC"]) for row in exported(study)] == [
        ("bo", "1", "0"),
        ("bo", "Aided", "1"),
        ("cy", "Aided", "1"),
    ]
    with pytest.raises(Doubtful, match="no round of the study"):
        factories.import_labels(study, "image,rater,round,BCC\nimage1,bo,3,1\n")
    other = factories.make_study("other")
    factories.import_labels(
        other, factories.body(factories.client_for("manager").get("/api/v1/studies/bcc/readings.csv"))
    )
    assert [row["round"] for row in exported(fresh(other))] == ["1", "Aided", "Aided"]


def test_accuracy_counts_who_followed_wrong_advice_and_puts_the_model_beside_them():
    study = factories.make_study(pictures=8)
    is_bcc = {f"image{number}": number <= 4 for number in range(1, 9)}
    add_reference(study, "image,BCC\n" + "".join(f"{name},{int(truth)}\n" for name, truth in is_bcc.items()))
    add_model(study, {name: 0.6 if name == "image8" else 0.9 if truth else 0.1 for name, truth in is_bcc.items()})
    open_round(study=study, actor=manager(), advice="model", model="net", timing="at-once")
    for name in ("ana", "bo"):
        Rater(study, name).read_all(
            lambda image, shown: {
                "BCC": shown["advice"]["BCC"]["answer"]
                if "advice" in shown
                else int(is_bcc[image] and image != "image1")
            }
        )
    found = factories.client_for("manager").get("/api/v1/studies/bcc/readers/").json()["accuracy"]
    (changes,) = found["changes"]
    assert changes["raters"]["ana"] == {"stayed_right": 6, "wrong_to_right": 1, "right_to_wrong": 1, "stayed_wrong": 0}
    assert (changes["after_wrong_advice"]["right_to_wrong"], changes["after_right_advice"]["wrong_to_right"]) == (2, 2)
    assert [found["models"][0][name]["value"] for name in ("auc", "sensitivity", "specificity")] == [1, 1, 0.75]
    assert "support no conclusion" in factories.client_for("manager").get("/studies/bcc/results/accuracy/").text


@pytest.mark.parametrize(("number", "is_blind"), [(1, True), (2, False)])
def test_agreement_and_the_consensus_say_whether_their_round_was_blind(number, is_blind):
    study = aided_study()
    Rater(study, "ana").read_all()
    rounds.set_truth_round(study=fresh(study), number=number, actor=manager())
    factories.run_jobs()
    assert factories.client_for("manager").get("/api/v1/studies/bcc/agreement/").json()["truth_round_blind"] is is_blind
    assert {row["truth_round_blind"] for row in exported(study, "consensus")} == {str(int(is_blind))}
