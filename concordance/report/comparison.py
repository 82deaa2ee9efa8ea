"""Two label sets side by side.

Throughout, `comparison` is what `compare` gives, and `sides` says what the two sets are called and where figures lead.
"""

from dataclasses import dataclass

from concordance.agreement.bands import MIN_IMAGES
from concordance.agreement.cohen import NOTHING_SHARED
from concordance.agreement.comparison import Comparison, McNemar, QuestionComparison
from concordance.intervals import wilson
from concordance.report import cells, numbers
from concordance.report.analysis.distances import Pair
from concordance.report.analysis.sentences import codeword
from concordance.report.figure import Histograms
from concordance.report.language import clinical_term, ngettext
from concordance.report.language import gettext as _
from concordance.report.links import NO_LINKS, Links
from concordance.report.section import Section
from concordance.report.table import Cell, Row, Table
from concordance.text import listed


@dataclass(frozen=True)
class Sides:
    """`a` and `b` are the sources that cells link to."""

    a_name: str = "A"
    b_name: str = "B"
    links: Links = NO_LINKS
    a: str = ""
    b: str = ""

    def images(self, **selection: str | int) -> str:
        """Returns the address of the images in a `selection`, among those that both sides have."""
        return self.links.images(a=self.a, b=self.b, **selection)


def summary(comparison: Comparison) -> str:
    """Returns whether the two differ, in a sentence."""
    questions = comparison.questions.values()
    most = max(question.n for question in questions)
    if not most:
        return _(NOTHING_SHARED)
    if differing := [question.title for question in questions if question.is_significant]:
        return _("The two sets differ significantly on %s (Holm's correction, 5%% level).") % ", ".join(differing)
    if most < MIN_IMAGES:
        too_few = ngettext(
            "Both sets answered at most %d image: too few to say whether they differ.",
            "Both sets answered at most %d images: too few to say whether they differ.",
            most,
        )
        return too_few % most
    return _("Neither set gives any answer significantly more often than the other (Holm's correction, 5% level).")


def images_not_compared(comparison: Comparison, sides: Sides) -> list[str]:
    """Returns a sentence for each side that has images which the other lacks."""
    return [
        ngettext(
            "Only in %(side)s, and not compared: %(n)s image.", "Only in %(side)s, and not compared: %(n)s images.", n
        )
        % {"side": side, "n": numbers.count(n)}
        for side, n in ((sides.a_name, comparison.images_only_a), (sides.b_name, comparison.images_only_b))
        if n
    ]


def _questions_not_compared(comparison: Comparison, sides: Sides) -> list[str]:
    return [
        _("Only in %(side)s, and not compared: %(questions)s.") % {"side": side, "questions": listed(keys)}
        for side, keys in ((sides.a_name, comparison.questions_only_a), (sides.b_name, comparison.questions_only_b))
        if keys
    ]


def mcnemar(comparison: Comparison, sides: Sides) -> list[Table]:
    """Returns the paper's Table 3, if the two share any answer."""
    shared = {key: question for key, question in comparison.questions.items() if question.n}
    rows = [row for key, question in shared.items() for row in _question_rows(question, key, sides)]
    head = [_("Question"), "n", _("Agree"), _("Differ"), _("Only %s") % sides.a_name, _("Only %s") % sides.b_name]
    head += ["χ²", _("p"), _("Exact p"), _("Holm's p"), _("Cohen's kappa")]
    legend = [
        _("* marks a difference that stays significant at 5% after Holm's correction, on six images or more."),
        cells.low_legend(),
    ]
    if any(question.by_level for question in shared.values()):
        legend.append(_("A question with several answers has the Stuart-Maxwell test, and McNemar's for each answer."))
    if unshared := [question.title for question in comparison.questions.values() if not question.n]:
        legend.append(_("No image has an answer from both on: %s.") % ", ".join(unshared))
    return [Table(_("Table 3. McNemar's test for each question."), head, rows, " ".join(legend))] if rows else []


def _question_rows(question: QuestionComparison, key: str, sides: Sides) -> list[Row]:
    holm = numbers.p_value(question.p_holm)
    whole = [
        cells.count(question.n, sides.images(question=key)),
        cells.count(question.agreements, sides.images(question=key, show="agree")),
        cells.count(question.disagreements, sides.images(question=key, show="differ")),
        *_test(question, key, "1", sides),
        Cell(f"{holm} *" if question.is_significant else holm),
        cells.kappa(question.cohen_kappa, sides.images(question=key)),
    ]
    by_level = [
        Row(f"– {clinical_term(level)}", [Cell(), Cell(), Cell(), *_test(test, key, level, sides), Cell(), Cell()])
        for level, test in question.by_level.items()
    ]
    return [Row(question.title, whole, strong=question.is_significant), *by_level]


def _test(test: QuestionComparison | McNemar, key: str, level: str, sides: Sides) -> list[Cell]:
    only = [Cell(), Cell()]
    if test.only_a is not None and test.only_b is not None:
        only = [
            cells.count(test.only_a, sides.images(question=key, answer=level, b_not_answer=level)),
            cells.count(test.only_b, sides.images(question=key, not_answer=level, b_answer=level)),
        ]
    chi2 = cells.number(test.chi2, _("The two never differ, so there is no statistic."))
    return [*only, chi2, cells.p_value(test.p), cells.p_value(test.p_exact)]


def hamming_counts(comparison: Comparison, sides: Sides) -> list[Table]:
    """Returns the images at each Hamming distance, if any has a complete codeword from both."""
    found = comparison.hamming
    if found.mean is None or found.std is None:
        return []
    rows = []
    for distance in range(max(at for at, images in enumerate(found.histogram) if images) + 1):
        share = wilson(found.histogram[distance], found.n)
        row = [
            cells.count(found.histogram[distance], sides.images(least=distance, most=distance)),
            Cell(numbers.percent(share.value or 0, 1)),
            Cell(numbers.percent_interval(share.ci, 1)),
        ]
        rows.append(Row(str(distance), row))
    spread = {"n": found.n, "mean": numbers.decimal(found.mean, 4), "std": numbers.decimal(found.std, 4)}
    caption = _("Hamming distance over %(n)d images: mean %(mean)s, SD %(std)s.") % spread
    legend = _("At most 1 on %(close)s of %(n)s.") % {
        "close": numbers.count(found.within_one),
        "n": numbers.count(found.n),
    }
    return [Table(caption, [_("Criteria that differ"), _("Images"), _("Share"), _("95% interval")], rows, legend)]


def hamming_figure(comparison: Comparison, sides: Sides) -> Histograms | None:
    """Returns the histogram of Hamming distances, if there are any."""
    pair = Pair(f"{sides.a_name} – {sides.b_name}", comparison.hamming, sides.links, sides.a, sides.b)
    return Histograms.of(_("Hamming distances between the two sets"), [pair.histogram])


def comparison_document(comparison: Comparison) -> list[Section]:
    """Returns the sections that `compare` prints."""
    sides = Sides()
    in_both = _("Images in both sets: %s.") % numbers.count(comparison.images)
    unshared = images_not_compared(comparison, sides) + _questions_not_compared(comparison, sides)
    distances = hamming_counts(comparison, sides)
    return [
        Section(summary(comparison), [in_both, *unshared]),
        Section(tables=mcnemar(comparison, sides)),
        Section(tables=distances, after=codeword(comparison.criteria) if distances else ""),
    ]
