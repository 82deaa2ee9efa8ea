"""What every kind of question must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from concordance.errors import InputError
from concordance.protocol.codes import CANNOT_ASSESS, CANNOT_ASSESS_TEXT, UNANSWERED
from concordance.protocol.spelling import NO_ANSWER, answer_key
from concordance.report.language import gettext as _
from concordance.text import quoted

if TYPE_CHECKING:
    from concordance.analysis.material import Material, Outcome
    from concordance.intervals import Floats
    from concordance.labels import Codes, Labels
    from concordance.protocol.question import Question
    from concordance.truth.inference import Method, Poll, Verdict

Answer = int | float | str | None  # as JSON has it; None is "cannot assess"
ColumnType = Literal["Text", "Integer", "Float"]

DEFINED: list[type["Kind"]] = []


@dataclass(frozen=True)
class Setting:
    """An optional key of a question's JSON, and a field of the protocol page. `clean` raises `InputError`."""

    name: str
    label: str
    clean: Callable[[Any], Any]


@dataclass(frozen=True)
class Entry:
    """The box in which an answer is typed. The browser holds back text that does not match `pattern`, and says `hint`.

    If it `is_numeric`, the browser also checks `least` and `most`, and sends a number.
    """

    pattern: str
    hint: str
    suffix: str = ""
    is_numeric: bool = False
    least: float | None = None
    most: float | None = None

    @property
    def keyboard(self) -> str:
        """A tablet's keypad for decimals may have no minus sign."""
        return "decimal" if self.is_numeric and self.least is not None and self.least >= 0 else "text"


@dataclass(frozen=True)
class Puzzle:
    """Why a table's cell is asked about, and the answers that it might be."""

    cause: str
    answers: tuple[str, ...] = ()


