"""The ground truth of small studies against the majority's: simulated pilots, and subsamples of DermX.

python -m benchmarks.pilots [STUDIES PER DESIGN]
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from benchmarks.ground_truth_accuracy import DATA, with_reference
from benchmarks.simulated_raters import noisy_study
from concordance.labels import Labels
from concordance.truth.inference import METHODS, TIE, Method, infer, leaders

IMAGES, RATERS, PREVALENCES = (10, 20, 50, 100), (3, 4, 5), (0, 0.05, 0.2, 0.4)
DIFFICULTIES = {"independent errors": 0.0, "misleading images": 0.7}
SURE = 0.99
SHORTFALL_TARGET, SURE_BUT_WRONG_TARGET = 0.005, 0.01
STUDIES = 300

Study = tuple[Labels, np.ndarray]


class Tally(NamedTuple):
    """A tie earns a share of the credit. `sure` answers were stated at 0.99 or more."""

    answers: float
    right: float
    sure: float
    sure_but_wrong: float

    @property
    def accuracy(self) -> float:
        return self.right / self.answers

    @property
    def wrong_when_sure(self) -> float:
        return self.sure_but_wrong / max(self.sure, 1)


def tally(studies: Iterable[Study], method: Method) -> Tally:
    sums = np.zeros(4)
    for labels, truth in studies:
        found = infer(labels, method)
        for column, true in enumerate(truth.T):
            rows = np.flatnonzero((true >= 0) & ~np.isnan(found.probability[:, column]))
            leading = leaders(found.posteriors[column][rows])
            share = (leading & (np.arange(len(leading))[:, None] == true[rows])).sum(axis=0) / leading.sum(axis=0)
            right = np.where(found.status[rows, column] == TIE, share, found.answers[rows, column] == true[rows])
            sure = found.probability[rows, column] >= SURE
            sums += len(rows), right.sum(), sure.sum(), (1 - right)[sure].sum()
    return Tally(*sums)


def simulated(images: int, raters: int, prevalence: float, difficulty: float, studies: int, seed: int) -> list[Study]:
    """Each question is a study of its own, with its own raters' abilities."""
    sizes = [min(50, studies - start) for start in range(0, studies, 50)]
    seeds = np.random.default_rng([seed, images, raters, round(100 * prevalence)]).integers(2**31, size=len(sizes))
    return [
        noisy_study(images, raters, raters, [prevalence] * size, own, difficulty)
        for size, own in zip(sizes, seeds, strict=True)
    ]


def subsamples(whole: Study, images: int, raters: int, studies: int, seed: int) -> Iterator[Study]:
    (labels, truth), rng = whole, np.random.default_rng([seed, images, raters])
    for _ in range(studies):
        kept = np.isin(labels.image, rng.choice(len(labels.images), images, replace=False))
        kept &= np.isin(labels.rater, rng.choice(len(labels.raters), raters, replace=False))
        columns = {name: getattr(labels, name)[kept] for name in ("image", "rater", "occasion", "answers")}
        yield replace(labels, **columns), truth


def report(name: str, designs: dict[tuple, list[Study]]) -> None:
    tallies = {method: [tally(studies, method) for studies in designs.values()] for method in METHODS}
    print(f"{name}: {len(designs)} designs")
    for method, own in tallies.items():
        leads = np.array([a.accuracy - b.accuracy for a, b in zip(own, tallies["majority"], strict=True)])
        total = Tally(*np.sum(own, axis=0))
        print(
            f"  {method:12} accuracy {np.mean([each.accuracy for each in own]):.4f};"
            f" lead {100 * leads.mean():+.2f}, least {100 * leads.min():+.2f} at {list(designs)[leads.argmin()]};"
            f" {total.sure / total.answers:.0%} stated at {SURE}, of which {total.wrong_when_sure:.2%} wrong"
            f" (worst design {max(each.wrong_when_sure for each in own):.2%})",
            flush=True,
        )


def main(studies: int = STUDIES, seed: int = 2027) -> None:
    print(f"{studies} studies a design. Targets for auto: a lead of at least {-100 * SHORTFALL_TARGET} points;")
    print(f"in simulation, under {SURE_BUT_WRONG_TARGET:.0%} wrong at {SURE}. A design is images, raters, prevalence.")
    for name, difficulty in DIFFICULTIES.items():
        designs = product(IMAGES, RATERS, PREVALENCES)
        report(f"Simulated, {name}", {design: simulated(*design, difficulty, studies, seed) for design in designs})
    dermx = with_reference(DATA / "dermatologists" / "dermx", "diagnosis")
    report("DermX", {design: list(subsamples(dermx, *design, studies, seed)) for design in product(IMAGES, RATERS)})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
