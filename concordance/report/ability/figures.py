"""The figures of a fit."""

import numpy as np

from concordance.ability.comparison import Comparison, Scale, difference_draws
from concordance.ability.intervals import smoothed
from concordance.ability.results import Ability
from concordance.report import numbers
from concordance.report.figure import Density, Forest, ForestRow
from concordance.report.language import gettext as _
from concordance.report.names import shortened

MOST_RATERS = 40
LONGEST_NAME = 14  # over a density


def shown_raters(ability: Ability) -> list[int]:
    """Returns the places of the raters to show: of a crowd, those with the most answers."""
    return sorted(np.argsort(-ability.seen.sum(axis=1), kind="stable")[:MOST_RATERS].tolist())


def forests(ability: Ability, scale: Scale) -> dict[str, Forest]:
    """Returns each rater's ability on that `scale`, by true class. All share one axis and one order of raters."""
    on_theta, seen, raters = scale == "theta", ability.seen, shown_raters(ability)
    means = ability.theta if on_theta else ability.probability
    intervals = ability.theta_hdi if on_theta else ability.probability_hdi
    own = np.diagonal(intervals, axis1=1, axis2=2)
    limits = (float(np.floor(own.min())), float(np.ceil(own.max()))) if on_theta else (0, 1)

    def row(rater: int, truth: int) -> ForestRow:
        if not seen[rater, truth]:
            return ForestRow(ability.raters[rater], _("no data"))
        mean, (low, high) = float(means[rater, truth, truth]), intervals[rater, truth, truth].tolist()
        if on_theta:
            figures = f"{numbers.decimal(mean, 1)} ({numbers.interval((low, high), 1)})"
        else:
            figures = f"{numbers.percent(mean)} ({numbers.percent_range((low, high))}), n {seen[rater, truth]}"
        return ForestRow(ability.raters[rater], figures, mean, (low, high))

    return {
        name: Forest(
            _("Each rater when the truth is %s.") % name, [row(rater, truth) for rater in raters], limits, not on_theta
        )
        for truth, name in enumerate(ability.class_names)
        if truth in ability.true_classes
    }


def posterior(ability: Ability, pair: Comparison) -> Density:
    """Returns the posterior of the difference within a `pair`: Figures 5 to 7 of Nishio et al."""
    unit = 1 if pair.scale == "theta" else 100
    grid, heights = smoothed(unit * difference_draws(ability, pair.a, pair.b, pair.true_class, pair.scale))

    def better(name: str, chance: float) -> str:
        words = {"name": shortened(name, LONGEST_NAME), "share": numbers.probability(chance)}
        return _("%(name)s better: %(share)s") % words

    words = {"a": pair.a, "share": numbers.probability(pair.p_a_better)}
    return Density(
        title=_("The probability that %(a)s is better is %(share)s.") % words,
        grid=grid.tolist(),
        heights=heights.tolist(),
        mean=unit * pair.difference,
        interval=(unit * pair.hdi[0], unit * pair.hdi[1]),
        below_zero=better(pair.b, 1 - pair.p_a_better),
        above_zero=better(pair.a, pair.p_a_better),
    )
