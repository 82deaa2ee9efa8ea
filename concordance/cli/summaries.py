"""Results as text for a terminal: sentences first, then the tables that a paper prints."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from concordance.agreement.bands import LOW_KAPPA, is_conclusive, is_low
from concordance.agreement.cohen import PairSummary
from concordance.agreement.comparison import Comparison
from concordance.agreement.hamming import Distances
from concordance.findings import anonymous_votes_sentence
from concordance.intervals import Estimate
from concordance.results import Analysis, QuestionAnalysis
from concordance.tables.names import counted
from concordance.text import listed
from concordance.truth.accuracy import TIES_SHARE

WIDTH = 118
MOST_ROWS = 28  # every pair of eight raters
UNDEFINED = "-"
IN_THE_TRUTH_TABLE = ("majority_stands_in", "split", "overruled")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # names come from files, and must not steer the terminal


def paragraph(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        _CONTROLS.sub(" ", text),
        WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _section(title: str, *parts: str) -> str:
    return "\n".join([paragraph(title), *filter(None, parts)])


def _bullets(sentences: Iterable[str | None]) -> str:
    return "\n".join(paragraph(sentence, "- ") for sentence in dict.fromkeys(filter(None, sentences)))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns. A table that is too wide goes on below, with its first column repeated."""
    lines = [[_CONTROLS.sub(" ", str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    blocks: list[list[int]] = [[]]
    for column in range(1, len(header)):
        if blocks[-1] and sum(widths[at] + 2 for at in (0, *blocks[-1], column)) > WIDTH + 2:
            blocks.append([])
        blocks[-1].append(column)
    return "\n\n".join(
        "\n".join(
            "  ".join([line[0].ljust(widths[0]), *(line[at].rjust(widths[at]) for at in block)]).rstrip()
            for line in lines
        )
        for block in blocks
    )


def _number(value: float | None, places: int = 4) -> str:
    return UNDEFINED if value is None else f"{value:z.{places}f}"


def _estimate(estimate: Estimate, places: int = 3) -> str:
    interval = "" if estimate.ci is None else f" ({estimate.ci[0]:.2f}, {estimate.ci[1]:.2f})"
    return _number(estimate.value, places) + interval


def _p(value: float | None) -> str:
    return "<0.0001" if value is not None and value < 0.0001 else _number(value)


def _left_out(count: int, noun: str) -> str:
    return f"{counted(count, f'more {noun}')}: see --json." if count > 0 else ""


def analysis_summary(analysis: Analysis) -> str:
    found = [finding.text for finding in analysis.findings if finding.kind not in IN_THE_TRUTH_TABLE]
    sections = [
        paragraph(anonymous_votes_sentence(analysis)),
        _section("Warnings", _bullets(analysis.warnings)) if analysis.warnings else "",
        _section("Findings", _bullets(found[:MOST_ROWS]), _left_out(len(found) - MOST_ROWS, "finding"))
        if found
        else "",
        _agreement(analysis),
        _hamming(analysis),
        _kappas(analysis),
        *(_ordinal(key, question) for key, question in analysis.questions.items() if question.weighted),
        _diagnosis(analysis),
        _repeats(analysis),
        _ground_truth(analysis),
        *(_accuracy(key, question) for key, question in analysis.questions.items()),
    ]
    return "\n\n".join(filter(None, sections))


def _agreement(analysis: Analysis) -> str:
    rows, reasons = [], []
    for key, question in analysis.questions.items():
        estimates = question.percent_agreement, question.fleiss_kappa, question.gwet_ac1, question.krippendorff_alpha
        present = _number(question.prevalence["1"].value, 3) if question.kind == "binary" else ""
        word = question.band if is_conclusive(question.fleiss_kappa) else "uncertain" if question.band else UNDEFINED
        rows.append([key, question.percent_agreement.n, present, *map(_estimate, estimates), word])
        reasons.append(question.fleiss_kappa.reason and f"{key}: {question.fleiss_kappa.reason}")
    header = (
        "Question",
        "n",
        "Present",
        "Raw agreement",
        "Fleiss' kappa",
        "Gwet's AC1",
        "Alpha",
        "Kappa is",
    )
    return _section("Agreement, with 95% intervals (alpha is Krippendorff's)", _table(header, rows), _bullets(reasons))


def _distance_row(distances: Distances) -> list[object]:
    return [
        f"{distances.a} - {distances.b}",
        distances.n,
        _number(distances.mean),
        _number(distances.std),
        distances.within_one,
    ]


def _hamming(analysis: Analysis) -> str:
    if len(analysis.criteria) < 2 or not analysis.raters:
        return ""
    to_truth = [row for row in analysis.truth_hamming.raters if row.b in ("majority", analysis.method)]
    shown = [*analysis.hamming[:MOST_ROWS], *to_truth[:MOST_ROWS], *analysis.truth_hamming.methods]
    hidden = len(analysis.hamming[MOST_ROWS:]) + len(to_truth[MOST_ROWS:])
    return _section(
        f"Table 1. Hamming distance between codewords ({listed(analysis.criteria)})",
        _table(("Pair", "n", "Mean", "SD", "At most 1"), map(_distance_row, shown)),
        _left_out(hidden, "pair"),
    )


def _marked(kappa: float | None) -> str:
    return _number(kappa) + ("*" if is_low(kappa) else " ")


def _kappas(analysis: Analysis) -> str:
    questions = list(analysis.questions.values())
    pairs = questions[0].cohen_kappa
    if not pairs:
        return ""
    rows = [
        [f"{pair.a} - {pair.b}", *(_marked(question.cohen_kappa[index].kappa.value) for question in questions)]
        for index, pair in enumerate(pairs[:MOST_ROWS])
    ]
    rows.append(["Mean of pairs", *(_marked(question.cohen_summary.mean) for question in questions)])
    rows.append(["All (Fleiss)", *(_marked(question.fleiss_kappa.value) for question in questions)])
    return _section(
        f"Table 2. Cohen's kappa for each pair of raters (* under {LOW_KAPPA:.2f})",
        _table(("Pair", *(f"{key} " for key in analysis.questions)), rows),
        _left_out(len(pairs) - MOST_ROWS, "pair"),
    )


def _ordinal(key: str, question: QuestionAnalysis) -> str:
    rows = [
        [name, _number(weighted.cohen_summary.mean), _estimate(weighted.fleiss_kappa), _estimate(weighted.gwet_ac2)]
        for name, weighted in question.weighted.items()
    ]
    return _section(
        f"Weighted agreement on {key} ({' < '.join(question.levels)})",
        _table(("Weights", "Mean Cohen's kappa", "Fleiss' kappa", "Gwet's AC2"), rows),
        f"Krippendorff's ordinal alpha: {_estimate(question.krippendorff_alpha_ordinal)}",
    )


def _diagnosis(analysis: Analysis) -> str:
    if analysis.diagnosis is None:
        return ""
    question = analysis.questions[analysis.diagnosis]
    fleiss, pairs = question.fleiss_kappa, question.cohen_summary
    text = fleiss.reason or ""
    if fleiss.value is not None:
        text = f"Fleiss' kappa is {_estimate(fleiss, 4)} on {counted(fleiss.n, 'image')}."
        if pairs.pairs:
            text += (
                f" Over {counted(pairs.pairs, 'pair')}{_too_few(pairs)}, "
                f"Cohen's kappa has mean {_number(pairs.mean)} and SD {_number(pairs.std)}."
            )
    return _section(f"Agreement on the diagnosis ({question.label})", paragraph(text))


def _too_few(pairs: PairSummary) -> str:
    return f" (and not the {pairs.left_out} that share few images)" if pairs.left_out else ""


def _repeats(analysis: Analysis) -> str:
    rows = [
        [f"{name}, {key}", rater.intra_rater_kappa.n, _estimate(rater.intra_rater_kappa)]
        for key, question in analysis.questions.items()
        for name, rater in question.raters.items()
        if rater.intra_rater_kappa.n
    ]
    if not rows:
        return ""
    table = _table(("Rater, question", "n", "Cohen's kappa"), rows[:MOST_ROWS])
    return _section(
        "Raters' agreement with themselves, on repeat reads", table, _left_out(len(rows) - MOST_ROWS, "row")
    )


def _ground_truth(analysis: Analysis) -> str:
    rows, stood_in = [], defaultdict(list)
    for key, question in analysis.questions.items():
        counts = question.consensus[analysis.method]
        answers = textwrap.shorten(", ".join(f"{level}: {count:,}" for level, count in counts.answers.items()), 40)
        statuses = (counts.statuses[status] for status in ("unanimous", "tie", "split", "overruled"))
        rows.append([key, *statuses, _number(question.dawid_skene.log_likelihood), answers])
        if counts.reason:
            stood_in[counts.reason].append(key)
    reasons = [f"{listed(keys)}: {reason}" for reason, keys in stood_in.items()]
    header = "Question", "Unanimous", "Ties", "Split", "Overruled", "Dawid-Skene log-likelihood"
    silent = [name for name, readings in analysis.readings_per_rater.items() if not readings]
    return _section(
        f"Ground truth by {analysis.method}"
        + ", anchored to the reference" * analysis.settings.anchor
        + ", with repeats pooled" * (analysis.settings.pool_repeats and analysis.method != "majority"),
        _table((*header, "Images with each answer"), rows),
        _bullets([*reasons, f"No data from {listed(silent)}." if silent else None]),
    )


def _accuracy(key: str, question: QuestionAnalysis) -> str:
    if question.reference is None or not question.reference.n:
        return ""
    names = {"accuracy": "Accuracy"}
    if question.kind == "binary":
        names |= {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
    tied = any(score.ties for score in question.consensus_accuracy.values())
    scored = [*list(question.accuracy.items())[:MOST_ROWS], *question.consensus_accuracy.items()]
    rows = [[who, score.n, *(_estimate(getattr(score, name)) for name in names)] for who, score in scored]
    return _section(
        f"{key} against the reference, with 95% intervals",
        _bullets([question.reference.warning, question.reference.note, TIES_SHARE if tied else None]),
        _table(("Rater or method", "n", *names.values()), rows),
        _left_out(len(question.accuracy) - MOST_ROWS, "rater"),
    )


def _not_compared(comparison: Comparison) -> Iterator[str]:
    for side, images, questions in (
        ("A", comparison.images_only_a, comparison.questions_only_a),
        ("B", comparison.images_only_b, comparison.questions_only_b),
    ):
        if images:
            yield f"Only in {side}, and not compared: {counted(images, 'image')}."
        if questions:
            yield f"Only in {side}, and not compared: {listed(questions)}."


def comparison_summary(comparison: Comparison) -> str:
    rows = [
        [
            key,
            question.n,
            question.disagreements,
            *(UNDEFINED if count is None else count for count in (question.only_a, question.only_b)),
            _number(question.chi2),
            *map(_p, (question.p, question.p_exact, question.p_holm)),
            _estimate(question.cohen_kappa),
        ]
        for key, question in comparison.questions.items()
    ]
    others = [key for key, question in comparison.questions.items() if question.only_a is None]
    header = "Question", "n", "Differ", "Only A", "Only B", "Chi-square", "p", "Exact p", "Holm's p", "Cohen's kappa"
    sections = [
        _section(comparison.summary, _bullets(_not_compared(comparison))),
        _section(
            f"Table 3. McNemar's test on the {counted(comparison.images, 'image')} in both sets",
            _table(header, rows),
            paragraph(f"Not binary, and so tested by Stuart-Maxwell: {listed(others)}.") if others else "",
        ),
    ]
    distances = comparison.hamming
    if comparison.criteria and distances.n:
        reached = max(distance for distance, count in enumerate(distances.histogram) if count) + 1
        sections.append(
            _section(
                f"Hamming distance between codewords ({listed(comparison.criteria)})",
                _table(("Distance", *map(str, range(reached))), [("Images", *distances.histogram[:reached])]),
                f"Mean {_number(distances.mean)}, SD {_number(distances.std)}; "
                f"at most 1 on {distances.within_one:,} of {counted(distances.n, 'image')}.",
            )
        )
    return "\n\n".join(sections)
