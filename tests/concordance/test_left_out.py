"""Kappa without a rater, from the counts, against a fresh calculation without them."""

import numpy as np
import pytest

from benchmarks.simulated_raters import labels_of, one_question
from concordance.agreement import left_out
from concordance.agreement.coefficients import fleiss_kappa
from concordance.agreement.left_out import LeftOut
from concordance.agreement.stances import Stances
from concordance.votes import collect_votes


def stances_of(answers, levels):
    labels = labels_of(answers[:, :, None], one_question(levels))
    return Stances.of(collect_votes(labels, 0, labels.occasion == 0))


def simulated(seed, levels, images, raters=6):
    rng = np.random.default_rng(seed)
    answers = np.where(rng.random((images, raters)) < 0.6, rng.integers(levels, size=(images, 1)), 0)
    return np.where(rng.random(answers.shape) < 0.55, -1, answers)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("levels", "images"), [(2, 1), (2, 3), (2, 60), (5, 60), (40, 60)])
def test_values_and_estimates_equal_those_without_the_raters_answers(seed, levels, images):
    answers = simulated(seed, levels, images)
    found = LeftOut(stances_of(answers, levels))
    for rater, (value, estimate) in enumerate(zip(found.values(), found.estimates(), strict=True)):
        fresh = fleiss_kappa(stances_of(np.delete(answers, rater, axis=1), levels).splits)
        assert (estimate.value, estimate.se, estimate.n) == pytest.approx((fresh.value, fresh.se, fresh.n), abs=1e-7)
        assert value == pytest.approx(np.nan if fresh.value is None else fresh.value, abs=1e-9, nan_ok=True)


def test_an_interval_is_the_same_whoever_is_worked_out_with_it(monkeypatch):
    found = LeftOut(stances_of(simulated(0, 3, 60), 3))
    together = np.array([each.ci for each in found.estimates()])
    assert np.array([each.ci for each in found.estimates(slice(4, 64))]) == pytest.approx(together[4:])
    monkeypatch.setattr(left_out, "MAX_CELLS", 1)
    assert np.array([each.ci for each in found.estimates()]) == pytest.approx(together)
