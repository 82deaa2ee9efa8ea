"""A fit in plain words. Conclusions rest on the implied chance of a right answer, never on the raw θ."""

import numpy as np

from concordance.ability.comparison import DEFAULT_THRESHOLD, check_threshold
from concordance.ability.intervals import hdi
from concordance.ability.leads import MIN_SEEN, OVERALL, Lead, comparable, draws_on, leads
from concordance.ability.models import Model
from concordance.ability.results import Ability
from concordance.intervals import Floats
from concordance.text import listed

MOST_LEADS = 5  # in a sentence

TRUTH_CAUTIONS = {
    "consensus": (
        "The raters are scored against a consensus that they helped to form, which flatters them. "
        "A consensus that leaves the rater out avoids that, and reference results are better still."
    ),
    "leave-one-out": (
        "Each rater is scored against the consensus of the others. This measures agreement with colleagues, "
        "which is not always being right."
    ),
}


def percent(probability: float, threshold: float | None = None) -> str:
    """Never 0% or 100%, which draws cannot show. Near a threshold it has the decimals that tell which side it is on."""
    if threshold is not None and abs(probability - threshold) <= 0.01:
        return "over 99.9%" if probability > 0.9999 else f"{np.floor(10_000 * probability + 1e-6) / 100:g}%"
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


def conclusions(ability: Ability, threshold: float = DEFAULT_THRESHOLD) -> list[str]:
    """Who is shown to be better, over all classes and then on each. A fit that did not converge says only that."""
    check_threshold(threshold)
    if faults := ability.score.faults:
        advice = "Try more draws." if ability.score.model == "original" else "The original model converges most easily."
        return [f"This fit did not converge ({'; '.join(faults)}), so no conclusions are drawn from it. {advice}"]
    truths = [OVERALL] * bool(comparable(ability, OVERALL).any()) + ability.true_classes
    return [f"{_opening(ability, truth)}, {_finding(ability, truth, threshold)}" for truth in truths]


def _opening(ability: Ability, truth: int | None) -> str:
    if truth is None:
        return "Overall, with every class counted equally"
    return f"When the truth is “{ability.class_names[truth]}”"


def _finding(ability: Ability, truth: int | None, threshold: float) -> str:
    raters, draws = np.flatnonzero(comparable(ability, truth)), draws_on(ability, truth)
    if not len(raters):
        return f"nothing can be said: no rater answered {MIN_SEEN} such cases."
    if len(raters) == 1:
        only = raters[0]
        return (
            f"{ability.raters[only]} is right in {_share(draws[:, only])}. No other rater has enough cases to compare."
        )
    left_out = [name for rater, name in enumerate(ability.raters) if rater not in raters]
    too_few = f" Too few cases to compare: {listed(left_out, 5)}." if left_out else ""
    if found := leads(ability, truth, threshold):
        return _leads_in_words(ability, found, draws, threshold) + too_few
    ranked = raters[np.argsort(draws[:, raters].mean(axis=0))]
    return (
        f"the raters cannot be told apart on these cases. Their estimates run from {_share(draws[:, ranked[0]], '')} "
        f"to {_share(draws[:, ranked[-1]], '')} right.{too_few}"
    )


def _leads_in_words(ability: Ability, found: list[Lead], draws: Floats, threshold: float) -> str:
    names, (widest, *others) = ability.raters, found
    words = (
        f"{names[widest.ahead]} is better than {names[widest.behind]}, with probability "
        f"{percent(widest.probability, threshold)}: right in {_share(draws[:, widest.ahead])}, against "
        f"{_share(draws[:, widest.behind], '')}."
    )
    if others:
        pairs = (f"{names[lead.ahead]} over {names[lead.behind]}" for lead in others)
        words += f" Also shown: {listed(pairs, MOST_LEADS)}."
    return words


def _share(draws: Floats, unit: str = " of cases") -> str:
    low, high = 100 * hdi(draws)
    return f"{draws.mean():.0%}{unit} ({low:.0f}–{high:.0f}%)"


def cautions(ability: Ability) -> list[str]:
    """What a reader should know before relying on the conclusions."""
    score, notes = ability.score, []
    if ability.truth_source in TRUTH_CAUTIONS:
        notes.append(TRUTH_CAUTIONS[ability.truth_source])
    if missing := ability.cases_without_truth:
        read = f"{missing:,} of the {missing + len(ability.cases):,} images that were read"
        notes.append(
            f"Left out for want of a reference result: {read}. If the raters' answers decided which lesions were "
            "verified, as with biopsies, their misses go unseen and these figures are biased."
            if ability.truth_source == "reference"
            else f"Left out because of an even vote or a single reading: {read}."
        )
    if ability.unscored:
        notes.append(f"No data: {listed(ability.unscored)} gave no answer that has a truth to score it against.")
    if never := [name for truth, name in enumerate(ability.class_names) if truth not in ability.true_classes]:
        notes.append(f"Given as an answer but never the truth, so ability at it is unknown: {listed(never)}.")
    if score.converged and score.pareto_warning and Model.from_key(score.model).alpha_per_case:
        notes.append(
            "This model is flexible enough to follow single answers, so it can overstate how surely raters differ. "
            "Check a close call against the original model."
        )
    if score.divergences and score.converged:
        notes.append(
            f"{score.divergences:,} of {score.chains * score.iterations:,} steps diverged; so few rarely matter."
        )
    return notes
