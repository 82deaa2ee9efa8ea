"""Which differences between raters may be named, allowing for how many comparisons a fit makes.

A lead must stand twice under Bonferroni's correction: in the posterior, which allows for how hard each rater's cases
were, and in the answers themselves, because the flexible models overstate how surely raters differ.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from concordance.ability.answer_tests import answer_p_values
from concordance.ability.results import Ability
from concordance.intervals import Floats

FALSE_LEAD_RATE = 0.10  # the most studies of equal raters in which any lead is named
MIN_SEEN = 5  # with fewer cases of a class, a rater is not singled out
OVERALL = None  # in place of a class: all of them, counted equally


@dataclass(frozen=True)
class Lead:
    """`ahead` and `behind` are places in the fit's raters. `gap` is in the chance of a right answer."""

    ahead: int
    behind: int
    gap: float
    probability: float


def share_above_zero(differences: Floats) -> Floats:
    """Along the first axis. Draws that are equal after rounding favour neither side."""
    return (1 + np.sign(differences).mean(axis=0)) / 2


def draws_on(ability: Ability, truth: int | None) -> Floats:
    """Draws × raters of the chance of a right answer."""
    return ability.probability_draws[:, :, _classes(ability, truth)].mean(axis=2)


def comparable(ability: Ability, truth: int | None) -> NDArray[np.bool_]:
    return np.asarray((ability.seen[:, _classes(ability, truth)] >= MIN_SEEN).all(axis=1))


def comparison_count(ability: Ability) -> int:
    raters = (int(comparable(ability, truth).sum()) for truth in (OVERALL, *ability.true_classes))
    return sum(count * (count - 1) // 2 for count in raters)


def leads(ability: Ability, truth: int | None, threshold: float) -> list[Lead]:
    """The widest first. A `threshold` can ask for a higher probability than the correction does, never a lower."""
    count = comparison_count(ability)
    if not count or not ability.score.converged:
        return []
    level, enough, draws = FALSE_LEAD_RATE / count, comparable(ability, truth), draws_on(ability, truth)
    p_values = answer_p_values(ability.counts, ability.scored, _classes(ability, truth))
    borne_out = (p_values <= level) & enough & enough[:, None]
    found = []
    for ahead in np.flatnonzero(borne_out.any(axis=1)).tolist():
        others = np.flatnonzero(borne_out[ahead])
        gaps = draws[:, [ahead]] - draws[:, others]
        found += [
            Lead(ahead, int(behind), float(gap), float(sure))
            for behind, gap, sure in zip(others, gaps.mean(axis=0), share_above_zero(gaps), strict=True)
            if sure >= max(threshold, 1 - level / 2)
        ]
    return sorted(found, key=lambda lead: -lead.gap)


def has_leads(ability: Ability, threshold: float) -> bool:
    return any(leads(ability, truth, threshold) for truth in (OVERALL, *ability.true_classes))


def _classes(ability: Ability, truth: int | None) -> list[int]:
    return ability.true_classes if truth is None else [truth]
