"""A question's figures for each answer. Where raters × answers are too many, they are shown for one rater at a time."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from concordance.report.analysis import accuracy, raters
from concordance.report.links import Links
from concordance.report.names import method_name
from concordance.report.table import Table
from concordance.results import QuestionAnalysis, Statistics
from frontend.results.paging import Part, kept, part_of

MOST_ROWS = 300  # of all the tables by answer
MOST_CELLS = 3000  # of all the confusion matrices
WIDEST_MATRIX = 20  # answers
CELLS_AT_ONCE = 50
CELL_PARAMETERS = {"consensus": "mixups", "reference": "reference-mixups"}


@dataclass(frozen=True)
class Scores:
    """Against the consensus or the reference. `cells` is the part of the confusions that are listed, if they are."""

    anchor: str
    title: str
    tables: list[Table]
    confusions: Table
    cells: Part[tuple[int, int]] | None


def fits_whole(question: QuestionAnalysis, raters_shown: int) -> bool:
    scored = raters_shown + (raters_shown + len(question.consensus_accuracy) if question.reference else 0)
    answers = _answers_in_use(question)
    return scored * answers <= MOST_ROWS and scored * answers**2 <= MOST_CELLS


def _answers_in_use(question: QuestionAnalysis) -> int:
    given = sum(bool(share.value) for share in question.prevalence.values())
    return max([given, *(len(score.by_level) for score in question.consensus_accuracy.values())])


def on_request(request: HttpRequest, statistics: Statistics, links: Links, key: str) -> dict[str, Any]:
    """The choice of a rater or a ground truth, and the `scores` of the one that is chosen."""
    question, who = statistics.categorical[key], request.GET.get("who", "")
    truths = {f"consensus:{method}": method_name(method) for method in question.consensus_accuracy}
    people = {f"rater:{name}": name for name in statistics.raters}
    own = [people[who]] if who in people else []
    methods = [who.removeprefix("consensus:")] if who in truths else []

    def scores(anchor: str, title: str, corner: str, scored: accuracy.Scored, tables: list[Table]) -> Scores:
        if _answers_in_use(question) <= WIDEST_MATRIX or not (filled := accuracy.confusion_cells(scored)):
            return Scores(anchor, title, tables, accuracy.confusion(question, scored, corner), None)
        cells = part_of(request, CELL_PARAMETERS[anchor], _("Rows"), filled, CELLS_AT_ONCE)
        return Scores(anchor, title, tables, accuracy.confusion_list(question, scored, corner, cells.items), cells)

    found = []
    for scored in accuracy.against_consensus(statistics, links, key, own) if own else ():
        tables = accuracy.consensus_by_answer(statistics, links, key, own) + raters.calling(statistics, links, key, own)
        found.append(scores("consensus", _("%s against the consensus") % scored.name, _("Consensus"), scored, tables))
    for scored in accuracy.against_reference(statistics, links, key, own, methods):
        tables = accuracy.reference_by_answer(statistics, links, key, own, methods)
        found.append(scores("reference", _("%s against the reference") % scored.name, _("Reference"), scored, tables))
    groups = ((_("Ground truth"), truths), (_("Raters"), people))
    return {
        "who": who,
        "groups": [(title, list(group.items())) for title, group in groups if group],
        "other_choices": kept(request.GET, "who", *CELL_PARAMETERS.values()),
        "scores": found,
    }
