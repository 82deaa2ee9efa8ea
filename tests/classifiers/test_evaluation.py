import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from concordance.learning.evaluation import auc, auc_gain, evaluate, roc_curve
from concordance.to_json import to_json
from tests.classifiers.support import separate

RANDOM = np.random.default_rng(0)
TRUTH = (np.arange(120) % 3 == 0).astype(float)
SCORES = (TRUTH + RANDOM.normal(size=120)).round(1)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), max_size=30))
def test_auc_and_the_curve_match_scikit_learn(pairs):
    from sklearn.metrics import roc_auc_score

    scores, truth = np.array([(3, True), (2, False), *pairs], dtype=float).T
    estimate = auc(scores, truth, separate(len(truth)))
    assert estimate.value == pytest.approx(roc_auc_score(truth, scores))
    assert estimate.ci is None or 0 <= estimate.ci[0] <= estimate.value <= estimate.ci[1] <= 1
    false_alarms, hits = np.array(roc_curve(scores, truth)).T
    assert np.trapezoid(hits, false_alarms) == pytest.approx(estimate.value, abs=1e-3)


def test_the_standard_error_is_delongs():
    wins = np.sign(SCORES[TRUTH == 1, None] - SCORES[TRUTH == 0]) / 2 + 0.5
    variance = wins.mean(axis=1).var(ddof=1) / 40 + wins.mean(axis=0).var(ddof=1) / 80
    assert auc(SCORES, TRUTH, separate(120)).se == pytest.approx(variance**0.5)


def test_more_photographs_of_the_same_lesions_do_not_narrow_the_interval():
    thrice = auc(np.tile(SCORES, 3), np.tile(TRUTH, 3), separate(120) * 3)
    assert thrice.ci == pytest.approx(auc(SCORES, TRUTH, separate(120)).ci)


def test_nor_do_they_narrow_sensitivity_specificity_or_accuracy():
    once = evaluate(SCORES.clip(0, 1), 0.5, TRUTH, separate(120))
    thrice = evaluate(np.tile(SCORES.clip(0, 1), 3), 0.5, np.tile(TRUTH, 3), separate(120) * 3)
    for name in ("sensitivity", "specificity", "accuracy"):
        assert getattr(thrice, name).ci == pytest.approx(getattr(once, name).ci)


def test_the_gain_has_the_spread_of_a_paired_bootstrap():
    better = SCORES + 0.5 * TRUTH + 0.5 * np.random.default_rng(1).normal(size=120)
    draws = np.random.default_rng(2).integers(120, size=(400, 120))
    gains = [auc_gain(SCORES[rows], better[rows], TRUTH[rows], separate(120)).value for rows in draws]
    assert auc_gain(SCORES, better, TRUTH, separate(120)).se == pytest.approx(np.std(gains), rel=0.12)


def test_a_perfect_score_on_few_images_still_has_a_wide_interval():
    assert auc(np.arange(8.0), np.arange(8) >= 4, separate(8)).ci == pytest.approx((0.51, 1), abs=0.01)


def test_sensitivity_specificity_and_calibration_count_at_the_threshold():
    found = evaluate(np.array([0.9, 0.3, 0.1, 0.35, 0.1]), 0.3, np.array([1.0, 1, 1, 0, 0]), separate(5))
    assert (found.sensitivity.value, found.specificity.value) == (2 / 3, 1 / 2)
    assert [(b.predicted, b.observed.value) for b in found.calibration] == pytest.approx(
        np.array([(0.1, 0.5), (0.325, 0.5), (0.9, 1)])
    )


@pytest.mark.parametrize("count", [0, 4])
def test_a_test_truth_of_one_class_gives_reasons_and_valid_json(count):
    found = json.loads(
        json.dumps(to_json(evaluate(np.full(count, 0.2), 0.5, np.zeros(count), separate(count))), allow_nan=False)
    )
    assert found["auc"]["value"] is None
    assert found["sensitivity"]["reason"] == "The test truth has no positives."
