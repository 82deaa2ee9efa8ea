"""A fit's numbers, arranged as the page's tables show them."""

from typing import Any

from django.utils.translation import gettext as _

from annotations.ability.figures import posterior_plot, shown_raters, signed
from annotations.studies.selectors import Access, images_for
from concordance.ability import Ability, Case, Comparison, compare_raters
from concordance.ability.comparison import SCALES
from concordance.ability.leads import MIN_SEEN, comparable, leads, share_above_zero
from concordance.ability.sentences import percent

Display = dict[str, Any]

SHADES = 5


def matrices(ability: Ability) -> list[Display]:
    """A table per rater, with a row per true class. A class that they never met has no cells."""
    seen = ability.seen

    def cell(*at: int) -> Display:
        low, high = 100 * ability.probability_hdi[at]
        return {
            "chance": f"{ability.probability[at]:.0%}",
            "interval": f"{low:.0f}–{high:.0f}",
            "theta": signed(ability.theta[at]),
            "theta_interval": " to ".join(map(signed, ability.theta_hdi[at])),
            "right": at[1] == at[2],
            "shade": min(SHADES - 1, int(SHADES * ability.probability[at])),
        }

    def row(rater: int, truth: int) -> Display:
        cells = [cell(rater, truth, answer) for answer in range(len(ability.classes)) if seen[rater, truth]]
        return {"name": ability.class_names[truth], "n": seen[rater, truth], "cells": cells}

    return [
        {"rater": ability.raters[rater], "rows": [row(rater, truth) for truth in ability.true_classes]}
        for rater in shown_raters(ability)
    ]


def comparison(ability: Ability, a: str, b: str, true_class: str, threshold: float) -> Display:
    """One pair on both scales, and every pair on the same class."""
    pairs = [compare_raters(ability, a, b, true_class, scale=scale, threshold=threshold) for scale in SCALES]
    truth = ability.classes.index(true_class)
    enough = comparable(ability, truth)[[ability.raters.index(a), ability.raters.index(b)]].all()
    return {
        "class_name": ability.class_names[truth],
        "verdict": _verdict(pairs[0], ability.class_names[truth], bool(enough)),
        "plots": [_plot(ability, pair) for pair in pairs],
        "every_pair": _every_pair(ability, truth, threshold),
    }


def _verdict(pair: Comparison, class_name: str, enough: bool) -> str:
    ahead, behind = (pair.a, pair.b) if pair.p_a_better >= 0.5 else (pair.b, pair.a)
    words = {
        "ahead": ahead,
        "behind": behind,
        "truth": class_name,
        "sure": percent(pair.probability_of_direction, pair.threshold),
        "threshold": f"{100 * pair.threshold:g}%",
        "fewest": MIN_SEEN,
    }
    if not enough:
        verdict = _("When the truth is “%(truth)s”, nothing can be said: each rater needs %(fewest)d such cases.")
    elif pair.established:
        verdict = _(
            "When the truth is “%(truth)s”, %(ahead)s is better than %(behind)s. The probability is %(sure)s, and "
            "their answers bear it out, allowing for the number of comparisons."
        )
    elif pair.better:
        verdict = _(
            "When the truth is “%(truth)s”, %(ahead)s and %(behind)s cannot be told apart once chance is allowed for. "
            "The model alone favours %(ahead)s with probability %(sure)s, which reaches the %(threshold)s threshold, "
            "but among this fit's comparisons that is not enough."
        )
    else:
        verdict = _(
            "When the truth is “%(truth)s”, %(ahead)s and %(behind)s cannot be told apart. "
            "The probability that %(ahead)s is better is %(sure)s, short of the %(threshold)s threshold."
        )
    return verdict % words


def _plot(ability: Ability, pair: Comparison) -> Display:
    places, unit = (2, 1) if pair.scale == "theta" else (1, 100)
    mean, low, high = (signed(unit * value, places) for value in (pair.difference, *pair.hdi))
    shares = {"a_share": percent(pair.p_a_better), "b_share": percent(1 - pair.p_a_better)}
    return {"pair": pair, "shape": posterior_plot(ability, pair), "mean": mean, "low": low, "high": high} | shares


def _every_pair(ability: Ability, truth: int, threshold: float) -> list[Display]:
    seen, draws = ability.seen, ability.probability_draws[:, :, truth]
    raters = [rater for rater in shown_raters(ability) if seen[rater, truth]]
    shown = {(lead.ahead, lead.behind) for lead in leads(ability, truth, threshold)}
    rows = []
    for rater in raters:
        shares = share_above_zero(draws[:, [rater]] - draws[:, raters]).tolist()
        cells = [
            {"other": ability.raters[other], "text": percent(share, threshold), "clear": (rater, other) in shown}
            for other, share in zip(raters, shares, strict=True)
        ]
        rows.append({"rater": ability.raters[rater], "cells": cells})
    return rows


def case_tiles(access: Access, ability: Ability, cases: list[Case]) -> list[Display]:
    images = {image.name: image for image in images_for(access).filter(name__in=[case.image for case in cases])}
    return [
        {
            "case": case,
            "image": images.get(case.image),
            "truth": ability.class_names[case.truth],
            "chance": f"{case.p_correct:.0%}",
            "interval": f"{100 * case.p_correct_hdi[0]:.0f}–{100 * case.p_correct_hdi[1]:.0f}",
            "stronger": f"{case.p_stronger:.0%}",
            "weaker": f"{case.p_weaker:.0%}",
        }
        for case in cases
    ]
