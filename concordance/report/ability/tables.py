"""The tables of a fit."""

from collections.abc import Callable, Sequence

from concordance.ability.comparison import Comparison
from concordance.ability.leads import leads, share_above_zero
from concordance.ability.ranking import Ranked, Ranking
from concordance.ability.results import Ability, Case
from concordance.report import cells, numbers
from concordance.report.ability.figures import shown_raters
from concordance.report.language import gettext as _
from concordance.report.language import pgettext
from concordance.report.table import Badge, Cell, Row, Table
from concordance.truth.accuracy import NO_DATA

SHADES = 5


def matrices(ability: Ability) -> list[Table]:
    """Returns a table for each rater: how they answer, in a row for each true class."""
    seen, names = ability.seen, ability.class_names

    def cell(rater: int, truth: int, answer: int) -> Cell:
        at = rater, truth, answer
        shade = f"shade-{min(SHADES - 1, int(SHADES * ability.probability[at]))}"
        return Cell(
            numbers.percent(ability.probability[at]),
            numbers.percent_range(ability.probability_hdi[at]),
            aside=f"θ {numbers.decimal(ability.theta[at], 1)}\n{numbers.interval(ability.theta_hdi[at], 1)}",
            look=f"{shade} right" if truth == answer else shade,
        )

    def row(rater: int, truth: int) -> Row:
        answers = [cell(rater, truth, at) if seen[rater, truth] else cells.missing(NO_DATA) for at in range(len(names))]
        return Row(names[truth], answers, detail=f"n {numbers.count(seen[rater, truth])}")

    head, groups = [_("Truth"), *names], [(_("Answers"), len(names))]
    return [
        Table(ability.raters[rater], head, [row(rater, truth) for truth in ability.true_classes], groups=groups)
        for rater in shown_raters(ability)
    ]


def right_answers(ability: Ability) -> Table:
    """Returns how often each rater is right on each class: as counted, as the model implies, and as θ."""
    seen, rows = ability.seen, []
    for truth in ability.true_classes:
        for rater, name in enumerate(ability.raters):
            at = rater, truth, truth
            figures = [
                Cell(_("%(right)d of %(n)d") % {"right": ability.counts[at], "n": seen[rater, truth]}),
                Cell(numbers.decimal(ability.probability[at])),
                Cell(numbers.interval(ability.probability_hdi[at])),
                Cell(numbers.decimal(ability.theta[at])),
                Cell(numbers.interval(ability.theta_hdi[at])),
            ]
            if not seen[rater, truth]:
                figures = [cells.missing(NO_DATA)] + [Cell()] * (len(figures) - 1)
            rows.append(Row(ability.class_names[truth], [Cell(name, words=True), *figures]))
    head = [_("Truth"), _("Rater"), _("Right"), _("Implied"), _("94% interval"), "θ", _("94% interval")]
    return Table(_("Right answers."), head, rows)


def established_leads(ability: Ability, pairs: Sequence[Comparison]) -> list[Table]:
    """Returns a row for each of the `pairs`, in which a lead stands. No pairs make no table."""
    names, rows = dict(zip(ability.classes, ability.class_names, strict=True)), []
    for pair in pairs:
        ahead, behind = (pair.a, pair.b) if pair.established == pair.a else (pair.b, pair.a)
        points = Cell(numbers.decimal(100 * abs(pair.difference), 0))
        sure = Cell(numbers.probability(pair.probability_of_direction, pair.threshold))
        rows.append(Row(names[pair.true_class], [Cell(ahead, words=True), Cell(behind, words=True), points, sure]))
    head = [_("Truth"), _("Ahead"), pgettext("rater", "Behind"), _("Points"), _("Probability of direction")]
    return [Table(_("Differences shown, class by class."), head, rows)] if rows else []


def every_pair(ability: Ability, true_class: str, threshold: float, url: Callable[[str, str], str]) -> list[Table]:
    """Returns each rater against each other on a `true_class`, if there are over two. `url` links a pair by name."""
    truth, names, seen = ability.classes.index(true_class), ability.raters, ability.seen
    raters, draws = [at for at in shown_raters(ability) if seen[at, truth]], ability.probability_draws[:, :, truth]
    if len(raters) <= 2:
        return []
    shown = {(lead.ahead, lead.behind) for lead in leads(ability, truth, threshold)}

    def cell(rater: int, other: int, chance: float) -> Cell:
        if rater == other:
            return Cell("–")
        text, link = numbers.probability(chance, threshold), url(names[rater], names[other])
        return Cell(f"▲ {text}", url=link, look="clear") if (rater, other) in shown else Cell(text, url=link)

    rows = []
    for rater in raters:
        chances = share_above_zero(draws[:, [rater]] - draws[:, raters]).tolist()
        rows.append(Row(names[rater], [cell(rater, *each) for each in zip(raters, chances, strict=True)]))
    caption = _(
        "The probability that the row’s rater is better than the column’s when the truth is “%s”. "
        "▲ marks a difference that stands once chance is allowed for."
    )
    return [Table(caption % ability.class_names[truth], ["", *(names[rater] for rater in raters)], rows)]


def hardest(ability: Ability, cases: Sequence[Case]) -> list[Table]:
    """Returns a row for each of the hardest `cases`. No cases make no table."""
    rows = [
        Row(
            case.image,
            [
                Cell(ability.class_names[case.truth], words=True),
                Cell(_("%(right)d of %(n)d") % {"right": case.correct, "n": case.n}),
            ],
        )
        for case in cases
    ]
    return [Table(_("Hardest cases."), [_("Image"), _("Truth"), _("Right")], rows)] if rows else []


def models(ranking: Ranking, shown: str | None = None) -> Table:
    """Returns the models in order of merit. With the key of the one that is `shown`, the others are links."""
    folds = ranking.rows[0].score.folds
    head = [_("Model"), _("Rank"), "wAIC", "LOO", *([_("%d-fold") % folds] if folds else [])]
    head += [_("Pareto k over 0.7"), "R-hat", _("Least ESS"), _("Divergences")]
    caption = _("Lower wAIC, LOO and K-fold are better (deviance scale, ± standard error). R-hat should be under 1.10.")
    return Table(caption, head, [_model_row(ranking, row, shown) for row in ranking.rows])


def _model_row(ranking: Ranking, row: Ranked, shown: str | None) -> Row:
    score = row.score
    badges = [
        (shown == score.model and len(ranking.rows) > 1, Badge(_("Shown"))),
        (score.model == ranking.recommended, Badge(_("Recommended"), "good")),
        (not score.converged, Badge(_("Not converged"), "bad")),
    ]
    pareto = f"{score.pareto_k_over_0_7} / {score.responses}"
    figures = [
        Cell(str(row.waic_rank or "–")),
        _criterion(score.waic, score.waic_se),
        _criterion(score.loo, score.loo_se),
        *([_criterion(score.kfold, score.kfold_se)] if ranking.rows[0].score.folds else []),
        Cell(pareto, _("Too many"), look="low") if score.pareto_warning else Cell(pareto),
        Cell(numbers.decimal(score.max_rhat, 3)),
        Cell(numbers.decimal(score.min_ess, 0)),
        cells.count(score.divergences),
    ]
    url = f"?model={score.model}" if shown and shown != score.model else ""
    return Row(score.title, figures, url, badges=[badge for applies, badge in badges if applies])


def _criterion(value: float | None, se: float | None) -> Cell:
    return Cell("–" if value is None or se is None else f"{numbers.decimal(value, 1)} ± {numbers.decimal(se, 0)}")
