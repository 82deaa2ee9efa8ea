"""What a fit shows about who is better. It rests on the implied chance of a right answer, never on the raw θ."""

from dataclasses import dataclass

import numpy as np

from concordance.ability.comparison import DEFAULT_THRESHOLD
from concordance.ability.intervals import hdi
from concordance.ability.leads import OVERALL, comparable, draws_on, leads
from concordance.ability.results import Ability


@dataclass(frozen=True)
class Share:
    """How often a rater is right."""

    rater: str
    mean: float
    hdi: tuple[float, float]


@dataclass(frozen=True)
class Conclusion:
    """On the class `truth`, or on all alike if that is None. The raters in `too_few` saw too few cases to compare.

    With a `probability`, `ahead` and `behind` are the widest lead that stands, and `other_leads` name the rest.
    Without one they are only the highest and lowest estimates, as far as there are raters to compare.
    """

    truth: str | None
    threshold: float
    too_few: tuple[str, ...]
    ahead: Share | None = None
    behind: Share | None = None
    probability: float | None = None
    other_leads: tuple[tuple[str, str], ...] = ()


def compared_classes(ability: Ability) -> list[int | None]:
    """Returns the classes of an `ability` on which to conclude: first all alike, if any rater saw enough of each."""
    overall: list[int | None] = [OVERALL] if comparable(ability, OVERALL).any() else []
    return [*overall, *ability.true_classes]


def first_conclusion(ability: Ability) -> Conclusion:
    """Returns the conclusion that stands for an `ability` in a list of fits. It counts only if the fit converged."""
    return conclude(ability, compared_classes(ability)[0], DEFAULT_THRESHOLD)


def conclude(ability: Ability, truth: int | None, threshold: float) -> Conclusion:
    """Returns what an `ability` shows on the class `truth`. A lead needs at least the probability `threshold`."""
    names, enough, draws = ability.raters, comparable(ability, truth), draws_on(ability, truth)
    class_name = None if truth is None else ability.class_names[truth]
    too_few = tuple(name for name, compared in zip(names, enough, strict=True) if not compared)

    def share(rater: int) -> Share:
        low, high = hdi(draws[:, rater]).tolist()
        return Share(names[rater], float(draws[:, rater].mean()), (low, high))

    if found := leads(ability, truth, threshold):
        widest, others = found[0], tuple((names[lead.ahead], names[lead.behind]) for lead in found[1:])
        ahead, behind = share(widest.ahead), share(widest.behind)
        return Conclusion(class_name, threshold, too_few, ahead, behind, widest.probability, others)
    raters = np.flatnonzero(enough)
    ranked = raters[np.argsort(draws[:, raters].mean(axis=0))].tolist()
    highest, lowest = share(ranked[-1]) if ranked else None, share(ranked[0]) if len(ranked) > 1 else None
    return Conclusion(class_name, threshold, too_few, highest, lowest)
