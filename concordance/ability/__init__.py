"""Rater ability: who is better at which diagnosis, and how surely, allowing for how hard each case is.

The Bayesian response models of Nishio et al., "Optimizing statistical evaluation of multiclass classification in
diagnostic radiology". Only `fit` and a posterior's export need the `ability` extra, and they import it when called.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from concordance.ability.comparison import DEFAULT_THRESHOLD, Comparison, compare_all, compare_raters
from concordance.ability.extra import is_installed
from concordance.ability.fitting import Fit, Settings, fit
from concordance.ability.models import MODELS, Model
from concordance.ability.posterior import Posterior
from concordance.ability.ranking import Ranking, rank_models
from concordance.ability.responses import Responses, against_consensus, against_reference
from concordance.ability.results import Ability, Case, Score

if TYPE_CHECKING:
    from concordance.report.ability.sentences import cautions, conclusions

__all__ = [
    "DEFAULT_THRESHOLD",
    "MODELS",
    "Ability",
    "Case",
    "Comparison",
    "Fit",
    "Model",
    "Posterior",
    "Ranking",
    "Responses",
    "Score",
    "Settings",
    "against_consensus",
    "against_reference",
    "cautions",
    "compare_all",
    "compare_raters",
    "conclusions",
    "fit",
    "is_installed",
    "rank_models",
]


def __getattr__(name: str) -> Any:
    """The sentences load on first use, since their module imports this one."""
    if name in ("cautions", "conclusions"):
        return getattr(import_module("concordance.report.ability.sentences"), name)
    raise AttributeError(f"module 'concordance.ability' has no attribute {name!r}")
