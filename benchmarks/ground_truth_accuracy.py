"""The accuracy and calibration of each ground truth, on every set with true answers and on simulated studies.

python -m benchmarks.ground_truth_accuracy [calibration]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.simulated_raters import noisy_study
from concordance.analysis import analyze
from concordance.labels import Labels, LabelSet
from concordance.matching import matched_answers
from concordance.protocol import Protocol
from concordance.tables import read_label_set, read_labels
from concordance.truth.inference import METHODS, TIE_MARGIN, Method, infer

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CROWD = ("CF", "MS", "SP", "ZC_all", "ZC_in", "adult", "bird", "dog", "senti_1k", "trec")
MEAN_TARGET = 0.835  # set by published methods, which count a worker's repeats as votes
SHORTFALL_TARGET = 0.015

SIMULATED = {
    "4 raters, 30%": (204, 4, 4, 0.3, 0.0, 0),
    "4 raters, 6%": (204, 4, 4, 0.06, 0.0, 0),
    "4 raters, hard images": (204, 4, 4, 0.3, 0.8, 0),
    "4 raters, 30 images": (30, 4, 4, 0.3, 0.4, 0),
    "3 raters": (204, 3, 3, 0.3, 0.4, 0),
    "3 of 60 raters": (300, 60, 3, 0.3, 0.4, 0),
    "5 of 21 raters, 10%": (248, 21, 5, 0.1, 0.6, 0),
    "7 raters, 3 alike": (400, 7, 7, 0.4, 0.0, 3),
}


class Score(NamedTuple):
    """A tie earns a share of the credit. Calibration error: the mean gap of probability and accuracy, in ten bins."""

    accuracy: float
    calibration_error: float
    brier: float


def score(labels: Labels, truth: np.ndarray, method: Method, pool_repeats: bool = False) -> Score:
    """`truth` is images × questions, and negative where unknown."""
    return score_posteriors(
        np.concatenate(infer(labels, method, pool_repeats=pool_repeats).posteriors), truth.T.ravel()
    )


def score_posteriors(posteriors: np.ndarray, true: np.ndarray) -> Score:
    scored = (true >= 0) & ~np.isnan(posteriors[:, 0])
    posteriors, right = posteriors[scored], true[scored, None] == np.arange(posteriors.shape[1])
    probability = posteriors.max(axis=1)
    leaders = posteriors >= probability[:, None] - TIE_MARGIN
    credit = (leaders & right).sum(axis=1) / leaders.sum(axis=1)
    gaps = np.bincount(np.minimum(probability * 10, 9).astype(int), credit - probability)
    return Score(credit.mean(), np.abs(gaps).sum() / len(credit), ((posteriors - right) ** 2).sum(axis=1).mean())


def with_reference(stem: Path, question: str = "label") -> tuple[Labels, np.ndarray]:
    labels = read_labels(f"{stem}.csv", repeats=True).labels
    reference = read_label_set(f"{stem}-reference.csv").label_set
    column = labels.protocol.index(question)
    protocol = Protocol((labels.protocol.questions[column],))
    labels = replace(labels, protocol=protocol, answers=labels.answers[:, [column]])
    return labels, matched_answers(reference, protocol, labels.images)[question].answers[:, None]


def doctors(data: Path) -> Iterator[tuple[str, Labels, np.ndarray]]:
    yield "DermX diagnoses", *with_reference(data / "dermatologists" / "dermx", "diagnosis")
    table = read_labels(data / "radiologists" / "ground_truth_and_results.csv", truth_column="GT")
    truth = matched_answers(table.truth, table.labels.protocol, table.labels.images)["label"]
    yield "radiologists", table.labels, truth.answers[:, None]


def report(name: str, labels: Labels, truth: np.ndarray) -> np.ndarray:
    return show(name, np.array([score(labels, truth, method) for method in METHODS]))


def show(name: str, scores: np.ndarray) -> np.ndarray:
    print(f"{name:22}", *(" ".join(f"{value:6.4f}" for value in measure) for measure in scores.T), sep="   ")
    return scores


def held_out(labels: Labels, truth: np.ndarray, share: float, seed: int, anchor: bool) -> Score:
    """`auto` on the images that were not among the `share` whose true answers it was given."""
    known = np.random.default_rng([seed, len(truth)]).random(len(truth)) < share
    reference = LabelSet(labels.protocol, labels.images, np.where(known[:, None], truth, -1))
    posteriors = analyze(labels, reference=reference, anchor=anchor).consensus["auto"].posteriors
    return score_posteriors(np.concatenate([each[~known] for each in posteriors]), truth[~known].T.ravel())


def calibration() -> None:
    rare = "3%, misleading images", *noisy_study(3000, 5, 5, [0.03] * 2, 1, 1.0)
    print("On held-out images, over ten draws: accuracy and calibration error without references, with, and anchored")
    for (name, labels, truth), share in zip((*doctors(DATA), rare), (0.5, 0.5, 0.2), strict=True):
        designs = ((0, False), (share, False), (share, True))
        means = [
            np.mean([held_out(labels, truth, given, seed, anchor) for seed in range(10)], axis=0)
            for given, anchor in designs
        ]
        majority = score(labels, truth, "majority").accuracy
        print(
            f"{name:22} {share:.0%} known, majority {majority:.3f}",
            *(f"{a:.3f} {e:.3f}" for a, e, _ in means),
            sep=" | ",
        )


def main() -> None:
    print(f"Each group of three: {', '.join(METHODS)}\n{'':25}{'accuracy':23}{'calibration error':23}Brier score")
    crowd = np.array([report(name, *with_reference(DATA / "crowd" / name)) for name in CROWD])
    show("mean of crowd sets", crowd.mean(axis=0))
    medical = np.array([report(*entry) for entry in doctors(DATA)])
    print("Simulated, 60 studies each:")
    for name, (images, raters, each, prevalence, difficulty, copiers) in SIMULATED.items():
        report(name, *noisy_study(images, raters, each, [prevalence] * 60, 1, difficulty, copiers))
    pooled = np.mean([score(*with_reference(DATA / "crowd" / name), "auto", True).accuracy for name in CROWD])
    print(f"auto, mean over crowd sets with repeats pooled: {pooled:.4f} (target: at least {MEAN_TARGET})")
    for kind, scores, target in (("crowd", crowd, -SHORTFALL_TARGET), ("doctors'", medical, 0)):
        lead = (scores[:, 2, 0] - scores[:, 0, 0]).min()
        print(f"auto, least lead over majority on {kind} sets: {lead:+.4f} (target: at least {target})")


if __name__ == "__main__":
    calibration() if sys.argv[1:] == ["calibration"] else main()
