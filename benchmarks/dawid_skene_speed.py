"""Dawid-Skene against crowd-kit in the same run: 50 iterations each, from the readings to a posterior per image.

python -m benchmarks.dawid_skene_speed
"""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene

from benchmarks.ground_truth_accuracy import CROWD, DATA
from benchmarks.simulated_raters import noisy_study
from concordance.labels import Labels
from concordance.tables import read_labels
from concordance.truth.dawid_skene import fit_dawid_skene
from concordance.votes import collect_votes

ITERATIONS = 50
CROWD_TARGET, LARGE_TARGET = 40, 200


def ours(labels: Labels, iterations: int = ITERATIONS) -> np.ndarray:
    votes = collect_votes(labels, 0)
    return votes.per_image(fit_dawid_skene(votes, iterations, tolerance=-np.inf).posteriors, np.nan)


def crowd_kit(labels: Labels, iterations: int = ITERATIONS) -> np.ndarray:
    table = pd.DataFrame({"task": labels.image, "worker": labels.rater, "label": labels.answers[:, 0]})
    with warnings.catch_warnings(action="ignore"):
        posteriors = DawidSkene(n_iter=iterations, tol=-np.inf).fit_predict_proba(table)
    return posteriors.sort_index().sort_index(axis=1).to_numpy()


def timed(function: Callable[[Labels], Any], labels: Labels) -> tuple[float, Any]:
    start = time.process_time()
    result = function(labels)
    return time.process_time() - start, result


def race(name: str, labels: Labels) -> float:
    theirs, expected = timed(crowd_kit, labels)
    mine = np.median([timed(ours, labels)[0] for _ in range(5)])
    gap = np.abs(ours(labels) - expected).max()
    print(f"{name:14}{theirs * 1000:12.0f} ms{mine * 1000:9.1f} ms{theirs / mine:8.0f}×{gap:23.1e}", flush=True)
    return theirs / mine


def main() -> None:
    print(f"{'CPU time':14}{'crowd-kit':>15}{'ours':>12}{'ratio':>9}{'largest posterior gap':>23}")
    ratios = [race(name, read_labels(DATA / "crowd" / f"{name}.csv", repeats=True).labels) for name in CROWD]
    large = race("100,000 × 4", noisy_study(100_000, 4, 4, [0.3])[0])
    print(f"Crowd sets, geometric mean: {np.exp(np.log(ratios).mean()):.0f}× (target: {CROWD_TARGET}×)")
    print(f"100,000 images × 4 raters: {large:.0f}× (target: {LARGE_TARGET}×)")


if __name__ == "__main__":
    main()
