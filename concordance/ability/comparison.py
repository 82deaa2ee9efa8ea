"""Is one rater better than another? The probability of direction, from a result's draws."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal, get_args

import numpy as np

from concordance.ability.intervals import hdi
from concordance.ability.leads import leads, share_above_zero
from concordance.ability.results import Ability
from concordance.errors import InputError
from concordance.intervals import Floats
from concordance.report.language import gettext as _
from concordance.text import listed

Scale = Literal["probability", "theta"]
SCALES: tuple[Scale, ...] = get_args(Scale)
DEFAULT_THRESHOLD = 0.94

Leaders = dict[frozenset[str], str]  # of each pair with a lead, the one ahead


@dataclass(frozen=True)
class Comparison:
    """Rater `a` less rater `b`, in giving the right answer when the truth is `true_class`.

    `probability_of_direction` (Makowski et al. 2019) is the posterior probability of the likelier sign. `better`
    names a rater if that reaches the threshold and the fit converged: the paper's rule, for one comparison that was
    chosen beforehand. `established` names one only if the lead also stands among all of the fit's comparisons.
    """

    a: str
    b: str
    true_class: str
    scale: Scale
    difference: float
    hdi: tuple[float, float]
    p_a_better: float
    probability_of_direction: float
    threshold: float
    better: str | None
    established: str | None


def check_threshold(threshold: float) -> None:
    if not 0.5 < threshold < 1:
        raise InputError(_("The threshold is a probability above 0.5 and below 1, such as 0.94."))


def difference_draws(ability: Ability, a: str, b: str, true_class: str, scale: Scale = "probability") -> Floats:
    if scale not in SCALES:
        raise InputError(_("The scale is %s.") % _(" or ").join(SCALES))
    if true_class not in ability.classes:
        raise InputError(
            _("There is no class %(true_class)s. The classes are %(classes)s.")
            % {"true_class": true_class, "classes": listed(ability.classes)}
        )
    if a == b:
        raise InputError(_("Choose two different raters."))
    truth = ability.classes.index(true_class)
    for rater in (a, b):
        if rater not in ability.raters:
            raise InputError(
                _("The fit has no answers from %(rater)s. Its raters are %(raters)s.")
                % {"rater": rater, "raters": listed(ability.raters)}
            )
        if not ability.seen[ability.raters.index(rater), truth]:
            raise InputError(
                _("%(rater)s answered no case whose truth is %(class_names)s.")
                % {"rater": rater, "class_names": ability.class_names[truth]}
            )
    draws = (ability.theta_draws if scale == "theta" else ability.probability_draws)[:, :, truth]
    return draws[:, ability.raters.index(a)] - draws[:, ability.raters.index(b)]


def compare_raters(
    ability: Ability,
    a: str,
    b: str,
    true_class: str,
    *,
    scale: Scale = "probability",
    threshold: float = DEFAULT_THRESHOLD,
) -> Comparison:
    """Compare two raters on one class.

    The data do not fix the offset of a row of θ, so a comparison of θ carries prior noise that more cases never remove.

    Args:
        ability: From `fit`.
        a: A rater.
        b: Another.
        true_class: One of `ability.classes`.
        scale: `probability` compares the implied chances of a right answer, and `theta` the raw θ, as the paper does.
        threshold: The posterior probability from which one rater is called better.

    Returns:
        Their difference with its interval, and how probable it is that `a` is better.
    """
    check_threshold(threshold)
    draws = difference_draws(ability, a, b, true_class, scale)
    return _compared(ability, a, b, true_class, scale, draws, threshold, _leaders(ability, true_class, threshold))


def compare_all(
    ability: Ability, *, scale: Scale = "probability", threshold: float = DEFAULT_THRESHOLD
) -> list[Comparison]:
    """Compare every pair of raters, on every class that both met.

    Args:
        ability: From `fit`.
        scale: As in `compare_raters`.
        threshold: The posterior probability from which one rater is called better.

    Returns:
        A comparison for each class and pair.
    """
    check_threshold(threshold)
    pairs = []
    for truth in ability.true_classes:
        true_class = ability.classes[truth]
        leaders = _leaders(ability, true_class, threshold)
        for a, b in combinations([ability.raters[at] for at in np.flatnonzero(ability.seen[:, truth])], 2):
            draws = difference_draws(ability, a, b, true_class, scale)
            pairs.append(_compared(ability, a, b, true_class, scale, draws, threshold, leaders))
    return pairs


def _leaders(ability: Ability, true_class: str, threshold: float) -> Leaders:
    names, found = ability.raters, leads(ability, ability.classes.index(true_class), threshold)
    return {frozenset((names[lead.ahead], names[lead.behind])): names[lead.ahead] for lead in found}


def _compared(
    ability: Ability, a: str, b: str, true_class: str, scale: Scale, draws: Floats, threshold: float, leaders: Leaders
) -> Comparison:
    p_a_better = float(share_above_zero(draws))
    direction = max(p_a_better, 1 - p_a_better)
    better = (a if p_a_better > 0.5 else b) if direction >= threshold and ability.score.converged else None
    low, high = hdi(draws).tolist()
    figures = float(draws.mean()), (low, high), p_a_better, direction
    return Comparison(a, b, true_class, scale, *figures, threshold, better, leaders.get(frozenset((a, b))))
