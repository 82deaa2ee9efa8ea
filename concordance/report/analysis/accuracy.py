"""Raters and ground truths scored against the reference, and raters against the consensus."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from concordance.report import cells
from concordance.report.analysis.scope import among_compared
from concordance.report.language import clinical_term
from concordance.report.language import gettext as _
from concordance.report.links import NO_LINKS, Links
from concordance.report.names import answer_name, method_name
from concordance.report.stored_sentences import retold
from concordance.report.table import Cell, Row, Table
from concordance.results import QuestionAnalysis, Statistics
from concordance.truth.accuracy import NO_DATA, TIES_SHARE, Accuracy, LevelAccuracy


@dataclass(frozen=True)
class Scored:
    """The answers of the source `a` to the question `key`, scored against those of the source `truth`."""

    name: str
    score: Accuracy
    key: str
    a: str
    truth: str
    links: Links

    def images(self, *, with_ties: bool = True, **selection: str) -> str:
        """Returns the address of the scored images in a `selection`. Without `with_ties`, of the settled ones."""
        ties = 1 if with_ties and self.score.ties else None
        return self.links.images(question=self.key, a=self.a, b=self.truth, with_ties=ties, **selection)

    def predictive_values(self, rates: Accuracy | LevelAccuracy, level: str) -> list[Cell]:
        """Returns PPV and NPV from the `rates` of one `level`. Each leads to the images of its denominator."""
        return [
            cells.estimate(rates.ppv, self.images(with_ties=False, answer=level)),
            cells.estimate(rates.npv, self.images(with_ties=False, not_answer=level)),
        ]

    def detection(self, rates: Accuracy | LevelAccuracy, level: str) -> list[Cell]:
        """Returns sensitivity and specificity from the `rates` of one `level`, linked in the same way."""
        return [
            cells.estimate(rates.sensitivity, self.images(b_answer=level)),
            cells.estimate(rates.specificity, self.images(b_not_answer=level)),
        ]


def against_consensus(statistics: Statistics, links: Links, key: str, raters: Sequence[str] | None) -> list[Scored]:
    """Returns each rater's score against the study's own consensus."""
    found, links = statistics.categorical[key].raters, among_compared(statistics, links)
    truth = f"consensus:{statistics.method}"
    return [Scored(name, found[name].against_consensus, key, f"rater:{name}", truth, links) for name in raters or found]


def against_reference(
    statistics: Statistics, links: Links, key: str, raters: Sequence[str] | None, methods: Collection[str] | None = None
) -> list[Scored]:
    question = statistics.categorical[key]
    if question.reference is None:
        return []
    # An anchored consensus is scored as fitted without the anchor, and that fit's answers are not kept.
    for_methods = NO_LINKS if statistics.settings.anchor else links
    truths = [
        Scored(method_name(method), score, key, f"consensus:{method}", "reference", for_methods)
        for method, score in question.consensus_accuracy.items()
        if methods is None or method in methods
    ]
    return truths + [
        Scored(name, question.accuracy[name], key, f"rater:{name}", "reference", links)
        for name in (statistics.raters if raters is None else raters)
    ]


def _rates_head() -> list[str]:
    return [_("PPV"), _("NPV"), _("Sensitivity"), _("Specificity")]


def _rates(scored: Scored, rates: Accuracy | LevelAccuracy, level: str) -> list[Cell]:
    return scored.predictive_values(rates, level) + scored.detection(rates, level)


def reference(statistics: Statistics, links: Links, key: str, raters: Sequence[str] | None = None) -> list[Table]:
    """Returns each ground truth and rater against the reference, if the question has one."""
    question = statistics.categorical[key]
    if question.reference is None:
        return []
    rows = []
    for scored in against_reference(statistics, links, key, raters):
        row = _rates(scored, scored.score, "1") if question.is_yes_or_no else []
        row.append(cells.estimate(scored.score.accuracy, scored.images()))
        rows.append(Row(scored.name, row, strong=scored.a.startswith("consensus:")))
    caption = _("%s against the reference, with 95%% intervals.") % question.title
    head = [_("Ground truth or rater"), *(_rates_head() if question.is_yes_or_no else []), _("Accuracy")]
    tied = any(score.ties for score in question.consensus_accuracy.values())
    legend = " ".join(retold(said) for said in (question.reference.note, TIES_SHARE if tied else None) if said)
    return [Table(caption, head, rows, legend)]


def reference_by_answer(
    statistics: Statistics,
    links: Links,
    key: str,
    raters: Sequence[str] | None = None,
    methods: Collection[str] | None = None,
) -> list[Table]:
    """Returns each answer against the reference, for a question of more than yes or no."""
    caption = _("Each answer against the reference, with 95% intervals.")
    return _by_answer(caption, against_reference(statistics, links, key, raters, methods))


def consensus_by_answer(
    statistics: Statistics, links: Links, key: str, raters: Sequence[str] | None = None
) -> list[Table]:
    """Returns each answer against the consensus, for a question of more than yes or no."""
    caption = _("Each answer against the consensus, with 95% intervals.")
    return _by_answer(caption, against_consensus(statistics, links, key, raters))


def _by_answer(caption: str, scores: list[Scored]) -> list[Table]:
    rows = [
        Row(scored.name, [Cell(clinical_term(level), words=True), *_rates(scored, rates, level)])
        for scored in scores
        for level, rates in scored.score.by_level.items()
    ]
    return [Table(caption, [_("Who"), _("Answer"), *_rates_head()], rows)] if rows else []


def confusions(statistics: Statistics, links: Links, key: str, raters: Sequence[str] | None = None) -> list[Table]:
    """Returns each rater's confusion matrix against the consensus."""
    question = statistics.categorical[key]
    scores = against_consensus(statistics, links, key, raters)
    return [confusion(question, scored, _("Consensus")) for scored in scores]


