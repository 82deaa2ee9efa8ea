"""One model's fit from start to finish: warm up, draw until converged, score, summarise and cross-validate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp

from concordance.ability import diagnostics
from concordance.ability.extra import require_extra
from concordance.ability.implied import implied
from concordance.ability.intervals import hdi
from concordance.ability.models import DEFAULT_MODEL, Model
from concordance.ability.posterior import Posterior
from concordance.ability.responses import Positions, Responses
from concordance.ability.results import MIN_ESS, Ability, Score
from concordance.errors import InputError
from concordance.intervals import Floats
from concordance.report.language import gettext as _
from concordance.text import thousands

if TYPE_CHECKING:
    from concordance.ability.sampler import Sampler

Progress = Callable[[float, str], None]

CHAINS = 4
FOLD_CHAINS = 2
MAX_FOLDS = 20
MIN_DRAWS, MAX_DRAWS = 10, 20_000
MAX_STORED_NUMBERS = 400_000_000
RHAT_GOAL, ESS_GOAL = 1.05, MIN_ESS  # R-hat with room to spare, because α and β have yet to be checked
HOPELESS_RHAT = 1.5  # after two doublings, it means that the chains sit in separate modes
MAX_EXTENDED_WORK = 500_000_000  # iterations of a chain × responses × classes, past which a run is not doubled
ROOMY = 10_000_000  # numbers in a posterior that may still grow
KEPT_NUMBERS = 200_000  # draws × raters × classes in a result


@dataclass(frozen=True)
class Settings:
    """`draws` are per chain: by default 2,000, and fewer for large studies. A run that has not converged is doubled
    up to `doublings` times. `folds` of 2 or more add cross-validation."""

    seed: int = 0
    draws: int | None = None
    doublings: int = 4
    folds: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**31:
            raise InputError(_("The seed is a whole number from 0 to %s.") % (2**31 - 1))
        if self.draws is not None and not MIN_DRAWS <= self.draws <= MAX_DRAWS:
            raise InputError(
                _("The number of draws is from %(min_draws)s to %(max_draws)s.")
                % {"min_draws": MIN_DRAWS, "max_draws": thousands(MAX_DRAWS)}
            )
        if self.folds and not 2 <= self.folds <= MAX_FOLDS:
            raise InputError(_("The number of folds is from 2 to %s, or 0 for no cross-validation.") % MAX_FOLDS)


@dataclass(frozen=True, eq=False)
class Fit:
    ability: Ability
    posterior: Posterior


class _Stage:
    """A stretch of the progress bar."""

    def __init__(self, report: Progress, start: float, end: float, message: str, iterations: int = 1) -> None:
        self._report, self._start, self._end, self._message = report, start, end, message
        self._iterations, self._count = iterations, 0
        self.done(0)

    def done(self, share: float) -> None:
        self._report(self._start + (self._end - self._start) * min(float(share), 1), self._message)

    def tick(self, iterations: int) -> None:
        self._count += iterations
        self.done(self._count / self._iterations)


def fit(
    responses: Responses,
    model: Model = DEFAULT_MODEL,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Fit one model of ability. This needs the `ability` extra.

    Args:
        responses: From `against_reference` or `against_consensus`.
        model: Its form and prior.
        settings: The seed, the number of draws and any folds of cross-validation.
        progress: Called often with the share done and a message. The fit stops if it raises.

    Returns:
        The summary, as `ability`, and the draws, as `posterior`.
    """
    require_extra()
    from concordance.ability.sampler import Sampler

    settings, report = settings or Settings(), progress or (lambda share, message: None)
    draws, own_share = _draws(responses, settings), 1 / (1 + 0.25 * settings.folds)

    def report_own(share: float, message: str) -> None:
        report(share * own_share, message)

    sampler = Sampler(model, responses)
    posterior = converge(sampler, draws, settings, report_own)
    ability = summarise(posterior, settings.seed, report_own)
    if settings.folds:
        deviance, max_rhat = _cross_validate(sampler, max(MIN_DRAWS, draws // 2), settings, report, own_share)
        score = replace(
            ability.score,
            folds=settings.folds,
            kfold=float(deviance.sum()),
            kfold_se=standard_error(deviance),
            kfold_max_rhat=max_rhat,
            kfold_pointwise=tuple(deviance.round(4).tolist()),
        )
        ability = replace(ability, score=score)
    report(1.0, "Finished")
    return Fit(ability, posterior)


def standard_error(pointwise: Floats) -> float:
    """Of a sum over responses."""
    return float(np.sqrt(len(pointwise) * pointwise.var()))


def _draws(responses: Responses, settings: Settings) -> int:
    parameters = responses.parameters
    draws = settings.draws or (2000 if parameters <= 5000 else 1000 if parameters <= 20_000 else 500)
    if CHAINS * draws * parameters > MAX_STORED_NUMBERS:
        raise InputError(
            _("A fit of this size can keep at most %s draws.") % thousands(MAX_STORED_NUMBERS // (CHAINS * parameters))
        )
    return draws + draws % 2  # even, so that it can be halved


def converge(sampler: "Sampler", draws: int, settings: Settings, report: Progress, chains: int = CHAINS) -> Posterior:
    sampler.warm_up(chains, settings.seed, _Stage(report, 0, 0.25, _("Warming up"), chains * sampler.WARM_UP).tick)
    posterior = sampler.sample(draws, _Stage(report, 0.25, 0.7, _("Drawing from the posterior"), chains * draws).tick)
    for doubling in range(settings.doublings):
        rhat, ess = diagnostics.ability_mixing(posterior)
        if rhat.max() < RHAT_GOAL and ess.min() > ESS_GOAL:
            break
        if doubling >= 2 and rhat.max() > HOPELESS_RHAT:
            break
        iterations = posterior.diverging.shape[1] * posterior.thin
        if 2 * iterations * len(sampler.responses) * len(sampler.responses.classes) > MAX_EXTENDED_WORK:
            break
        roomy = doubling == 0 and sampler.responses.parameters * chains * draws <= ROOMY
        thin = posterior.thin if roomy else 2 * posterior.thin
        start, end = (0.7 + 0.15 * step / settings.doublings for step in (doubling, doubling + 1))
        stage = _Stage(report, start, end, _("Running longer to converge"), chains * iterations)
        posterior = posterior.followed_by(sampler.sample(iterations // thin, stage.tick, thin))
    return posterior


def summarise(posterior: Posterior, seed: int, report: Progress) -> Ability:
    data, (chains, draws) = posterior.responses, posterior.diverging.shape
    stage = _Stage(report, 0.85, 0.92, _("Checking convergence"))
    theta_rhat, theta_ess = diagnostics.ability_mixing(posterior)
    max_rhat = theta_rhat.max()
    others = (posterior.alpha, posterior.beta) if posterior.model.has_alpha else (posterior.beta,)
    pieces = [part[:, :, start : start + 100] for part in others for start in range(0, part.shape[2], 100)]
    for number, piece in enumerate(pieces, 1):
        max_rhat = max(max_rhat, diagnostics.rhat(piece).max())
        stage.done(number / len(pieces))

    points = diagnostics.criteria(posterior, _Stage(report, 0.92, 0.97, _("Scoring the model")).done)
    score = Score(
        model=posterior.model.key,
        responses=len(data),
        waic=float(points.waic.sum()),
        waic_se=standard_error(points.waic),
        p_waic=float(np.sum(points.fitted + points.waic / 2)),
        loo=float(points.loo.sum()),
        loo_se=standard_error(points.loo),
        p_loo=float(np.sum(points.fitted + points.loo / 2)),
        pareto_k_counts=tuple(np.bincount(np.searchsorted([0.5, 0.7, 1], points.pareto_k), minlength=4).tolist()),
        max_rhat=float(max_rhat),
        min_ess=float(theta_ess.min()),
        divergences=posterior.divergences,
        chains=chains,
        draws=draws,
        iterations=draws * posterior.thin,
        seed=seed,
    )

    theta = posterior.theta.reshape(-1, *posterior.theta.shape[2:])
    kept = min(len(theta), int(np.clip(KEPT_NUMBERS // theta[0, :, 0].size, 500, 4000)))
    picked = np.linspace(0, len(theta), kept, endpoint=False).astype(int)
    chances = implied(posterior, picked, _Stage(report, 0.97, 1, "Summarising").done)
    return Ability(
        score=score,
        question=data.question,
        truth_source=data.truth_source,
        raters=data.raters,
        unscored=data.unscored,
        cases_without_truth=data.cases_without_truth,
        classes=data.classes,
        counts=data.counts(),
        theta=theta.mean(axis=0, dtype=float),
        theta_hdi=hdi(theta),
        theta_rhat=theta_rhat,
        theta_ess=theta_ess,
        probability=chances.confusion.mean(axis=0),
        probability_hdi=hdi(chances.confusion),
        cases=chances.cases,
        theta_draws=np.diagonal(theta[picked], axis1=2, axis2=3).astype(float).round(4),
        probability_draws=np.diagonal(chances.confusion, axis1=2, axis2=3).round(6),
        scored=np.column_stack([data.rater, data.case, data.truth, data.answer]),
    )


def assign_folds(responses: Responses, folds: int, seed: int) -> Positions:
    """Deal each case's responses round the folds, so that a held-out answer is predicted from the other raters'."""
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(responses)), responses.case))
    return np.argsort(shuffled) % folds


def _cross_validate(
    sampler: "Sampler", draws: int, settings: Settings, report: Progress, start: float
) -> tuple[Floats, float]:
    """Each response's deviance under a fit that did not see it, and the largest R-hat of those predictions."""
    responses, folds = sampler.responses, settings.folds
    fold_of, deviance, max_rhat = assign_folds(responses, folds, settings.seed), np.zeros(len(responses)), 0.0
    ends = np.linspace(start, 1, folds + 1).tolist()
    for fold in np.unique(fold_of).tolist():
        message, iterations = (
            _("Cross-validating, fold %(fold)s of %(folds)s") % {"fold": fold + 1, "folds": folds},
            FOLD_CHAINS * (sampler.WARM_UP + draws),
        )
        stage = _Stage(report, ends[fold], ends[fold + 1], message, iterations)
        sampler.warm_up(FOLD_CHAINS, settings.seed + 1 + fold, stage.tick, used=fold_of != fold)
        held_out = np.flatnonzero(fold_of == fold)
        log_p = np.concatenate(list(sampler.sample(draws, stage.tick).log_likelihood(held_out)), axis=2)
        deviance[held_out] = -2 * (logsumexp(log_p, axis=(0, 1)) - np.log(FOLD_CHAINS * draws))
        max_rhat = max(max_rhat, float(diagnostics.rhat(log_p).max()))
    return deviance, max_rhat
