"""A fit in plain words."""

from collections.abc import Iterator

from concordance.ability.comparison import DEFAULT_THRESHOLD, Comparison, check_threshold
from concordance.ability.conclusion import Conclusion, Share, compared_classes, conclude
from concordance.ability.leads import FALSE_LEAD_RATE, MIN_SEEN, comparable, comparison_count
from concordance.ability.models import Model
from concordance.ability.ranking import Ranking
from concordance.ability.results import MAX_RHAT, MIN_ESS, Ability, Score
from concordance.report import numbers
from concordance.report.language import gettext as _
from concordance.report.language import ngettext
from concordance.text import listed

MOST_NAMED = 5  # leads or raters, in a sentence


def conclusions(ability: Ability, threshold: float = DEFAULT_THRESHOLD) -> list[str]:
    """Say who is shown to be better.

    Args:
        ability: A fitted model.
        threshold: The least probability of a lead. Allowing for the number of comparisons can only raise it.

    Returns:
        A sentence on all classes together, and then one on each. A fit that did not converge says only that.
    """
    check_threshold(threshold)
    if not ability.score.converged:
        return [not_converged(ability.score)]
    return [conclusion(conclude(ability, truth, threshold)) for truth in compared_classes(ability)]


def not_converged(score: Score) -> str:
    """Returns why the fit with this `score` cannot be trusted, and what to try."""
    faults = {
        "rhat": _("R-hat reaches %(found)s and should be under %(most)s")
        % {"found": numbers.decimal(score.max_rhat), "most": numbers.decimal(MAX_RHAT)},
        "ess": _("an ability rests on %(found)s effective draws and needs %(least)d")
        % {"found": numbers.decimal(score.min_ess, 0), "least": MIN_ESS},
        "divergences": _diverged(score),
    }
    said = _("This fit did not converge (%s), so no conclusions are drawn from it.")
    advice = _("Try more draws.") if score.model == "original" else _("The original model converges most easily.")
    return f"{said % '; '.join(faults[fault] for fault in score.faults)} {advice}"


def _diverged(score: Score) -> str:
    steps = {"some": numbers.count(score.divergences), "all": numbers.count(score.chains * score.iterations)}
    return _("%(some)s of %(all)s steps diverged") % steps


def conclusion(found: Conclusion) -> str:
    """Returns the conclusion `found` on one class, or on all."""
    if found.truth is None:
        return _("Overall, with every class counted equally, %s") % _who_is_better(found)
    return _("When the truth is “%(truth)s”, %(finding)s") % {"truth": found.truth, "finding": _who_is_better(found)}


def _who_is_better(found: Conclusion) -> str:
    ahead, behind = found.ahead, found.behind
    if ahead is None:
        return _("nothing can be said: no rater answered %d such cases.") % MIN_SEEN
    if behind is None:
        alone = {"rater": ahead.rater, "share": _of_cases(ahead)}
        return _("%(rater)s is right in %(share)s. No other rater has enough cases to compare.") % alone
    if found.probability is None:
        said = [
            _("the raters cannot be told apart on these cases. Their estimates run from %(low)s to %(high)s right.")
            % {"low": _share(behind), "high": _share(ahead)}
        ]
    else:
        said = [
            _("%(ahead)s is better than %(behind)s, with probability %(sure)s: right in %(high)s, against %(low)s.")
            % {
                "ahead": ahead.rater,
                "behind": behind.rater,
                "sure": numbers.probability(found.probability, found.threshold),
                "high": _of_cases(ahead),
                "low": _share(behind),
            }
        ]
    if found.other_leads:
        pairs = (_("%(ahead)s over %(behind)s") % {"ahead": a, "behind": b} for a, b in found.other_leads)
        said.append(_("Also shown: %s.") % listed(pairs, MOST_NAMED))
    if found.too_few:
        said.append(_("Too few cases to compare: %s.") % listed(found.too_few, MOST_NAMED))
    return " ".join(said)


def _share(share: Share) -> str:
    return f"{numbers.percent(share.mean)} ({numbers.percent_range(share.hdi)}%)"


def _of_cases(share: Share) -> str:
    figures = {"share": numbers.percent(share.mean), "range": numbers.percent_range(share.hdi)}
    return _("%(share)s of cases (%(range)s%%)") % figures


def cautions(ability: Ability) -> list[str]:
    """Say what a reader should know before relying on the conclusions.

    Args:
        ability: A fitted model.

    Returns:
        A sentence or two on each weakness of its truth, its data or its sampling. There may be none.
    """
    score, notes = ability.score, list(_truth_cautions(ability))
    if ability.unscored:
        notes.append(_("No data: %s gave no answer that has a truth to score it against.") % listed(ability.unscored))
    if never := [name for truth, name in enumerate(ability.class_names) if truth not in ability.true_classes]:
        notes.append(_("Given as an answer but never the truth, so ability at it is unknown: %s.") % listed(never))
    if score.converged and score.pareto_warning and Model.from_key(score.model).alpha_per_case:
        notes.append(
            _(
                "This model is flexible enough to follow single answers, so it can overstate how surely raters differ. "
                "Check a close call against the original model."
            )
        )
    if score.divergences and score.converged:
        notes.append(_("%s; so few rarely matter.") % _diverged(score))
    return notes


