"""Plain sentences worked out from a question's statistics."""

from collections.abc import Collection, Iterator

from concordance.agreement.bands import MIN_IMAGES, is_conclusive, is_low, kappa_text, percent_text
from concordance.agreement.raters import Calling
from concordance.results import Analysis, Finding, QuestionAnalysis
from concordance.tables.names import counted
from concordance.truth.inference import Method

MAIN_GAIN = 0.20  # a whole Landis-Koch band
NOTABLE_GAIN = 0.10
RARE = 0.10
MAX_CALLERS = 3  # named for one question; the rater table has the rest

_TIMES = {2: "twice"} | {
    number: f"{word} times"
    for number, word in enumerate(("three", "four", "five", "six", "seven", "eight", "nine", "ten"), start=3)
}
_PARTS = {2: "half", 3: "a third", 4: "a quarter", 5: "a fifth"}


def find(key: str, question: QuestionAnalysis, method: Method, dissenters: Collection[str]) -> list[Finding]:
    """The first finding always states the agreement. Only one of the `dissenters` can be said to differ most."""
    return [
        _agreement(key, question),
        *_outlier(key, question, dissenters),
        *_callers(key, question),
        *_rarity(key, question),
        *_cautions(key, question, method),
    ]


def summarise(question: QuestionAnalysis, findings: list[Finding]) -> str:
    """The agreement and its best explanation, to stand above a question's figures."""
    explanations = [f.text for f in findings if f.kind in ("outlier", "over_calling", "under_calling", "rare")]
    return " ".join([findings[0].text, *(text.removeprefix(f"{question.label}: ") for text in explanations[:1])])


def anonymous_votes_sentence(analysis: Analysis) -> str:
    """Why some figures leave readings out. Blank if every reading is a person's."""
    if not analysis.anonymous_votes:
        return ""
    if analysis.anonymous_votes == analysis.readings:
        return "The votes are anonymous, so there are no figures for single raters or for pairs."
    return (
        f"The readings include {counted(analysis.anonymous_votes, 'anonymous vote')}. Those count toward the panel's "
        "agreement and the consensus, and have no figures as raters or pairs."
    )


def _agreement(key: str, question: QuestionAnalysis) -> Finding:
    kappa, conclusive = question.fleiss_kappa, is_conclusive(question.fleiss_kappa)
    if kappa.value is None:
        text = f"no kappa. {kappa.reason}"
    elif conclusive:
        strength = "no agreement beyond chance" if question.band == "no" else f"{question.band} agreement"
        text = f"{strength}, κ {kappa_text(kappa.value)}."
    elif kappa.n < MIN_IMAGES or kappa.ci is None:
        text = (
            f"κ {kappa_text(kappa.value)}, on only {counted(kappa.n, 'image')}: too few to say how well raters agree."
        )
    else:
        text = (
            f"κ {kappa_text(kappa.value)} on {counted(kappa.n, 'image')}, but its 95% interval, {kappa.ci[0]:z.2f} to "
            f"{kappa.ci[1]:z.2f}, is too wide to say how well raters agree."
        )
    facts = {"kappa": kappa.value, "band": question.band, "low": is_low(kappa.value), "conclusive": conclusive}
    return Finding("agreement", key, None, f"{question.label}: {text}", facts)


