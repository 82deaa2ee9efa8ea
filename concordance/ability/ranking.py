"""Several models on the same responses, in order of merit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from concordance.ability.fitting import standard_error
from concordance.ability.results import MAX_RHAT, Score
from concordance.to_json import fields_to_json


@dataclass(frozen=True)
class Ranked:
    """A model that did not converge has no rank. `kfold_gap` is how far it is behind the best, with its paired SE."""

    score: Score
    waic_rank: int | None
    loo_rank: int | None
    kfold_rank: int | None
    kfold_gap: float | None
    kfold_gap_se: float | None

    @property
    def is_close_to_best(self) -> bool:
        """Whether it is behind by under two standard errors."""
        return bool(self.kfold_gap and self.kfold_gap < 2 * (self.kfold_gap_se or 0))


@dataclass(frozen=True)
class Ranking:
    """`rows` are ordered by wAIC, as in the paper. `recommended` is a model's key, and only K-fold can give one."""

    rows: tuple[Ranked, ...]
    recommended: str | None

    @property
    def sentences(self) -> list[str]:
        """Which model to prefer, and which criteria cannot be trusted."""
        from concordance.report.ability.sentences import model_choice  # which imports this module

        return model_choice(self)

    @property
    def first_choice(self) -> str:
        """The model to show first: the best by K-fold if there is one, otherwise by wAIC."""
        return next((row for row in self.rows if row.kfold_rank == 1), self.rows[0]).score.model

    def to_dict(self) -> dict[str, Any]:
        rows = [row.score.to_dict(draws=False) | fields_to_json(row, ("score",)) for row in self.rows]
        return {"models": rows, **fields_to_json(self, ("rows",), derived=("sentences",))}


def rank_models(scores: Iterable[Score]) -> Ranking:
    """Rank fits by wAIC, LOO and cross-validation. One that did not converge gets no rank.

    Args:
        scores: Each fit's `ability.score`, all for the same responses.

    Returns:
        A row for each, and the best by K-fold if several have folds.
    """
    ordered = sorted(scores, key=lambda score: (not score.converged, score.waic))
    by_waic = [score for score in ordered if score.converged]
    by_loo = sorted(by_waic, key=lambda score: score.loo)
    validated = [score for score in by_waic if score.kfold_max_rhat is not None and score.kfold_max_rhat < MAX_RHAT]
    by_kfold = sorted(validated, key=lambda score: score.kfold or 0)
    rows = []
    for score in ordered:
        ranks = [order.index(score) + 1 if score in order else None for order in (by_waic, by_loo, by_kfold)]
        gaps = np.subtract(score.kfold_pointwise, by_kfold[0].kfold_pointwise) if ranks[2] else None
        gap, gap_se = (None, None) if gaps is None else (float(gaps.sum()), standard_error(gaps))
        rows.append(Ranked(score, ranks[0], ranks[1], ranks[2], gap, gap_se))
    best = by_kfold[0] if len(by_kfold) > 1 else None
    return Ranking(tuple(rows), best.model if best else None)
