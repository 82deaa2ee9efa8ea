"""A fit as text for a terminal: sentences first, then the figures."""

from collections.abc import Iterable

from concordance.ability import Ability, Ranking, cautions, compare_all, conclusions
from concordance.ability.comparison import multiple_comparisons_note
from concordance.ability.ranking import Ranked
from concordance.ability.sentences import percent
from concordance.cli.summaries import paragraph
from concordance.tables.names import counted

MOST_RATERS = 30
MOST_PAIRS = 30
MOST_CASES = 5


def ability_summary(ability: Ability, ranking: Ranking, threshold: float) -> str:
    score = ability.score
    title = (
        f"{score.title} on {ability.question.key}: {counted(score.responses, 'answer')} by "
        f"{counted(len(ability.raters), 'rater')} on {counted(len(ability.cases), 'case')}. Intervals are 94% HDIs."
    )
    sections = {title: [*conclusions(ability, threshold), *cautions(ability)]}
    if score.converged and len(ability.raters) <= MOST_RATERS:
        sections["Right answers"] = list(_abilities(ability))
        sections["Differences shown, class by class"] = _differences(ability, threshold)
    if score.converged and (hardest := ability.hardest(MOST_CASES)):
        sections["Hardest cases"] = [
            f"{case.image} ({ability.class_names[case.truth]}): {case.correct} of {case.n} right" for case in hardest
        ]
    sections["Models (lower is better)"] = [*map(_model, ranking.rows), *ranking.sentences]
    return "\n\n".join(
        "\n".join([paragraph(heading), *(paragraph(line, "- ") for line in lines if line)])
        for heading, lines in sections.items()
    )


def _abilities(ability: Ability) -> Iterable[str]:
    for truth in ability.true_classes:
        for rater, name in enumerate(ability.raters):
            cell, seen = (rater, truth, truth), ability.seen[rater, truth]
            (low, high), (theta_low, theta_high) = ability.probability_hdi[cell], ability.theta_hdi[cell]
            figures = (
                f"{ability.counts[cell]} of {seen}; implied {ability.probability[cell]:.2f} ({low:.2f}, {high:.2f}); "
                f"θ {ability.theta[cell]:.2f} ({theta_low:.2f}, {theta_high:.2f})"
            )
            yield f"Truth {ability.class_names[truth]}, {name}: {figures if seen else 'no data'}"


def _differences(ability: Ability, threshold: float) -> list[str]:
    names = dict(zip(ability.classes, ability.class_names, strict=True))
    clear = [pair for pair in compare_all(ability, threshold=threshold) if pair.established]
    clear.sort(key=lambda pair: -abs(pair.difference))
    lines = [
        f"Truth {names[pair.true_class]}: {pair.established} leads {pair.b if pair.established == pair.a else pair.a} "
        f"by {100 * abs(pair.difference):.0f} points, "
        f"probability of direction {percent(pair.probability_of_direction, threshold)}"
        for pair in clear[:MOST_PAIRS]
    ]
    more = f"{len(clear) - MOST_PAIRS} more: see --json." if len(clear) > MOST_PAIRS else ""
    return [*(lines or ["None."]), more, multiple_comparisons_note(ability)]


def _model(row: Ranked) -> str:
    score = row.score
    kfold = "" if score.kfold is None else f", {score.folds}-fold {score.kfold:.1f}"
    return (
        f"{score.title}: wAIC {score.waic:.1f}, LOO {score.loo:.1f}{kfold}; {score.pareto_k_over_0_7} Pareto k over "
        f"0.7; R-hat {score.max_rhat:.3f}, ESS {score.min_ess:.0f}, {counted(score.divergences, 'divergence')}"
    )
