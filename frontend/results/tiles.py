"""What the gallery shows of one image: everyone's codeword above the consensus."""

from dataclasses import dataclass

import numpy as np
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from annotations.consensus.selection import Selection
from annotations.consensus.selectors import chunks_holding
from annotations.consensus.sources import FINAL, Sources
from annotations.studies.models import Case
from concordance.labels import CANNOT_ASSESS, UNANSWERED, Codes, codeword
from concordance.protocol import Protocol, Question
from concordance.report.names import source_name, status_names
from concordance.truth.inference import ADJUDICATED, OVERRULED, SPLIT, STATUSES, TIE

MAX_RATERS = 25  # on a tile; the image's own page has them all
MAX_SPACED = 9  # criteria that fit under their keys
MARKED = (TIE, SPLIT, OVERRULED, ADJUDICATED)


@dataclass(frozen=True)
class Line:
    name: str
    word: SafeString
    answer: str
    differs: bool
    look: str


@dataclass(frozen=True)
class Tile:
    image: Case
    lines: list[Line]
    more: int
    badges: list[tuple[str, str, list[str]]]  # a status, its name, and the questions that have it


def answer_text(question: Question, code: int) -> str:
    if code < 0:
        return _("cannot assess") if code == CANNOT_ASSESS else "–"
    return question.answers.word(code)


def is_spaced(protocol: Protocol) -> bool:
    return len(protocol.criteria) <= MAX_SPACED and all(len(question.key) <= 2 for question in protocol.criteria)


def beside_codeword(protocol: Protocol, selection: Selection) -> Question | None:
    """The question that was asked for, unless its bit is easy to find; or else the diagnosis."""
    if selection.question and not (protocol.question(selection.question).criterion and is_spaced(protocol)):
        return protocol.question(selection.question)
    if protocol.diagnosis:
        return protocol.question(protocol.diagnosis)
    return next((question for question in protocol.questions if not question.criterion), None)


def tiles(sources: Sources, selection: Selection, images: list[Case]) -> list[Tile]:
    protocol, names = sources.study.protocol, sources.result.raters
    writer = _Writer(protocol, selection)
    extra = {
        source: sources[source]
        for source in (selection.a, selection.b)
        if source and source != FINAL and not source.startswith("rater:")
    }
    found = []
    for chunk in chunks_holding(sources.result, [image.number for image in images]):
        truth = sources.final_truth(chunk)
        others = {source: labels.answers(chunk) for source, labels in extra.items()}
        row_of = {number: row for row, number in enumerate(chunk.numbers.tolist())}
        for image in images:
            if (row := row_of.get(image.number)) is None:
                continue
            own = np.flatnonzero((chunk.image == row) & (chunk.occasion == 0))
            given = [(f"rater:{names[chunk.rater[at]]}", chunk.answers[at]) for at in own]
            chosen = [entry for entry in given[MAX_RATERS:] if entry[0] in (selection.a, selection.b)]
            shown = [*given[:MAX_RATERS], *chosen, *((source, codes[row]) for source, codes in others.items())]
            lines = [writer.line(source, codes, truth.answers[row]) for source, codes in shown]
            if given:
                lines.append(writer.consensus(truth.answers[row], truth.status[row]))
            badges = [
                (STATUSES[status], status_names()[STATUSES[status]], keys)
                for status in MARKED
                if (keys := [protocol.keys[at] for at in np.flatnonzero(truth.status[row] == status)])
            ]
            found.append(Tile(image, lines, max(len(given) - MAX_RATERS - len(chosen), 0), badges))
    return found


class _Writer:
    def __init__(self, protocol: Protocol, selection: Selection) -> None:
        self.protocol, self.chosen = protocol, (selection.a, selection.b)
        self.bits = [at for at, question in enumerate(protocol.questions) if question.criterion]
        self.can_be_wrong = np.array([question.answers.are_categories for question in protocol.questions])
        self.beside, self.spaced = beside_codeword(protocol, selection), is_spaced(protocol)

    def line(self, source: str, codes: Codes, truth: Codes) -> Line:
        marked = (codes != truth) & (codes >= 0) & (truth >= 0) & self.can_be_wrong
        return self._line(source_name(source), codes, marked, "chosen" if source in self.chosen else "")

    def consensus(self, truth: Codes, status: np.ndarray) -> Line:
        return self._line(_("Consensus"), truth, np.isin(status, MARKED), "consensus")

    def _line(self, name: str, codes: Codes, marked: np.ndarray, look: str) -> Line:
        bits = [
            format_html('<mark title="{}">{}</mark>', self.protocol.questions[at].title, symbol)
            if marked[at]
            else f"<span>{symbol}</span>"
            if self.spaced
            else symbol
            for at, symbol in zip(self.bits, codeword(self.protocol, codes), strict=True)
        ]
        answer, differs = "", False
        if self.beside:
            at = self.protocol.index(self.beside.key)
            tied = look == "consensus" and codes[at] == UNANSWERED and marked[at]
            answer, differs = _("tie") if tied else answer_text(self.beside, int(codes[at])), bool(marked[at])
        return Line(name, mark_safe("".join(bits)), answer, differs, look)