def _outlier(key: str, question: QuestionAnalysis, dissenters: Collection[str]) -> Iterator[Finding]:
    """One rater without whom kappa rises clearly, and at least twice as far as without any other."""
    kappa = question.fleiss_kappa.value
    without = {name: rater.kappa_without for name, rater in question.raters.items()}
    ranked = sorted(((e.value, name) for name, e in without.items() if e.value is not None), reverse=True)
    if kappa is None or len(ranked) < 2:
        return
    (best, name), (runner_up, _) = ranked[:2]
    gain, interval = best - kappa, without[name].ci
    if gain < max(NOTABLE_GAIN, 2 * (runner_up - kappa)):
        return
    if without[name].n < MIN_IMAGES or name not in dissenters:
        return
    crosses = is_low(kappa) and not is_low(best)
    mainly = crosses and gain >= MAIN_GAIN and interval is not None and interval[0] > kappa
    change = f"κ rises from {kappa_text(kappa)} to {kappa_text(best)} without {name}."
    subject = _mid_sentence(question.label)
    if mainly:
        text = f"Low agreement on {subject} is mainly due to {name}: {change}"
    else:
        text = f"{name} differs most from the others on {subject}: {change}"
    yield Finding("outlier", key, name, text, {"kappa": kappa, "kappa_without": best, "mainly": mainly})


def _callers(key: str, question: QuestionAnalysis) -> Iterator[Finding]:
    leaning = [
        (calling.p, name, level, calling)
        for name, rater in question.raters.items()
        for level, calling in rater.calling.items()
        if calling.tendency
    ]
    for _, name, level, calling in sorted(leaning, key=lambda entry: entry[:3])[:MAX_CALLERS]:
        act = "marks it" if question.kind == "binary" else f'answers "{level}"'
        rates = f"{percent_text(calling.rate.value or 0)} of images against {percent_text(calling.others)}"
        text = f"{question.label}: {name} {act} {_how_often(calling)} the others ({rates})."
        facts = {"level": level, "rate": calling.rate.value, "others": calling.others, "ratio": calling.ratio}
        yield Finding(f"{calling.tendency}_calling", key, name, text, facts)


def _how_often(calling: Calling) -> str:
    ratio = calling.ratio
    if ratio is None or ratio >= 1.75:
        times = _TIMES.get(round(ratio or 0))
        return f"about {times} as often as" if times else "far more often than"
    if ratio > 1:
        return "more often than"
    if ratio > 1 / 1.75:
        return "less often than"
    part = _PARTS.get(round(1 / ratio)) if ratio else None
    return f"about {part} as often as" if part else "far less often than"


def _rarity(key: str, question: QuestionAnalysis) -> Iterator[Finding]:
    kappa, ac1, raw = question.fleiss_kappa, question.gwet_ac1.value, question.percent_agreement.value
    share = question.prevalence["1"].value if question.kind == "binary" else None
    if ac1 is None or raw is None or share is None or RARE <= share <= 1 - RARE:
        return
    if kappa.n < MIN_IMAGES or not is_low(kappa.value):
        return
    text = (
        f"{question.label} is marked in {percent_text(share)} of readings, and kappa runs low when one answer is so "
        f"rare. Raters agree {percent_text(raw)} of the time, and AC1 is {kappa_text(ac1)}."
    )
    yield Finding("rare", key, None, text, {"prevalence": share, "percent_agreement": raw, "gwet_ac1": ac1})


def _cautions(key: str, question: QuestionAnalysis, method: Method) -> Iterator[Finding]:
    counts = question.consensus[method]
    if counts.reason and question.answers:
        yield Finding("majority_stands_in", key, None, f"{question.label}: {counts.reason}", {"method": method})
    for kind, images, what in (
        ("ties", counts.ties, "is tied"),
        ("split", counts.statuses["split"], "settles a split vote"),
        ("overruled", counts.statuses["overruled"], "goes against the majority"),
    ):
        if images:
            text = f"{question.label}: the consensus {what} on {counted(images, 'image')}."
            yield Finding(kind, key, None, text, {kind: images, "method": method})
    if question.reference and question.reference.warning:
        facts = {"verified": question.reference.n, "read": question.reference.read}
        yield Finding("partial_verification", key, None, f"{question.label}. {question.reference.warning}", facts)


def _mid_sentence(label: str) -> str:
    """An ordinary name loses its capital, and an abbreviation keeps it."""
    return label[0].lower() + label[1:] if label[1:2].islower() and label[1:] == label[1:].lower() else label
