"""Simulated raters, and results made from known draws, for tests that need no sampler."""

import numpy as np

from concordance.ability import Ability, Case, Score, against_reference
from concordance.ability.intervals import hdi
from concordance.labels import Labels, LabelSet
from concordance.protocol import Protocol, Question


def table(answers, truth=None, classes=None):
    """Labels from cases × raters, where -1 is unread, and the truth as a label set."""
    answers = np.asarray(answers)
    levels = tuple(map(str, range(classes or max(answers.max(), 1) + 1)))
    protocol = Protocol((Question("dx", "nominal", levels),))
    images = tuple(f"case{number}" for number in range(len(answers)))
    raters = tuple(f"R{number + 1}" for number in range(answers.shape[1]))
    image, rater = (index.astype(np.int32) for index in np.nonzero(answers >= 0))
    labels = Labels(
        protocol, images, raters, image, rater, np.zeros_like(image), answers[image, rater, None].astype(np.int16)
    )
    return labels, None if truth is None else LabelSet(protocol, images, np.array(truth, np.int16)[:, None])


def responses(answers, truth, classes=None):
    labels, reference = table(answers, truth, classes)
    return against_reference(labels, "dx", reference)


def simulate(theta, cases, seed=0, read=1.0):
    """Answers drawn from the original model, with easiness of SD 2, and each rater's true chance of each answer."""
    random, (raters, classes, _) = np.random.default_rng(seed), theta.shape
    truth = np.arange(cases) % classes
    z = theta[:, truth].swapaxes(0, 1) + random.normal(0, 2, (cases, 1, classes))
    answers = np.where(random.random((cases, raters)) < read, (z + random.gumbel(size=z.shape)).argmax(axis=2), -1)
    chance = np.exp(z) / np.exp(z).sum(axis=2, keepdims=True)
    return answers, truth, np.stack([chance[truth == s].mean(axis=0) for s in range(classes)], axis=1)


def score(model="r-half-normal", **changes):
    figures = {
        "responses": 120,
        "waic": 100.0,
        "waic_se": 9.0,
        "p_waic": 20.0,
        "loo": 105.0,
        "loo_se": 9.0,
        "p_loo": 22.0,
    }
    chains = {"max_rhat": 1.01, "min_ess": 900.0, "divergences": 0, "chains": 4, "draws": 500, "iterations": 500}
    return Score(**{"model": model, "pareto_k_counts": (118, 2, 0, 0), "seed": 0} | figures | chains | changes)


def ability(right=((0.9, 0.8), (0.88, 0.5), (0.89, 0.78)), raters=None, images=("a", "b"), **changes):
    """Two classes, on which each rater's chance of being right is normal about `right`, with SD 0.03."""
    right = np.array(right)
    draws = np.random.default_rng(0).normal(right, 0.03, (2000, *right.shape)).clip(0.001, 0.999)
    confusion = np.where(np.eye(2, dtype=bool), draws[..., None], 1 - draws[..., None])
    theta = np.log(confusion)
    cases = tuple(
        Case(image, number % 2, 3, number % 3, 0.2 + number / 100, (0.1, 0.9), 0.9, 0.4, 0.5, (-1, 2), 3.0, (1, 5))
        for number, image in enumerate(images)
    )
    parts = {
        "score": score(),
        "question": Question("BCC"),
        "truth_source": "reference",
        "raters": raters or tuple(f"R{number + 1}" for number in range(len(right))),
        "unscored": (),
        "cases_without_truth": 0,
        "classes": ("0", "1"),
        "counts": np.round(100 * confusion.mean(axis=0)).astype(int),
        "theta": theta.mean(axis=0),
        "theta_hdi": hdi(theta),
        "theta_rhat": np.ones(theta.shape[1:]),
        "theta_ess": np.full(theta.shape[1:], 900.0),
        "probability": confusion.mean(axis=0),
        "probability_hdi": hdi(confusion),
        "cases": cases,
        "theta_draws": np.log(draws),
        "probability_draws": draws,
    }
    return Ability(**parts | changes)
