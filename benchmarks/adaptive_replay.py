"""Replay adaptive reading on the DermX diagnoses: readings saved against accuracy.

The product's own rule and default settings decide which image gets another of its real readings, in a random order.
The consensus is inferred again after every round, from the readings drawn so far. A tie earns a share of the credit.
"""

from dataclasses import replace

import numpy as np

from benchmarks.big_study import throwaway_site
from benchmarks.ground_truth_accuracy import DATA, score, with_reference
from concordance.truth.adaptive import readings_wanted
from concordance.truth.inference import certainty_of, infer

SEEDS = 20


def replay(labels, method, seed, *, least, certainty, everyone):
    rng = np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(labels.image)), labels.image))
    turn = np.empty(len(order), dtype=int)
    turn[order] = np.arange(len(order)) - np.searchsorted(labels.image[order], labels.image[order])
    wanted = np.where(rng.random(len(labels.images)) < everyone, len(labels.raters), least)
    drawn = np.zeros(len(order), dtype=bool)
    while (more := (turn < wanted[labels.image]) & ~drawn).any():
        drawn |= more
        seen = replace(
            labels, **{name: getattr(labels, name)[drawn] for name in ("image", "rater", "occasion", "answers")}
        )
        chosen = infer(seen, method)
        sure = certainty_of(chosen, chosen if method == "auto" else infer(seen, "auto"))
        wanted = np.maximum(wanted, readings_wanted(seen, chosen.status, sure, least=least, enough=certainty))
    return seen


def main():
    with throwaway_site():
        from annotations.studies.models import Study

        default = Study()
    labels, truth = with_reference(DATA / "dermatologists" / "dermx", "diagnosis")
    usual = {
        "least": default.readings_per_image,
        "certainty": default.certainty_percent / 100,
        "everyone": default.everyone_percent / 100,
    }
    print(f"{len(labels.image):,} readings of {len(labels.images)} images; defaults {usual}; {SEEDS} random orders")
    print("Target: half the readings, within one point of reading everything\n")
    print(f"{'method':<12} {'design':<22} readings  accuracy (SD)  against all")
    for method in ("auto", "dawid-skene", "majority"):
        full = score(labels, truth, method).accuracy
        print(f"{method:<12} {'everything':<22} {1:8.0%}  {full:.3f}")
        designs = {"adaptive, defaults": usual}
        if method == "auto":
            designs |= {f"adaptive at {c:.1%}": {**usual, "certainty": c} for c in (0.8, 0.9, 0.99, 0.999)}
        designs |= {f"{k}, more on a tie": {"least": k, "certainty": 0, "everyone": 0} for k in (3, 4)}
        for name, design in designs.items():
            runs = [replay(labels, method, seed, **design) for seed in range(SEEDS)]
            share = np.mean([len(run.image) for run in runs]) / len(labels.image)
            accuracy = np.array([score(run, truth, method).accuracy for run in runs])
            gap = 100 * (accuracy.mean() - full)
            print(
                f"{method:<12} {name:<22} {share:8.0%}  {accuracy.mean():.3f} ({accuracy.std():.3f})  {gap:+.1f} points"
            )


if __name__ == "__main__":
    main()
