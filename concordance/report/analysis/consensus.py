"""Tables of the ground truth."""

import textwrap
from collections.abc import Mapping, Sequence

from concordance.protocol import Question
from concordance.report import cells, numbers
from concordance.report.analysis import aid
from concordance.report.language import gettext as _
from concordance.report.links import Links
from concordance.report.names import answer_name, method_name, status_names
from concordance.report.stored_sentences import retold
from concordance.report.table import Cell, Row, Table
from concordance.results import QuestionAnalysis, Statistics

ANSWERS_WIDTH = 40  # characters
SOURCES = ("unanimous", "single", "inferred", "split", "overruled", "adjudicated", "tie", "unread")
OF_VOTES_ALONE = ("split", "overruled", "tie")


def ground_truth(statistics: Statistics, links: Links) -> list[Table]:
    """Returns a row for each question, with what each method settles and how often it is tied."""
    rows = []
    for key, question in statistics.categorical.items():
        row = [cells.count(question.images, links.images(question=key, show="answered"))]
        for method, counts in question.consensus.items():
            source = f"consensus:{method}"
            if question.is_yes_or_no:
                found, detail, url = counts.answers["1"], "", links.images(question=key, a=source, answer="1")
            else:
                found, detail, url = sum(counts.answers.values()), _("settled"), links.images(question=key, a=source)
            row += [
                Cell(numbers.count(found), detail, url=url if found else "", reason=counts.reason),
                cells.count(counts.ties, links.images(question=key, a=source, show="tie")),
            ]
        rows.append(Row(question.title, row, links.question(key)))
    head = [_("Question"), _("Images (n)")]
    for method in statistics.ties:
        head += [_("%s: present") % method_name(method), _("Ties")]
    caption = _("Images on which each method finds it present, and ties, before adjudication.")
    return [Table(caption, head, rows)] if rows else []


def each_method(statistics: Statistics, links: Links, key: str) -> list[Table]:
    """Returns one question's images by answer and by status, in a column for each method."""
    question = statistics.categorical[key]
    methods, rows = question.consensus, []

    def images(method: str, **selection: str) -> str:
        return links.images(question=key, a=f"consensus:{method}", **selection)

    for level in question.levels:
        row = [cells.count(counts.answers[level], images(method, answer=level)) for method, counts in methods.items()]
        rows.append(Row(_("Answer: %s") % answer_name(question.levels, level, question.criterion), row))
    for status, name in status_names().items():
        if status in methods["majority"].statuses:
            row = [cells.count(each.statuses[status], images(method, show=status)) for method, each in methods.items()]
            rows.append(Row(name, row))
    head = [_("Images"), *map(method_name, methods)]
    return [Table(_("The ground truth by each method, before adjudication."), head, rows, _how_it_went(question))]


def _how_it_went(question: QuestionAnalysis) -> str:
    methods, fit = question.consensus, question.dawid_skene
    said = list(dict.fromkeys(retold(counts.reason) for counts in methods.values() if counts.reason))
    said.append(_("Majority ties settled by the senior rater's casting vote: %d.") % methods["majority"].casting_votes)
    if fit.log_likelihood is not None:
        figures = {"log_likelihood": numbers.decimal(fit.log_likelihood, 4), "iterations": fit.iterations}
        said.append(_("Dawid-Skene: log-likelihood %(log_likelihood)s after %(iterations)d iterations.") % figures)
        if not fit.converged:
            said.append(_("It stopped before it converged."))
    return " ".join([*said, *aid.worth(question), *aid.calibration(question)])


def own_method(statistics: Statistics) -> list[Table]:
    """Returns a row for each question, with what the study's own method made of it."""
    shown, rows = ("unanimous", "tie", "split", "overruled"), []
    for question in statistics.categorical.values():
        counts, fit = question.consensus[statistics.method], question.dawid_skene
        answers = ", ".join(f"{level}: {numbers.count(images)}" for level, images in counts.answers.items())
        row = [
            *(cells.count(counts.statuses[status]) for status in shown),
            Cell("–") if fit.log_likelihood is None else cells.number(fit.log_likelihood),
            Cell(textwrap.shorten(answers, ANSWERS_WIDTH), words=True, reason=counts.reason),
        ]
        rows.append(Row(question.title, row))
    said = [_("Ground truth by %s") % method_name(statistics.method)]
    if statistics.settings.anchor:
        said.append(_("anchored to the reference"))
    if statistics.settings.pool_repeats and statistics.method != "majority":
        said.append(_("with repeats pooled"))
    head = [_("Question"), *(status_names()[status] for status in shown)]
    head += [_("Dawid-Skene log-likelihood"), _("Images with each answer")]
    return [Table(f"{', '.join(said)}.", head, rows)] if rows else []


def final_sources(questions: Sequence[tuple[Question, Mapping[str, int]]]) -> list[Table]:
    """Returns where the final answers came from. Each of the `questions` comes with its images by status."""
    tables = []
    for merged_by in dict.fromkeys(question.answers.merged_by for question, _counts in questions):
        shown = [status for status in SOURCES if not (merged_by and status in OF_VOTES_ALONE)]
        rows = [
            Row(question.title, [cells.count(counts[status]) for status in shown])
            for question, counts in questions
            if question.answers.merged_by == merged_by
        ]
        head = [_("Question"), *(status_names(merged_by)[status] for status in shown)]
        tables.append(Table(_("Images by the source of their final answer."), head, rows))
    return tables
