"""How often each 95% interval holds the true value, in simulated studies of 204 images and four raters.

python -m benchmarks.interval_coverage [STUDIES_PER_SCENARIO]
"""

import sys
from collections import defaultdict
from typing import Any

import numpy as np

from benchmarks.simulated_raters import graded_answers, labels_of, one_question
from concordance.agreement import coefficients
from concordance.agreement.cohen import PairTables, count_pairs
from concordance.agreement.stances import Stances
from concordance.intervals import Estimate, Z
from concordance.protocol import BINARY_LEVELS
from concordance.truth.accuracy import count_confusions, score_rater
from concordance.votes import collect_votes

IMAGES = 204
POPULATION = 2_000_000  # images, from which the true values are taken
TARGET = 0.92

SCENARIOS: dict[str, dict[str, Any]] = {
    "50%, good": {"shares": (0.5, 0.5), "correlation": 0.87},
    "30%, fair": {"shares": (0.7, 0.3), "correlation": 0.55},
    "6%, slight": {"shares": (0.94, 0.06), "correlation": 0.25},
    "6%, fair": {"shares": (0.94, 0.06), "correlation": 0.58},
    "6%, moderate": {"shares": (0.94, 0.06), "correlation": 0.82},
    "6%, almost perfect": {"shares": (0.94, 0.06), "correlation": 0.98},
    "6%, one over-caller": {"shares": (0.94, 0.06), "correlation": 0.65, "leans": (0, 0.8, 0, 0)},
    "6%, 25% missing": {"shares": (0.94, 0.06), "correlation": 0.7, "missing": 0.25},
    "30%, 60% missing": {"shares": (0.7, 0.3), "correlation": 0.8, "missing": 0.6},
    "91%, almost perfect": {"shares": (0.09, 0.91), "correlation": 0.992},
    "4 even grades": {"shares": (0.25, 0.25, 0.25, 0.25), "correlation": 0.75, "leans": (0, 0.3, 0, 0)},
    "4 grades, 6% top": {"shares": (0.6, 0.22, 0.12, 0.06), "correlation": 0.7, "missing": 0.1},
    "3 grades, 6% above 0": {"shares": (0.94, 0.04, 0.02), "correlation": 0.75},
    "5 grades, close": {"shares": (0.3, 0.25, 0.2, 0.15, 0.1), "correlation": 0.97},
}


def estimates(answers: np.ndarray, levels: int) -> dict[str, Estimate]:
    votes = collect_votes(labels_of(answers[..., None], one_question(levels)), 0)
    splits, tables, first_pair = Stances.of(votes).splits, PairTables.of(count_pairs(votes)), np.array([1])
    found = {
        "Cohen": tables.kappas(first_pair)[0],
        "Fleiss": coefficients.fleiss_kappa(splits),
        "Krippendorff": coefficients.krippendorff_alpha(splits),
        "AC1": coefficients.gwet_ac(splits),
        "raw agreement": coefficients.percent_agreement(splits),
        "positive agreement": coefficients.specific_agreement(splits, levels - 1),
        "negative agreement": coefficients.specific_agreement(splits, 0),
        "prevalence": coefficients.prevalence(splits, levels - 1),
    }
    if levels == 2:  # the first rater is scored with the third as the reference
        confusions = count_confusions(np.zeros(len(answers), dtype=int), 1, answers[:, 0], answers[:, 2], levels)
        score = score_rater(confusions.row(0), BINARY_LEVELS)
        found |= {name: getattr(score, name) for name in ("sensitivity", "specificity", "ppv", "npv", "accuracy")}
    else:
        found["Krippendorff, ordinal"] = coefficients.krippendorff_alpha(splits, ordinal=True)
        for weighting in coefficients.WEIGHTINGS:
            found[f"Cohen, {weighting}"] = tables.kappas(first_pair, weighting)[0]
            found[f"Fleiss, {weighting}"] = coefficients.fleiss_kappa(splits, weighting)
            found[f"AC2, {weighting}"] = coefficients.gwet_ac(splits, weighting)
    return found


def coverage(scenario: str, studies: int, population: int = POPULATION) -> dict[str, np.ndarray]:
    """For each coefficient: the coverage of its interval and of value ± 1.96 SE, then the mean width of each."""
    rng, settings = np.random.default_rng(0), SCENARIOS[scenario]
    levels = len(settings["shares"])
    truth = estimates(graded_answers(rng, population, **settings), levels)
    outcomes = defaultdict(list)
    for _ in range(studies):
        for name, found in estimates(graded_answers(rng, IMAGES, **settings), levels).items():
            if found.ci is not None:
                (low, high), true, reach = found.ci, truth[name].value, Z * found.se
                outcomes[name].append((low <= true <= high, abs(found.value - true) <= reach, high - low, 2 * reach))
    return {name: np.mean(rows, axis=0) for name, rows in outcomes.items()}


def main() -> None:
    studies = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    by_coefficient = defaultdict(dict)
    for scenario in SCENARIOS:
        for name, row in coverage(scenario, studies).items():
            by_coefficient[name][scenario] = row
    print(f"{studies} studies in each of {len(SCENARIOS)} scenarios. Target: no coverage under {TARGET:.0%}.")
    print(f"{'':22}{'lowest':>7}{'mean':>7}{'highest':>8}{'lowest of ±1.96 SE':>20}{'width ratio':>13}  lowest in")
    for name, rows in by_coefficient.items():
        ours, wald, width, wald_width = np.array(list(rows.values())).T
        print(
            f"{name:22}{ours.min():7.1%}{ours.mean():7.1%}{ours.max():8.1%}{wald.min():20.1%}"
            f"{np.median(width / wald_width):13.2f}  {list(rows)[ours.argmin()]}"
        )


if __name__ == "__main__":
    main()
