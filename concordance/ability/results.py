"""What a fit gives. It goes to JSON and back, and can be read and compared without the extra."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from concordance.ability.models import Model
from concordance.ability.responses import Positions, TruthSource
from concordance.intervals import Floats
from concordance.protocol import Question
from concordance.report.language import clinical_term
from concordance.report.language import gettext as _
from concordance.to_json import fields_to_json

MAX_RHAT = 1.10
MIN_ESS = 100
MAX_DIVERGENT_SHARE = 0.05
PARETO_WARNING_SHARE = 0.05  # below this share of high k, LOO hardly moves with the number of draws


@dataclass(frozen=True)
class Score:
    """How a fit went and how well its model predicts. Criteria are on the deviance scale, so lower is better.

    `max_rhat` covers θ, α and β; `min_ess` covers θ. `pareto_k_counts` are for k up to 0.5, 0.7 and 1, and above.
    Each chain kept `draws` of `iterations` after its warm-up. `kfold` is None without cross-validation.
    """

    model: str
    responses: int
    waic: float
    waic_se: float
    p_waic: float
    loo: float
    loo_se: float
    p_loo: float
    pareto_k_counts: tuple[int, ...]
    max_rhat: float
    min_ess: float
    divergences: int
    chains: int
    draws: int
    iterations: int
    seed: int
    folds: int = 0
    kfold: float | None = None
    kfold_se: float | None = None
    kfold_max_rhat: float | None = None
    kfold_pointwise: tuple[float, ...] = ()

    @property
    def title(self) -> str:
        return Model.from_key(self.model).title

    @property
    def pareto_k_over_0_7(self) -> int:
        return sum(self.pareto_k_counts[2:])

    @property
    def pareto_warning(self) -> bool:
        return self.pareto_k_over_0_7 > PARETO_WARNING_SHARE * self.responses

    @property
    def faults(self) -> list[str]:
        """The checks that the chains fail; empty if they converged."""
        failed = {
            "rhat": self.max_rhat >= MAX_RHAT,
            "ess": self.min_ess < MIN_ESS,
            "divergences": self.divergences > MAX_DIVERGENT_SHARE * self.chains * self.iterations,
        }
        return [check for check in failed if failed[check]]

    @property
    def converged(self) -> bool:
        return not self.faults

    def to_dict(self, *, draws: bool = True) -> dict[str, Any]:
        derived = ("title", "pareto_k_over_0_7", "pareto_warning", "converged")
        return fields_to_json(self, () if draws else ("kfold_pointwise",), derived)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Score":
        return cls(**_as_tuples(cls, data))


@dataclass(frozen=True)
class Case:
    """One image, scored against its true class (the commonest, if that differs between raters).

    `p_correct` is the chance that a rater drawn from the panel is right, and `p_stronger` and `p_weaker` the same
    for the halves that are better and worse at this class. `easiness` is β for the true class less the mean β of
    the others, and `discrimination` is α for the true class; each is None where the model has none per case.
    """

    image: str
    truth: int
    n: int
    correct: int
    p_correct: float
    p_correct_hdi: tuple[float, float]
    p_stronger: float
    p_weaker: float
    easiness: float | None
    easiness_hdi: tuple[float, float] | None
    discrimination: float | None
    discrimination_hdi: tuple[float, float] | None

    @property
    def separation(self) -> float:
        return self.p_stronger - self.p_weaker


@dataclass(frozen=True, eq=False)
class Ability:
    """A fitted model. Arrays are raters × true class × answer, and an HDI (94%) adds an axis of (low, high).

    `probability` is how often the rater would give each answer over all of the cases of the true class, whoever read
    them; it is NaN for a class that is never the truth. `theta_draws` and `probability_draws` are draws × raters ×
    class, for the right answer only. `scored` has a row of rater, case, truth and answer for each response; a fit that
    was stored without them has none.
    """

    score: Score
    question: Question
    truth_source: TruthSource
    raters: tuple[str, ...]
    unscored: tuple[str, ...]
    cases_without_truth: int
    classes: tuple[str, ...]
    counts: Positions
    theta: Floats
    theta_hdi: Floats
    theta_rhat: Floats
    theta_ess: Floats
    probability: Floats
    probability_hdi: Floats
    cases: tuple[Case, ...]
    theta_draws: Floats
    probability_draws: Floats
    scored: Positions = field(default_factory=lambda: np.empty((0, 4), dtype=np.intp))

    @property
    def class_names(self) -> tuple[str, ...]:
        words = {"0": _("absent"), "1": _("present")} if self.question.answers.are_yes_or_no else {}
        return tuple(words.get(level) or clinical_term(level) for level in self.classes)

    @property
    def seen(self) -> Positions:
        """Raters × true class: how many cases each answered."""
        return self.counts.sum(axis=2)

    @property
    def true_classes(self) -> list[int]:
        """The classes that are the truth of some case."""
        return np.flatnonzero(self.seen.any(axis=0)).tolist()

    def hardest(self, count: int) -> list[Case]:
        """Among those that someone got wrong."""
        return sorted((case for case in self.cases if case.correct < case.n), key=lambda case: case.p_correct)[:count]

    def most_discriminating(self, count: int) -> list[Case]:
        """The cases that best tell the stronger raters from the weaker, among those that divided them."""
        dividing = (case for case in self.cases if case.separation > 0 and 0 < case.correct < case.n)
        return sorted(dividing, key=lambda case: -case.separation)[:count]

    def to_dict(self, *, draws: bool = True) -> dict[str, Any]:
        """Strict JSON, with the score's figures at the top level. Only a dict with `draws` can be read back."""
        arrays = [name for name in _ARRAYS if draws or not name.endswith("_draws")]
        return (
            self.score.to_dict(draws=draws)
            | fields_to_json(self, ("score", "scored", *_ARRAYS))
            | ({"scored": self.scored.tolist()} if draws else {})
            | {name: _listed(getattr(self, name)) for name in arrays}
        )

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Ability":
        parts: dict[str, Any] = {
            "score": Score.from_dict(data),
            "question": Question.from_dict(data["question"]),
            "counts": np.array(data["counts"]),
            "scored": np.array(data.get("scored", ()), dtype=np.intp).reshape(-1, 4),
            "cases": tuple(Case(**_as_tuples(Case, case)) for case in data["cases"]),
        }
        parts.update({name: np.array(data[name], dtype=float) for name in _ARRAYS})
        return cls(**_as_tuples(cls, data) | parts)


_ARRAYS = tuple(field.name for field in fields(Ability) if field.name.startswith(("theta", "probability")))


def _listed(values: Floats) -> list[Any]:
    return np.where(np.isnan(values), None, values.astype(float).round(6)).tolist()  # type: ignore[call-overload]


def _as_tuples(kind: Any, data: Mapping[str, Any]) -> dict[str, Any]:
    given = {field.name: data[field.name] for field in fields(kind) if field.name in data}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
