import io
import json
import zipfile

import numpy as np
import pytest
from scipy.special import expit

from concordance.errors import InputError
from concordance.labels import CANNOT_ASSESS, UNANSWERED, LabelSet
from concordance.learning import head
from concordance.learning.classifier import Classifier
from concordance.learning.evaluation import auc
from concordance.learning.settings import Settings
from concordance.learning.targets import targets_for
from concordance.learning.training import train
from concordance.protocol import Protocol, Question
from tests.classifiers.support import NO_BACKBONE, made_up_features, separate, targets

PLAIN = Settings(colour=False)


def fit(features, wanted, settings=PLAIN, groups=None):
    return train(features, wanted, groups or separate(len(features)), NO_BACKBONE, settings)


def test_the_fit_is_scikit_learns_balanced_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    random = np.random.default_rng(0)
    inputs = random.normal(size=(300, 5))
    truth = random.random(300) < expit(inputs[:, 0] * 2 - 2)
    rows = np.column_stack([inputs, np.ones(300)]).astype(np.float32)
    yes, no = ((mass / mass.sum() / 2)[:, None] for mass in (truth, ~truth))
    ours = head._logistic(rows, yes, no, 0.01, np.zeros((6, 1)))[:, 0]
    theirs = LogisticRegression(C=1 / (0.01 * 300), class_weight="balanced", tol=1e-8).fit(inputs, truth)
    assert ours == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=5e-3)


def test_a_rare_criterion_is_found_and_its_probabilities_are_calibrated():
    rare = np.arange(2000) % 20 == 0
    model = fit(made_up_features(2.5 * rare), targets(SW=rare))
    chances = np.concatenate([model.probabilities(made_up_features(2.5 * rare, seed))[:, 0] for seed in (1, 2, 3)])
    assert auc(chances, np.tile(rare, 3), separate(6000)).value > 0.92
    assert chances.mean() == pytest.approx(0.05, abs=0.012)
    assert (chances >= model.thresholds[0]).mean() == pytest.approx(0.05, abs=0.015)


def test_unknown_answers_are_not_taken_for_absent():
    present = np.arange(400) % 2 == 0
    features = made_up_features(3.0 * present)
    model = fit(features, targets(UL=np.where(np.arange(400) < 300, np.nan, present)))
    assert (model.card["questions"]["UL"]["positives"], model.card["questions"]["UL"]["negatives"]) == (50, 50)
    assert model.probabilities(features).mean() == pytest.approx(0.5, abs=0.06)


def test_soft_targets_pass_the_consensus_doubt_on():
    present = np.arange(200) % 2 == 0
    features, doubtful = made_up_features(8.0 * present), targets(np.where(present, 0.7, 0), UL=present)
    soft = fit(features, doubtful).probabilities(features)[present]
    hard = fit(features, doubtful, Settings(colour=False, soft_targets=False)).probabilities(features)[present]
    assert soft.mean() == pytest.approx(0.7, abs=0.04)
    assert hard.mean() > 0.95


def test_validation_is_not_flattered_by_twins_of_one_lesion():
    lesions = np.repeat(np.arange(30), 6)
    features, chance_labels = made_up_features(np.zeros(30))[lesions], targets(UL=lesions % 2)

    def validated(groups):
        return fit(features, chance_labels, groups=groups).card["questions"]["UL"]["validation_auc"]["value"]

    assert validated(separate(180)) > 0.9
    assert validated(list(map(str, lesions))) < 0.7


def test_validation_uses_colour_only_for_the_question_that_it_helps():
    shape, blue = np.arange(80) % 2, np.arange(80) // 2 % 2
    features = made_up_features(4.0 * shape)
    features.samples[blue == 1, :, :, :2] //= 2
    model = fit(features, targets(UL=shape, BO=blue), Settings())
    assert {key: found["colour"] for key, found in model.card["questions"].items()} == {"UL": False, "BO": True}
    assert not model.colour_weights[:, 0].any()
    plain = fit(features, targets(UL=shape, BO=blue))
    assert model.probabilities(features)[:, 0] == pytest.approx(plain.probabilities(features)[:, 0], abs=1e-4)
    assert ((model.probabilities(features)[:, 1] >= model.thresholds[1]) == blue).all()


def test_a_question_with_too_few_positives_is_left_out_with_the_reason():
    common, rare = np.arange(40) % 2, np.arange(40) < 3
    model = fit(made_up_features(common), targets(UL=common, SW=rare))
    assert model.protocol.keys == ("UL",)
    assert model.card["skipped"]["SW"].startswith("SW has too few positives to learn: 3, where 5")
    with pytest.raises(InputError, match=r"No question can be learned\. SW has too few negatives"):
        fit(made_up_features(common), targets(SW=~rare))


def test_targets_follow_image_names_and_expand_a_diagnosis_of_many_answers():
    questions = (
        Question("UL"),
        Question("dx", "nominal", ("bcc", "mel", "nv")),
        Question("site", "nominal", ("a", "b")),
    )
    answers = np.array([[0, 1, 0], [CANNOT_ASSESS, UNANSWERED, 1]], dtype=np.int16)
    truth = LabelSet(Protocol(questions, diagnosis="dx"), ("x", "y"), answers, np.full((2, 3), 0.8))
    found = targets_for(truth, ["y", "elsewhere", "x"])
    assert found.protocol.keys == ("UL", "dx=bcc", "dx=mel", "dx=nv")
    assert np.isnan(found.chances[:2]).all()
    assert found.answers[2].tolist() == [0, 0, 1, 0]
    assert found.chances[2] == pytest.approx([0.2, 0.1, 0.8, 0.1])


@pytest.fixture(scope="module")
def model():
    present = np.arange(30) % 2
    return fit(made_up_features(present), targets(UL=present), Settings(colour=True))


def test_a_stored_model_is_json_and_plain_arrays_and_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "folder")
    (tmp_path / "model.zip").write_bytes(model.zipped())
    assert sorted(zipfile.ZipFile(tmp_path / "model.zip").namelist()) == ["card.json", "weights.npz"]
    assert json.loads((tmp_path / "folder/card.json").read_text())["settings"]["seed"] == 0
    features = made_up_features(np.arange(5), seed=3)
    for name in ("folder", "model.zip"):
        assert np.array_equal(Classifier.load(tmp_path / name).probabilities(features), model.probabilities(features))


def test_weights_that_hold_a_pickle_are_refused(model, tmp_path):
    model.save(tmp_path)
    pickled = io.BytesIO()
    np.savez(pickled, pooled_weights=np.array([{}]), colour_weights=[], bias=[0], palette=[])
    (tmp_path / "weights.npz").write_bytes(pickled.getvalue())
    with pytest.raises(InputError, match="not a model, or is damaged"):
        Classifier.load(tmp_path)