class Kind(ABC):
    """The answers to one question, reached as `question.answers`. Other code never asks which kind this is.

    An answer is a code in arrays, its `text` in the database and in tables, its `value` in JSON, and its `label` on
    a page. The statistics load SciPy, so the methods that compare and merge import them when called.
    """

    name: ClassVar[str]  # "kind" in JSON
    title: ClassVar[str]  # on the protocol page
    place: ClassVar[int]  # in lists of kinds
    settings: ClassVar[tuple[Setting, ...]] = ()
    fixed_levels: ClassVar[tuple[str, ...] | None] = ()  # None if the protocol lists them
    code_bits: ClassVar[int] = 16

    # Codes index `question.levels`, so there are votes, kappas and probabilities, and an answer is right or wrong.
    are_categories: ClassVar[bool] = False
    are_yes_or_no: ClassVar[bool] = False
    are_ordered: ClassVar[bool] = False  # a higher code is more of something
    are_drawn: ClassVar[bool] = False  # whoever says yes also marks where, on the picture
    may_grow: ClassVar[bool] = False  # a reference can add an answer that no rater gave

    merged_by: ClassVar[str] = ""  # names the consensus of differing answers, if the study's method does not find it

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            DEFINED.append(cls)

    def __init__(self, question: "Question") -> None:
        self.question = question

    @property
    def are_grades(self) -> bool:
        """Whether near misses count, and so earn weighted coefficients."""
        return self.are_categories and self.are_ordered and not self.are_yes_or_no

    # Define

    @classmethod
    def clean_settings(cls, key: str, given: Mapping[str, Any]) -> dict[str, Any]:
        """The settings of the question `key` as they are stored. Blank ones are left out."""
        if unknown := given.keys() - {setting.name for setting in cls.settings}:
            raise InputError(
                _("Question %(key)s: a %(name)s question has no setting %(unknown)s.")
                % {"key": key, "name": cls.name, "unknown": min(unknown)}
            )
        cleaned = {}
        for setting in cls.settings:
            if given.get(setting.name) not in (None, ""):
                try:
                    cleaned[setting.name] = setting.clean(given[setting.name])
                except InputError as error:
                    raise InputError(
                        _("Question %(key)s, %(name)s: %(error)s") % {"key": key, "name": setting.name, "error": error}
                    ) from None
        return cleaned

    @abstractmethod
    def check(self) -> None:
        """Raises `InputError` if the question's levels or settings make no sense."""

    @abstractmethod
    def mean_the_same_as(self, other: "Kind") -> bool:
        """Whether a code means the same for both questions."""

    def renamed_from(self, old: "Kind", text: str) -> str | None:
        """What an answer stored under an `old` definition of the question now is. None if it is gone."""
        return text if self.mean_the_same_as(old) and self.code_of(text) is not None else None

    # Parse

    def parse(self, value: object) -> int:
        """Read one answer, from JSON or a table.

        Args:
            value: A number is an answer as the protocol spells it, never the position of one.

        Returns:
            Its code. None and `?` are CANNOT_ASSESS, and blank text is UNANSWERED.

        Raises:
            InputError: It is no answer to this question.
        """
        if value is None:
            return CANNOT_ASSESS
        text = str(value).strip()
        code = self._recognise(text)
        if code is None:
            code = NO_ANSWER.get(answer_key(text))
        if code is None:
            advice = _('Give %s, or ? for "cannot assess".') % self.wanted
            raise InputError(
                _("%(text)s is not an answer to %(key)s. %(advice)s")
                % {"text": quoted(text), "key": self.question.key, "advice": advice}
            )
        return code

    def parse_decision(self, value: object) -> int:
        """The same, for an adjudicator, who must give an answer and not "cannot assess"."""
        text = str(value).strip()
        if (code := self._recognise(text)) is None:
            raise InputError(
                _("%(text)s is not an answer to %(key)s. Give %(wanted)s.")
                % {"text": quoted(text), "key": self.question.key, "wanted": self.wanted}
            )
        return code

    def accepts(self, text: str) -> bool:
        """Whether `parse` would."""
        try:
            self.parse(text)
        except InputError:
            return False
        return True

    @abstractmethod
    def _recognise(self, text: str) -> int | None:
        """The code of an answer in any of its spellings. It may raise an `InputError` that says more than None."""

    @property
    @abstractmethod
    def wanted(self) -> str:
        """What to give, for the message that refuses an answer."""

    def read_together(self, texts: Collection[str]) -> Mapping[str, str | Puzzle]:
        """Of a column's distinct cells, those that the others explain or put in doubt. The rest are parsed alone."""
        return {}

    @classmethod
    def is_implied_by(cls, uses: Mapping[str, int]) -> bool:
        """Whether raters' answers, each with its count, are plainly of this kind, in a table that has no protocol."""
        return False

    # Store and export

    def text(self, code: int) -> str:
        """An answer as it is stored and as tables show it: `?` for "cannot assess", and blank for unanswered."""
        if code < 0:
            return CANNOT_ASSESS_TEXT if code == CANNOT_ASSESS else ""
        return self._text(int(code))

    @abstractmethod
    def _text(self, code: int) -> str: ...

    @abstractmethod
    def code_of(self, text: str) -> int | None:
        """The inverse of `text`, for an answer. None if it is none, as may happen after an edit of the protocol."""

    def stored_code(self, text: str | None) -> int:
        """The code of what a reading or a decision holds. The questions cannot change once those exist."""
        code = CANNOT_ASSESS if text is None else self.code_of(text)
        if code is None:
            raise ValueError(f"The stored {text!r} is no answer to {self.question.key}.")
        return code

    def value(self, code: int) -> Answer:
        """An answer as JSON has it. None for any that is not one."""
        return None if code < 0 else self._value(int(code))

    def _value(self, code: int) -> Answer:
        return self._text(code)

    def cell(self, code: int) -> Answer:
        """An answer in a workbook, where a number is not text."""
        return self.text(code) if code < 0 else self.value(code)

    @property
    def column_type(self) -> ColumnType:
        """Of a released column that holds only answers."""
        return "Text"

    @property
    @abstractmethod
    def column_meaning(self) -> str:
        """What such a column holds, in English."""

    # Ask

    def label(self, code: int) -> str:
        """An answer in the reader's words."""
        if code < 0:
            return "" if code == UNANSWERED else _("Cannot assess")
        return self._label(int(code))

    def _label(self, code: int) -> str:
        return self._text(code)

    def word(self, code: int) -> str:
        """The `label` of an answer, as it stands within a sentence or a table."""
        return self._label(int(code))

    def word_for(self, text: str) -> str:
        """The `word` for stored text. What is no longer an answer stays as it is."""
        code = self.code_of(text)
        return text if code is None else self.word(code)

    @property
    @abstractmethod
    def description(self) -> str:
        """What may be answered, in the reader's words."""

    @property
    def outline(self) -> str:
        """The same in a few English words, for a paper's methods."""
        return self.wanted

    @property
    def choices(self) -> tuple[int, ...]:
        """The codes to choose from, in the order that forms offer them."""
        return ()

    @property
    def entry(self) -> Entry | None:
        """For a kind that has no `choices`."""
        return None

    # Compare and merge

    def match(self, theirs: "Kind", codes: "Codes") -> tuple[tuple[str, ...], "Codes"]:
        """This question's levels with any that another table adds, and that table's answers in their codes."""
        if not self.mean_the_same_as(theirs):
            raise InputError(
                _(
                    "Question %(key)s takes %(wanted)s in one table, but %(other)s in the other. Read both by "
                    "one protocol."
                )
                % {"key": self.question.key, "wanted": self.wanted, "other": theirs.wanted}
            )
        return (), codes

    @abstractmethod
    def merge(self, poll: "Poll") -> Callable[["Method"], "Verdict"]:
        """The consensus on each image, by whichever method is then named."""

    def spread(self, labels: "Labels", column: int) -> "Floats":
        """By image, how far apart its answers are, from 0 to 1. It orders disputes that have no probability."""
        return np.zeros(len(labels.images))

    @abstractmethod
    def analyze(self, material: "Material", column: int) -> "Outcome":
        """The question's figures, and its consensus by every method."""

    @classmethod
    @abstractmethod
    def result_type(cls) -> type:
        """The dataclass of those figures, as which stored ones are read back."""
