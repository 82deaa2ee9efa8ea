"""The image-aided consensus and calibration, on simulated raters and made-up features."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import dirichlet_multinomial
from sklearn.linear_model import Ridge

from benchmarks.ground_truth_accuracy import held_out, score_posteriors
from benchmarks.simulated_raters import labels_of, noisy_study, one_question
from concordance import analyze, infer
from concordance.labels import LabelSet
from concordance.learning.picture_aid import evidence_for
from concordance.truth import picture_model
from concordance.truth.inference import UNANIMOUS, UNREAD
from concordance.truth.picture_evidence import pack_evidence, unpack_evidence

IMAGES = 400


def study(seed=0, raters=3, signal=2.0, levels=3, right=0.65):
    rng = np.random.default_rng(seed)
    truth = rng.integers(levels, size=IMAGES)
    errs = rng.random((IMAGES, raters)) > right
    answers = (truth[:, None] + errs * rng.integers(1, levels, size=errs.shape)) % levels
    features = rng.normal(size=(IMAGES, 12))
    features[np.arange(IMAGES), truth] += signal
    return labels_of(answers[..., None], one_question(levels)), truth, features


def learned(labels, features, groups=None):
    return evidence_for(labels, np.arange(len(features)), features, groups or list(map(str, range(len(features)))))


@pytest.mark.parametrize("seed", range(3))
def test_a_telling_picture_adds_accuracy_and_is_not_too_sure(seed):
    labels, truth, features = study(seed)
    found = infer(labels, "image-aided", pictures=learned(labels, features))
    aided, auto = (score_posteriors(each.posteriors[0], truth) for each in (found, infer(labels)))
    assert aided.accuracy > max(auto.accuracy + 0.04, found.probability.mean())
    assert aided.brier < auto.brier


@pytest.mark.parametrize("seed", range(10))
def test_where_the_picture_tells_nothing_it_is_exactly_auto(seed):
    labels, _truth, features = study(seed, signal=0, levels=2 + seed % 3)
    analysis = analyze(labels, method="image-aided", pictures=learned(labels, features))
    assert analysis.questions["Q"].picture.reason == picture_model.TELLS_NOTHING
    assert np.array_equal(*(analysis.consensus[name].posteriors[0] for name in ("auto", "image-aided")))


def test_a_lesions_own_votes_teach_its_pictures_nothing():
    labels, _truth, features = study(signal=0)
    twins = labels_of(np.repeat(labels.answers.reshape(IMAGES, 3, 1)[:50], 8, axis=0), labels.protocol)
    same = np.repeat(np.random.default_rng(0).normal(size=(50, 60)), 8, axis=0)
    assert learned(twins, same)["Q"].reason is None, "without groups, the model recognises the lesion"
    assert learned(twins, same, [str(row // 8) for row in range(IMAGES)])["Q"].reason == picture_model.TELLS_NOTHING
    assert learned(labels, features, [str(row % 39) for row in range(IMAGES)])["Q"].reason == picture_model.TOO_FEW


def test_three_unanimous_raters_stand_and_a_picture_alone_gives_no_answer():
    labels, truth, features = study(signal=5)
    answers = labels.answers.copy()
    answers[:3], answers[3:6] = (truth[0] + 1) % 3, -1
    labels = replace(labels, answers=answers)
    pictures = learned(labels, features)
    pictures["Q"].scores[0] *= 50
    found = infer(labels, "image-aided", pictures=pictures)
    assert (found.answers[0, 0], found.status[0, 0]) == (answers[0, 0], UNANIMOUS)
    assert found.probability[0, 0] == pytest.approx(2 / 3, abs=0.01)
    assert (found.status[1, 0], pictures["Q"].has_say[1]) == (UNREAD, True)


def test_the_regression_and_the_worth_match_other_implementations():
    rng = np.random.default_rng(0)
    features, shares, weights = rng.normal(size=(60, 5)), rng.dirichlet([1, 1], 60), rng.uniform(1, 2, 60)
    fold = np.arange(60) % picture_model.FOLDS
    scores, rest = picture_model._out_of_fold(features, shares, weights, fold)[0], fold != 3
    penalty = picture_model.PENALTIES[0] * features.var(axis=0).sum() * weights[rest].sum()
    expected = Ridge(penalty).fit(features[rest], shares[rest], weights[rest]).predict(features[~rest])
    assert scores[~rest] == pytest.approx(expected - np.average(shares[rest], axis=0, weights=weights[rest]))

    chances = rng.dirichlet([2, 2, 2], 2000)
    votes = np.array([rng.multinomial(6, rng.dirichlet(1.5 * each)) for each in chances])
    best = minimize_scalar(lambda a: -dirichlet_multinomial.logpmf(votes, a * chances, 6).sum(), bounds=(0.1, 6))
    assert picture_model._worth(votes, chances) == pytest.approx(best.x, rel=0.01)


def test_evidence_survives_packing():
    labels, _truth, features = study()
    pictures = learned(labels, features) | {"scores x": learned(labels, features[:9])["Q"]}
    for key, each in unpack_evidence(pack_evidence(pictures)).items():
        assert np.array_equal(each.scores, pictures[key].scores, equal_nan=True)
        assert (each.worth, each.reason) == (pictures[key].worth, pictures[key].reason)


def misled():
    """The raters share their mistakes, so that `auto` is too sure."""
    return noisy_study(600, 5, 5, [0.4], 1, 4.0)


@pytest.mark.parametrize("anchor", [False, True])
def test_references_calibrate_the_other_images(anchor):
    labels, truth = misled()
    before, after = (held_out(labels, truth, share, 0, anchor) for share in (0, 0.4))
    assert after.calibration_error <= before.calibration_error
    assert after.brier < before.brier


def test_calibration_changes_no_answer_and_needs_evidence():
    labels, truth = misled()
    plain, question = analyze(labels), labels.protocol.keys[0]
    found = analyze(labels, reference=LabelSet(labels.protocol, labels.images, truth))
    calibration = found.questions[question].calibration["auto"]
    assert (calibration.references, calibration.softens) == (600, True)
    assert calibration.error_after < calibration.error_before
    assert np.array_equal(found.consensus["auto"].answers, plain.consensus["auto"].answers)
    for reference in (
        LabelSet(labels.protocol, labels.images[:19], 1 - truth[:19]),
        plain.consensus["auto"].label_set(),
    ):
        same = analyze(labels, reference=reference).consensus["auto"]
        assert np.array_equal(same.probability, plain.consensus["auto"].probability)


def test_decisions_calibrate_only_disputes_and_biopsies_of_positives_only_positives():
    labels, _truth = noisy_study(600, 5, 5, [0.4], 0, 0.5)
    plain = infer(labels)
    contrary = LabelSet(labels.protocol, labels.images, 1 - plain.answers)
    lowered = analyze(labels, decided=contrary).consensus["auto"].probability < plain.probability - 1e-9
    assert np.array_equal(lowered, plain.status != UNANIMOUS)
    biopsies = np.where(plain.answers == 1, np.arange(600)[:, None] % 2, -1)
    found = analyze(labels, reference=LabelSet(labels.protocol, labels.images, biopsies)).consensus["auto"]
    assert np.array_equal(found.probability < plain.probability - 1e-9, plain.answers == 1)
