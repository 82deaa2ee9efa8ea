"""In how many studies of equally good raters does a sentence name a difference? It should be at most one in ten.

Six simulated raters read every case of three classes, answering as the original model says. Each study is fitted by
the command's default model and the page's, with two chains, until --studies of them have converged. Real differences
must still be found.

python -m benchmarks.ability_chance [--studies 40] [--cases 90] [--draws 1000]
"""

import argparse
import sys

import numpy as np

from benchmarks.ability import check, radiologists
from concordance.ability import Ability, Model, Responses, compare_all, compare_raters, conclusions
from concordance.ability.fitting import Settings, converge, summarise
from concordance.ability.leads import FALSE_LEAD_RATE
from concordance.ability.models import DEFAULT_MODEL
from concordance.ability.sampler import Sampler
from tests.ability.simulated import responses, simulate

RATERS, CHAINS = 6, 2
MODELS = (DEFAULT_MODEL, Model("original"))
NAMED = " is better than "


def fitted(sampler: Sampler, study: Responses, draws: int, seed: int = 0) -> Ability:
    sampler.responses = study  # with the same shapes, nothing compiles again
    posterior = converge(sampler, draws, Settings(seed=seed), lambda share, message: None, CHAINS)
    return summarise(posterior, seed, lambda share, message: None)


def finds_real_differences(model: Model, draws: int) -> bool:
    truth = np.arange(20) % 2
    real, opposite = radiologists(), responses(np.column_stack([truth, 1 - truth]), truth)
    doctors, extremes = (fitted(Sampler(model, study), study, draws) for study in (real, opposite))
    print(*conclusions(doctors), *conclusions(extremes), sep="\n")
    ahead = compare_raters(doctors, "Rad2", "Rad6", "2").established
    checks = [
        check(f"{model.key}: Rad2 is called better than Rad6 on class 2", ahead == "Rad2"),
        check(f"{model.key}: always right beats always wrong on 20 cases", f"R1{NAMED}R2" in conclusions(extremes)[0]),
    ]
    return all(checks)


def names_few_false_differences(model: Model, studies: list[Responses], wanted: int, draws: int) -> bool:
    """A fit that did not converge names nothing, so it is not counted."""
    sampler, named, uncorrected = Sampler(model, studies[0]), [], []
    for seed, study in enumerate(studies):
        ability = fitted(sampler, study, draws, seed)
        if ability.score.converged:
            named.append(any(NAMED in sentence for sentence in conclusions(ability)))
            uncorrected.append([pair.better is not None for pair in compare_all(ability)])
        print(f"{model.key}: {seed + 1} fitted, {len(named)} converged, {sum(named)} named", file=sys.stderr)
        if len(named) == wanted:
            break
    print(
        f"{model.key}: {len(named)} of {seed + 1} converged. The bare threshold is reached in "
        f"{np.mean(uncorrected):.0%} of comparisons, and in {np.any(uncorrected, axis=1).sum()} studies."
    )
    found = f"{model.key}: a sentence names a false difference in {sum(named)} of {len(named)} studies"
    return check(found, len(named) == wanted and sum(named) <= FALSE_LEAD_RATE * len(named))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=40)
    parser.add_argument("--cases", type=int, default=90)
    parser.add_argument("--draws", type=int, default=1000)
    options = parser.parse_args()
    theta = np.tile(2 * np.eye(3), (RATERS, 1, 1))
    studies = [responses(*simulate(theta, options.cases, seed)[:2]) for seed in range(2 * options.studies)]
    checks = [finds_real_differences(model, options.draws) for model in MODELS]
    checks += [names_few_false_differences(model, studies, options.studies, options.draws) for model in MODELS]
    sys.exit(0 if all(checks) else 1)


if __name__ == "__main__":
    main()
