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

from annotations.ability.models import Assessment, ModelFit, Truth
from annotations.jobs.models import State
from annotations.studies.models import Reference, Study
from annotations.studies.selectors import Access
from concordance.ability import DEFAULT_THRESHOLD, Ability, Ranking, Score, rank_models
from concordance.ability.conclusion import Conclusion, first_conclusion
from concordance.from_json import from_json
from concordance.report.ability import figures, sentences, tables
from concordance.report.figure import Forest
from concordance.report.language import clinical_term
from concordance.report.names import method_name
from concordance.report.table import Table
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


def headline_of(fit: ModelFit) -> str:
    """Its first conclusion. Only an older fit, which has none stored, needs its large result loaded."""
    score = Score.from_dict(fit.score)
    if not score.converged:
        return sentences.not_converged(score)
    if fit.conclusion is None:
        return sentences.conclusion(first_conclusion(Ability.from_dict(fit.result)))
    stored = from_json(Conclusion, fit.conclusion)
    words = {"absent": _("absent"), "present": _("present")}
    return sentences.conclusion(
        replace(stored, truth=stored.truth and words.get(stored.truth, clinical_term(stored.truth)))
    )


def has_reference(study: Study) -> bool:
    """Whether raters can be scored against reference results."""
    return Reference.objects.filter(image__study=study, image__is_training=False, is_current=True).exists()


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
        return sentences.conclusions(self.ability, self.threshold)

    @property
    def cautions(self) -> list[str]:
        return sentences.cautions(self.ability)

    @property
    def multiple_comparisons(self) -> str:
        return sentences.multiple_comparisons(self.ability)

    @cached_property
    def ranking(self) -> Ranking:
        return ranking_of(self.assessment)

    @cached_property
    def forests(self) -> dict[str, Forest]:
        return figures.forests(self.ability, "probability")

    @property
    def models(self) -> Table:
        return tables.models(self.ranking)

    @property
    def methods(self) -> str:
        assessment = self.assessment
        truth = str(Truth(assessment.truth).label).lower()
        if assessment.method:
            truth += f" ({method_name(assessment.method)})"
        return sentences.methods(self.ability, assessment.revision, truth)


def summary_of(assessment: Assessment, model: str | None = None, threshold: float = DEFAULT_THRESHOLD) -> Summary:
    return Summary(assessment, Ability.from_dict(fit_of(assessment, model).result), threshold)


def report_summary(study: Study, rater_names: Mapping[str, str] | None = None) -> list[Summary]:
    """Each question's newest finished fit, in the protocol's order.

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
