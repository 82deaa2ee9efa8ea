"""The distinct values of one question, and what each means: an answer, missing, or "cannot assess"."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from concordance.errors import InputError
from concordance.labels import CANNOT_ASSESS, UNANSWERED, Codes
from concordance.protocol import Question
from concordance.protocol.spelling import answer_key
from concordance.report.language import clinical_term
from concordance.report.language import gettext as _
from concordance.tables.doubts import Choice
from concordance.tables.grid import Cells
from concordance.tables.headers import header_key
from concordance.tables.inquiry import Inquiry
from concordance.tables.mapping import DECLINED, EVERY_QUESTION, MISSING
from concordance.tables.names import natural_key
from concordance.tables.preview import ShownQuestion, ShownValue
from concordance.text import listed, quoted

MOST_SHOWN = 300


def given_meanings(inquiry: Inquiry, key: str, texts: Sequence[str], title: str = "") -> dict[str, str]:
    """What the mapping says of these texts. One that it gives under the question wins over one for every question."""
    values = inquiry.given.values
    names = [name for name in values if name != key and header_key(name) in (header_key(key), header_key(title or key))]
    meanings = {}
    for name in (EVERY_QUESTION, *names, key):
        said = values.get(name, {})
        alike = {answer_key(text): meaning for text, meaning in said.items()}
        for text in texts if said else ():
            if text and (text in said or answer_key(text) in alike):
                meanings[text] = said[text] if text in said else alike[answer_key(text)]
    return meanings


class Values:
    """`meanings` starts as what the mapping gives. Whatever is in neither it nor `doubted` is read as it is spelled."""

    def __init__(self, key: str, cells: Cells, inquiry: Inquiry, title: str = "") -> None:
        self.key, self.cells, self.inquiry = key, cells, inquiry
        self.uses = Counter({text: count for text, count in cells.uses.items() if text})
        self.meanings = given_meanings(inquiry, key, list(self.uses), title)
        self.given = frozenset(self.meanings)
        self.doubted: dict[str, str] = {}
        self.suggested: dict[str, tuple[str, ...]] = {}  # for a text in doubt, where there is no list of answers

    @property
    def open(self) -> list[str]:
        return [text for text in self.uses if text not in self.meanings and text not in self.doubted]

    def read(self, question: Question, *, may_grow: bool) -> Codes:
        """Each cell's code, after asking about what is in doubt. With `may_grow`, a value may be one more answer."""
        codes = {text: self._code(question, text) for text in self.uses if text not in self.doubted}
        choices = answer_choices(question)
        for text, why in self.doubted.items():
            own = [Choice(answer, _("It is %s") % answer) for answer in self.suggested.get(text, ())]
            if may_grow and question.answers.are_categories and not question.answers.accepts(text):
                own.append(Choice(text, _("It is an answer of its own")))
            self.inquiry.ask(("values", self.key, text), f"{self.cells.place(text)}: {why}", [*choices, *own])
        meanings = {text: question.answers.text(code) for text, code in codes.items()}
        self._show(question, meanings)
        self._note(question, meanings)
        by_value = [codes.get(text, UNANSWERED) for text in self.cells.values]
        return np.array(by_value, dtype=f"int{question.answers.code_bits}")[self.cells.index]

    def _code(self, question: Question, text: str) -> int:
        meaning = self.meanings.get(text, text)
        if meaning in (MISSING, DECLINED):
            return UNANSWERED if meaning == MISSING else CANNOT_ASSESS
        try:
            return question.answers.parse(meaning)
        except InputError as error:
            raise InputError(
                _("The mapping reads %(text)s as %(meaning)s, but %(error)s")
                % {"text": quoted(text), "meaning": quoted(meaning), "error": error}
            ) from None

    def _show(self, question: Question, meanings: dict[str, str]) -> None:
        inquiry, proposal = self.inquiry, self.inquiry.proposal
        said, uses_by_text = inquiry.mapping.values, dict(self.uses)
        if not question.answers.are_categories:  # there may be thousands, and most mean what they say
            uses_by_text = {text: self.uses[text] for text in self.uses if text in self.given or text in self.doubted}
            meanings = {text: meaning for text, meaning in meanings.items() if text in uses_by_text}
        inquiry.decide(values={**said, self.key: {**said.get(self.key, {}), **meanings}})
        shown = {each.key: each for each in proposal.questions}
        values = {value.text: value for value in shown[self.key].values} if self.key in shown else {}
        for text, uses in uses_by_text.items():
            values[text] = ShownValue(text, uses + (values[text].uses if text in values else 0), meanings.get(text))
        ordered = sorted(values.values(), key=lambda value: (value.meaning is not None, natural_key(value.text)))
        shown[self.key] = ShownQuestion(self.key, question.title, answer_choices(question), tuple(ordered[:MOST_SHOWN]))
        proposal.questions = list(shown.values())

    def _note(self, question: Question, meanings: dict[str, str]) -> None:
        by_meaning: dict[str, list[str]] = {}
        for text in sorted(meanings, key=natural_key):
            is_plain = (
                question.answers.accepts(text) and question.answers.text(question.answers.parse(text)) == meanings[text]
            )
            if not is_plain or meanings[text] == MISSING:
                by_meaning.setdefault(meanings[text], []).append(quoted(text))
        words = {MISSING: _("unanswered"), DECLINED: _("cannot assess")}
        parts = [
            _("%(texts)s as %(meaning)s") % {"texts": listed(texts, 20), "meaning": words.get(meaning, meaning)}
            for meaning, texts in by_meaning.items()
        ]
        if parts:
            self.cells.grid.notes.append(
                _("In %(key)s, read %(parts)s.") % {"key": self.key, "parts": "; ".join(parts)}
            )


def answer_choices(question: Question) -> tuple[Choice, ...]:
    if question.answers.are_yes_or_no:
        return Choice("1", _("Yes: %s") % question.title), Choice("0", _("No")), *_no_answer_choices()
    return *(Choice(level, clinical_term(level)) for level in question.levels), *_no_answer_choices()


def _no_answer_choices() -> tuple[Choice, Choice]:
    return Choice(MISSING, _("Not answered")), Choice(DECLINED, _("Cannot assess"))
