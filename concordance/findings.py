"""What is worth saying about a question, as facts. `concordance.report.findings` puts them into words."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from concordance.agreement.bands import MIN_IMAGES, is_conclusive, is_low
from concordance.agreement.raters import Calling
from concordance.intervals import Estimate
from concordance.report.findings import Finding
from concordance.results import QuestionAnalysis
from concordance.truth.inference import Method

MAIN_GAIN = 0.20  # a whole Landis-Koch band
NOTABLE_GAIN = 0.10
RARE = 0.10
MAX_CALLERS = 3  # named for one question; the rater table has the rest

Found = tuple[str, str | None, dict[str, Any]]  # a finding's kind, rater and facts


class RaterFacts(NamedTuple):
    """By name: kappa without each rater, who is outvoted beyond chance, and who leans on which answer.

    `values_without` has the values in `without` that are defined, so that only one interval need be worked out.
    """

    values_without: Mapping[str, float]
    without: Mapping[str, Estimate]
    dissenters: Collection[str]
    tendencies: list[tuple[str, str, Calling]]


def find(key: str, question: QuestionAnalysis, method: Method, raters: RaterFacts) -> tuple[Finding, ...]:
    """Returns the findings on the `question` called `key`, whose consensus is by `method`.

    The first always states the agreement. Only a dissenter can be said to differ most.
    """
    found = [
        _agreement(question),
        *_outlier(question, raters),
        *_callers(question, raters.tendencies),
        *_rarity(question),
        *_cautions(question, method),
    ]
    return tuple(Finding(kind, key, question.label, rater, facts) for kind, rater, facts in found)


def _agreement(question: QuestionAnalysis) -> Found:
    kappa = question.fleiss_kappa
    facts = {
        "kappa": kappa.value,
        "band": question.band,
        "low": is_low(kappa.value),
        "conclusive": is_conclusive(kappa),
        "n": kappa.n,
        "ci": kappa.ci,
        "reason": kappa.reason,
    }
    return "agreement", None, facts


def _outlier(question: QuestionAnalysis, raters: RaterFacts) -> Iterator[Found]:
    """One rater without whom kappa rises clearly, and at least twice as far as without any other."""
    kappa = question.fleiss_kappa.value
    ranked = sorted(((value, name) for name, value in raters.values_without.items()), reverse=True)
    if kappa is None or len(ranked) < 2:
        return
    (best, name), (runner_up, _) = ranked[:2]
    gain = best - kappa
    if gain < max(NOTABLE_GAIN, 2 * (runner_up - kappa)) or name not in raters.dissenters:
        return
    without = raters.without[name]
    if without.value is None or without.n < MIN_IMAGES:
        return
    best, interval = without.value, without.ci
    crosses = is_low(kappa) and not is_low(best)
    mainly = crosses and gain >= MAIN_GAIN and interval is not None and interval[0] > kappa
    yield "outlier", name, {"kappa": kappa, "kappa_without": best, "mainly": mainly}


def _callers(question: QuestionAnalysis, tendencies: list[tuple[str, str, Calling]]) -> Iterator[Found]:
    leaning = [(calling.p, name, level, calling) for name, level, calling in tendencies]
    for _, name, level, calling in sorted(leaning, key=lambda entry: entry[:3])[:MAX_CALLERS]:
        facts = {"level": level, "rate": calling.rate.value, "others": calling.others, "ratio": calling.ratio}
        yield f"{calling.tendency}_calling", name, facts | {"yes_or_no": question.is_yes_or_no}


def _rarity(question: QuestionAnalysis) -> Iterator[Found]:
    kappa, ac1, raw = question.fleiss_kappa, question.gwet_ac1.value, question.percent_agreement.value
    share = question.prevalence["1"].value if question.is_yes_or_no else None
    if ac1 is None or raw is None or share is None or RARE <= share <= 1 - RARE:
        return
    if kappa.n < MIN_IMAGES or not is_low(kappa.value):
        return
    yield "rare", None, {"prevalence": share, "percent_agreement": raw, "gwet_ac1": ac1}


def _cautions(question: QuestionAnalysis, method: Method) -> Iterator[Found]:
    counts, reference = question.consensus[method], question.reference
    if counts.reason and question.answers:
        yield "majority_stands_in", None, {"method": method, "reason": counts.reason}
    doubts = {"ties": counts.ties, "split": counts.statuses["split"], "overruled": counts.statuses["overruled"]}
    for kind, images in doubts.items():
        if images:
            yield kind, None, {kind: images, "method": method}
    if reference and reference.warning:
        facts = {"verified": reference.n, "read": reference.read, "reason": reference.warning}
        yield "partial_verification", None, facts
