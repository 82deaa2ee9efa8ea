import json

import numpy as np
import pytest

from concordance import ability
from concordance.errors import InputError
from tests.ability import simulated
from tests.commands import printed_by
from tests.shared_data import shared


def run(*arguments):
    return printed_by("ability", *arguments)


@pytest.fixture
def radiologists():
    return shared("radiologists/ground_truth_and_results.csv")


@pytest.fixture
def asked(monkeypatch, extra):
    """What the command asked to have fitted. Each model gets a made-up result, of which b-gamma's is the best."""
    calls = []

    def fit(responses, model, settings, progress):
        calls.append((responses, model))
        return ability.Fit(
            simulated.ability(score=simulated.score(model.key, waic=90 + (model.key != "b-gamma"))), None
        )

    monkeypatch.setattr(ability, "fit", fit)
    return calls


def test_radiologists_give_the_published_figures(radiologists, extra, tmp_path):
    options = [
        "--model",
        "original",
        "--prior",
        "gamma",
        "--draws",
        500,
        "--posterior",
        tmp_path / "draws.nc",
        "--json",
    ]
    result = json.loads(run(radiologists, "--truth-column", "GT", *options))
    assert result["waic"] == pytest.approx(1147.2, abs=6)
    assert result["loo"] == pytest.approx(1176.9, abs=15)
    assert result["max_rhat"] < 1.1
    assert result["pareto_k_over_0_7"] < 90
    assert np.shape(result["theta"]) == (6, 3, 3)
    pairs = {c["scale"]: c for c in result["comparisons"] if (c["a"], c["b"], c["true_class"]) == ("Rad2", "Rad6", "2")}
    assert pairs["theta"]["probability_of_direction"] == pytest.approx(0.85, abs=0.04)
    assert (pairs["theta"]["better"], pairs["probability"]["better"]) == (None, "Rad2")
    assert pairs["probability"]["established"] == "Rad2"
    assert (tmp_path / "draws.nc").read_bytes().startswith(b"\x89HDF")


def test_a_reference_file_picks_its_question(asked, tmp_path):
    rows = [f"{image}.jpg,{rater},1,{image % 2}" for image in range(12) for rater in "AB"]
    (tmp_path / "labels.csv").write_text("\n".join(["image,rater,PN,cancer", *rows]))
    (tmp_path / "biopsy.csv").write_text("\n".join(["image,cancer", *(f"{image},{image // 6}" for image in range(11))]))
    text = run(tmp_path / "labels.csv", "--reference", tmp_path / "biopsy.csv")
    [(responses, model)] = asked
    assert (responses.question.key, len(responses), model.key) == ("cancer", 22, "r-half-normal")
    assert "R1 is better than R2" in text


def test_all_seven_are_ranked_and_the_first_is_shown(asked):
    labels = shared("bcc-concordance/labels.csv")
    result = json.loads(run(labels, "--against", "leave-one-out", "--question", "PN", "--model", "all", "--json"))
    assert [model for _, model in asked] == list(ability.MODELS)
    assert (asked[0][0].question.key, asked[0][0].truth_source) == ("PN", "leave-one-out")
    assert result["model"] == result["ranking"]["models"][0]["model"] == "b-gamma"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--column", "GT=ignored"], "There is no truth"),
        (["--truth-column", "biopsy"], "biopsy"),
        (["--truth-column", "GT", "--threshold", "94"], "such as 0.94"),
        (["--truth-column", "GT", "--folds", "1"], "folds is from 2"),
        (["--truth-column", "GT", "--posterior", "no/such/folder.nc"], "folder that exists"),
    ],
)
def test_bad_input_gets_a_plain_message(radiologists, arguments, message):
    with pytest.raises(InputError, match=message):
        run(radiologists, *arguments)


def test_a_missing_extra_says_how_to_add_it(radiologists, monkeypatch):
    monkeypatch.setattr("concordance.ability.extra.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"dermconsensus\[ability\]"):
        run(radiologists, "--truth-column", "GT")