def _truth_cautions(ability: Ability) -> Iterator[str]:
    if ability.truth_source == "consensus":
        yield _(
            "The raters are scored against a consensus that they helped to form, which flatters them. "
            "A consensus that leaves the rater out avoids that, and reference results are better still."
        )
    if ability.truth_source == "leave-one-out":
        yield _(
            "Each rater is scored against the consensus of the others. This measures agreement with colleagues, "
            "which is not always being right."
        )
    if not (missing := ability.cases_without_truth):
        return
    if ability.truth_source == "reference":
        said = _(
            "Left out for want of a reference result: %(some)s of the %(all)s images that were read. If the raters' "
            "answers decided which lesions were verified, as with biopsies, their misses go unseen and these figures "
            "are biased."
        )
    else:
        said = _("Left out because of an even vote or a single reading: %(some)s of the %(all)s images that were read.")
    yield said % {"some": numbers.count(missing), "all": numbers.count(missing + len(ability.cases))}


def multiple_comparisons(ability: Ability) -> str:
    """Returns how chance is allowed for. Blank if no two raters can be compared."""
    count = comparison_count(ability)
    if not count:
        return ""
    made = ngettext(
        "This fit makes %s comparison of two raters, and chance alone can give a high probability.",
        "This fit makes %s comparisons of two raters, and chance alone can give a high probability.",
        count,
    )
    rule = _(
        "A rater is called better only if both the model and an exact test of the answers show it after Bonferroni's "
        "correction. Equally good raters are then called different in at most %s of studies."
    )
    return f"{made % numbers.count(count)} {rule % numbers.percent(FALSE_LEAD_RATE)}"


def verdict(ability: Ability, pair: Comparison) -> str:
    """Returns whether either of a `pair` of raters is better."""
    truth = ability.classes.index(pair.true_class)
    if not comparable(ability, truth)[[ability.raters.index(pair.a), ability.raters.index(pair.b)]].all():
        said = _("When the truth is “%(truth)s”, nothing can be said: each rater needs %(fewest)d such cases.")
    elif pair.established:
        said = _(
            "When the truth is “%(truth)s”, %(ahead)s is better than %(behind)s. The probability is %(sure)s, and "
            "their answers bear it out, allowing for the number of comparisons."
        )
    elif pair.better:
        said = _(
            "When the truth is “%(truth)s”, %(ahead)s and %(behind)s cannot be told apart once chance is allowed for. "
            "The model alone favours %(ahead)s with probability %(sure)s, which reaches the %(threshold)s threshold, "
            "but among this fit's comparisons that is not enough."
        )
    else:
        said = _(
            "When the truth is “%(truth)s”, %(ahead)s and %(behind)s cannot be told apart. "
            "The probability that %(ahead)s is better is %(sure)s, short of the %(threshold)s threshold."
        )
    ahead, behind = (pair.a, pair.b) if pair.p_a_better >= 0.5 else (pair.b, pair.a)
    return said % {
        "ahead": ahead,
        "behind": behind,
        "truth": ability.class_names[truth],
        "sure": numbers.probability(pair.probability_of_direction, pair.threshold),
        "threshold": f"{numbers.briefly(100 * pair.threshold)}%",
        "fewest": MIN_SEEN,
    }


def difference(pair: Comparison) -> str:
    """Returns the difference within a `pair`, in θ or in percentage points."""
    places, unit = (2, 1) if pair.scale == "theta" else (1, 100)
    return _("%(a)s minus %(b)s: %(mean)s (94%% interval %(interval)s).") % {
        "a": pair.a,
        "b": pair.b,
        "mean": numbers.decimal(unit * pair.difference, places),
        "interval": numbers.interval([unit * limit for limit in pair.hdi], places),
    }


def model_choice(ranking: Ranking) -> list[str]:
    """Returns which model to prefer, and which criteria cannot be trusted."""
    rows, said = ranking.rows, []
    ranked = [row.score for row in rows if row.waic_rank]
    if len(ranked) > 1:
        said.append(_("%s ranks first by wAIC.") % ranked[0].title)
    if doubtful := [score.title for score in ranked if score.pareto_warning]:
        said.append(
            _("Neither wAIC nor LOO can be trusted for %s: too many single answers sway the fit (Pareto k above 0.7).")
            % ", ".join(doubtful)
        )
    if best := next((score for score in ranked if score.model == ranking.recommended), None):
        said.append(
            _("%(model)s is recommended: it best predicted held-out answers in %(folds)d-fold cross-validation.")
            % {"model": best.title, "folds": best.folds}
        )
        if close := [row.score.title for row in rows if row.is_close_to_best]:
            said.append(_("Within two standard errors of it, and so about as good: %s.") % ", ".join(close))
    elif len(ranked) > 1 and not ranked[0].folds:
        said.append(_("Add cross-validation to get a recommended model."))
    if unsettled := [row.score.title for row in rows if row.waic_rank and row.score.folds and not row.kfold_rank]:
        said.append(_("Cross-validation did not converge, and is not ranked, for: %s.") % ", ".join(unsettled))
    if failed := [row.score.title for row in rows if not row.waic_rank]:
        said.append(_("Not converged, and so not ranked: %s.") % ", ".join(failed))
    return said


def methods(ability: Ability, revision: int | None, truth: str) -> str:
    """Returns how the model was fitted to a study at that `revision`. `truth` names what raters were scored against."""
    score = ability.score
    return _(
        "%(model)s (Nishio et al.) was fitted to %(answers)s answers by %(raters)d raters on %(cases)s images, at "
        "revision %(revision)d, scored against %(truth)s. Hamiltonian Monte Carlo ran %(chains)d chains of "
        "%(iterations)s iterations from seed %(seed)d; the largest R-hat is %(rhat)s. Intervals are 94%% "
        "highest-density intervals."
    ) % {
        "model": score.title,
        "answers": numbers.count(score.responses),
        "raters": len(ability.raters),
        "cases": numbers.count(len(ability.cases)),
        "revision": revision,
        "truth": truth,
        "chains": score.chains,
        "iterations": numbers.count(score.iterations),
        "seed": score.seed,
        "rhat": numbers.decimal(score.max_rhat, 3),
    }
