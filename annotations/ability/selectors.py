"""Fits name raters and judge them, so only a study's managers see them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Prefetch, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from annotations.ability import figures
from annotations.ability.models import Assessment, ModelFit, Truth
from annotations.jobs.models import State
from annotations.studies.models import Study
from annotations.studies.models.study import Method
from annotations.studies.selectors import Access
from concordance.ability import DEFAULT_THRESHOLD, Ability, Ranking, Score, cautions, conclusions, rank_models
from concordance.ability.comparison import multiple_comparisons_note
from concordance.tables import natural_key


def _assessments(study: Study) -> QuerySet[Assessment]:
    fits = Prefetch("fits", ModelFit.objects.defer("result").order_by("pk"))
    return study.assessments.select_related("job").defer("image_ids").prefetch_related(fits).order_by("-pk")


def assessments_for(access: Access) -> QuerySet[Assessment]:
    """Newest first."""
    return _assessments(access.study) if access.manages else Assessment.objects.none()


def assessment_for(access: Access, pk: int) -> Assessment:
    return get_object_or_404(assessments_for(access), pk=pk)


def ranking_of(assessment: Assessment) -> Ranking:
    """Of the models that have finished."""
    return rank_models(Score.from_dict(fit.score) for fit in assessment.fits.all())


def fit_of(assessment: Assessment, model: str | None = None) -> ModelFit:
    """The fit of one model or, by default, of the first choice."""
    fits = {fit.model: fit for fit in assessment.fits.all()}
    if not fits or (model and model not in fits):
        raise Http404
    return fits[model or ranking_of(assessment).first_choice]


@dataclass(frozen=True)
class Summary:
    """One model's fit, as the page and the report tell it."""

    assessment: Assessment
    ability: Ability
    threshold: float = DEFAULT_THRESHOLD

    @property
    def current(self) -> bool:
        return self.assessment.revision == self.assessment.study.revision

    @property
    def conclusions(self) -> list[str]:
        return conclusions(self.ability, self.threshold)

    @property
    def cautions(self) -> list[str]:
        return cautions(self.ability)

    @property
    def multiple_comparisons(self) -> str:
        return multiple_comparisons_note(self.ability)

    @cached_property
    def ranking(self) -> Ranking:
        return ranking_of(self.assessment)

    @cached_property
    def forests(self) -> list[figures.Forest]:
        return figures.forests(self.ability, "probability")

    @property
    def methods(self) -> str:
        assessment, score = self.assessment, self.ability.score
        truth = str(Truth(assessment.truth).label).lower()
        return _(
            "%(model)s (Nishio et al.) was fitted to %(answers)s answers by %(raters)d raters on %(cases)s images, at "
            "revision %(revision)d, scored against %(truth)s. Hamiltonian Monte Carlo ran %(chains)d chains of "
            "%(iterations)s iterations from seed %(seed)d; the largest R-hat is %(rhat).3f. Intervals are 94%% "
            "highest-density intervals."
        ) % {
            "model": score.title,
            "answers": f"{score.responses:,}",
            "raters": len(self.ability.raters),
            "cases": f"{len(self.ability.cases):,}",
            "revision": assessment.revision,
            "truth": f"{truth} ({Method(assessment.method).label})" if assessment.method else truth,
            "chains": score.chains,
            "iterations": f"{score.iterations:,}",
            "seed": score.seed,
            "rhat": score.max_rhat,
        }


def summary_of(assessment: Assessment, model: str | None = None, threshold: float = DEFAULT_THRESHOLD) -> Summary:
    return Summary(assessment, Ability.from_dict(fit_of(assessment, model).result), threshold)


def report_summary(study: Study, rater_names: Mapping[str, str] | None = None) -> list[Summary]:
    """For the template `ability/report.html`: each question's newest finished fit, in the protocol's order.

    `rater_names` gives pseudonyms. A rater who is not in it, having left the analysis since, is not named.
    """
    newest = {each.question: each for each in _assessments(study).filter(job__state=State.DONE, erased=False).reverse()}
    summaries = [summary_of(newest[key]) for key in study.protocol.keys if key in newest]
    return summaries if rater_names is None else [_renamed(summary, rater_names) for summary in summaries]


def _renamed(summary: Summary, names: Mapping[str, str]) -> Summary:
    """A fit lists raters in the order of their real names, which would give the pseudonyms away."""
    result = summary.ability
    named = {at: names[name] for at, name in enumerate(result.raters) if name in names}
    former = sorted(set(range(len(result.raters))) - named.keys(), key=lambda at: result.theta[at].ravel().tolist())
    shown = dict(sorted(named.items(), key=lambda entry: natural_key(entry[1])))
    shown |= {at: _("Former rater %d") % number for number, at in enumerate(former, 1)}
    arrays: dict[str, Any] = {
        name: array.take(list(shown), axis=1 if name.endswith("_draws") else 0)
        for name, array in vars(result).items()
        if isinstance(array, np.ndarray) and name != "scored"
    }
    arrays["scored"] = np.column_stack([np.argsort(list(shown))[result.scored[:, 0]], result.scored[:, 1:]])
    unscored = tuple(sorted((names[name] for name in result.unscored if name in names), key=natural_key))
    return replace(summary, ability=replace(result, raters=tuple(shown.values()), unscored=unscored, **arrays))