def reference_confusions(
    statistics: Statistics, links: Links, key: str, raters: Sequence[str] | None = None
) -> list[Table]:
    """Returns the confusion matrix of each ground truth and rater against the reference."""
    scores = against_reference(statistics, links, key, raters)
    return [confusion(statistics.categorical[key], scored, _("Reference")) for scored in scores]


def confusion(question: QuestionAnalysis, scored: Scored, corner: str) -> Table:
    """Answers that neither side gave are left out."""
    if not scored.score.n:
        return Table(scored.name, [], [Row(corner, [cells.missing(NO_DATA)])])
    levels, matrix = question.levels, scored.score.confusion.tolist()
    used = [at for at in range(len(levels)) if len(levels) == 2 or any(matrix[at]) or any(row[at] for row in matrix)]
    names = {at: answer_name(levels, levels[at], question.criterion) for at in used}

    def cell(true: int, given: int) -> Cell:
        images = matrix[true][given]
        url = scored.images(with_ties=False, answer=levels[given], b_answer=levels[true]) if images else ""
        return cells.count(images, url)

    rows = [Row(names[true], [cell(true, given) for given in used]) for true in used]
    return Table(scored.name, [corner, *names.values()], rows)


def confusion_cells(scored: Scored) -> list[tuple[int, int]]:
    """Returns the true and the given answer of each cell that has images: mix-ups first, and the commonest first."""
    matrix = scored.score.confusion
    filled = zip(*(axis.tolist() for axis in matrix.nonzero()), strict=True)
    return sorted(filled, key=lambda cell: (cell[0] == cell[1], -matrix[cell]))


def confusion_list(question: QuestionAnalysis, scored: Scored, corner: str, shown: Sequence[tuple[int, int]]) -> Table:
    """Returns the `shown` ones of `confusion_cells` as rows, for a matrix that is too large to read."""
    levels, rows = question.levels, []
    for true, given in shown:
        url = scored.images(with_ties=False, answer=levels[given], b_answer=levels[true])
        answer = Cell(_("the same") if true == given else clinical_term(levels[given]), words=True)
        rows.append(
            Row(clinical_term(levels[true]), [answer, cells.count(int(scored.score.confusion[true, given]), url)])
        )
    caption = _("Which answer was given for which, with the commonest mix-ups first.")
    return Table(caption, [corner, scored.name, _("Images")], rows)
