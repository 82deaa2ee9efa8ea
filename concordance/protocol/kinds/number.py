"""A measurement or a count, such as a diameter in mm.

Its code is the bits of a double, arranged to rise with the number and never be negative. Nothing is rounded.
"""

import re
import struct
import unicodedata
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from concordance.errors import InputError
from concordance.protocol.kinds.kind import ColumnType, Entry, Kind, Puzzle, Setting
from concordance.protocol.spelling import ONE_MARK_THEN_THREE_DIGITS, if_thousands, number
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop, localised
from concordance.text import quoted

if TYPE_CHECKING:
    from concordance.analysis.material import Material, Outcome
    from concordance.labels import Codes, Labels
    from concordance.truth.inference import Method, Poll, Verdict

LARGEST = 1e15  # every whole number up to here is exact
SMALLEST = 1e-100  # but for zero
MAX_UNIT_LENGTH = 20
FEWEST_MEASURED, MOST_CODES = 5, 30  # distinct values
MOST_WORDS = 0.2  # as a share of the answers
FAR = 3  # a code for "missing" is this many times any other number

_ZERO = 2**62
_SCALE = 2.0**-100  # exact, and brings the bits of every allowed size under _ZERO
_MISSING_CODE = r"-1|-9|-?(9{2,4}|9{1,3}[78]|8{2,4}|7{2,4})"


def encode(value: float) -> int:
    (size,) = struct.unpack("q", struct.pack("d", abs(value) * _SCALE))
    return int(_ZERO + size if value >= 0 else _ZERO - size)


def decode(codes: "Codes") -> NDArray[np.float64]:
    """The numbers of an array of codes, which must all be answers."""
    signed = np.asarray(codes, dtype=np.int64) - _ZERO
    return np.copysign(np.abs(signed).view(np.float64) / _SCALE, signed)


def _plain(value: float) -> int | float:
    return int(value) if value == int(value) else value


def _read(text: str) -> float | None:
    """None if it is no number. One that cannot be kept as it is written is refused."""
    is_raised = any(unicodedata.category(letter) == "No" for letter in text)  # 4² is not 42
    written = None if is_raised else number(text)
    if written is None:
        return None
    value = float(written)
    if written and not SMALLEST <= abs(value) <= LARGEST:
        said = _("%s is too large. Use another unit.") if abs(value) > 1 else _("%s is too small. Use another unit.")
        raise InputError(said % quoted(text))
    if written not in (Decimal(repr(value)), Decimal(f"{value:.17g}")):  # programs print either
        raise InputError(_("%s has more digits than can be kept. Give at most 15.") % quoted(text))
    return value


def _both_readings(text: str) -> tuple[str, str]:
    text = unicodedata.normalize("NFKC", text)
    return text.replace(",", "."), text.replace(",", "")


def ambiguity(text: str) -> str:
    return _("%(text)s could be %(both_readings)s.") % {
        "text": quoted(text),
        "both_readings": _(" or ").join(_both_readings(text)),
    }


def _clean_limit(given: Any) -> int | float:
    text = str(given).strip()
    if if_thousands(text) is not None:
        raise InputError(_("%s Write it without the comma.") % ambiguity(text))
    if (value := _read(text)) is None:
        raise InputError(_("%s is not a number.") % quoted(text))
    return _plain(value)


def _clean_unit(given: Any) -> str:
    unit = given.strip() if isinstance(given, str) else ""
    if not 0 < len(unit) <= MAX_UNIT_LENGTH or not unit.isprintable() or unit[0] in "0123456789.,":
        raise InputError(_("A unit is text of at most %s characters that is no number, such as mm.") % MAX_UNIT_LENGTH)
    return unit


class Number(Kind):
    name, title, place = "number", gettext_noop("A number"), 4
    settings = (
        Setting("unit", gettext_noop("Unit (optional)"), _clean_unit),
        Setting("min", gettext_noop("Lowest allowed (optional)"), _clean_limit),
        Setting("max", gettext_noop("Highest allowed (optional)"), _clean_limit),
    )
    code_bits = 64
    are_ordered = True
    merged_by = gettext_noop("Median")

    @property
    def unit(self) -> str:
        return str(self.question.settings.get("unit", ""))

    @property
    def least(self) -> float:
        return float(self.question.settings.get("min", -LARGEST))

    @property
    def most(self) -> float:
        return float(self.question.settings.get("max", LARGEST))

    def check(self) -> None:
        if self.question.levels:
            raise InputError(_("Question %s: a number has no list of answers.") % self.question.key)
        if self.least >= self.most:
            raise InputError(_("Question %s: the lowest number allowed must be under the highest.") % self.question.key)

    def mean_the_same_as(self, other: Kind) -> bool:
        return isinstance(other, Number) and (self.unit == other.unit or not (self.unit and other.unit))

    def _recognise(self, text: str) -> int | None:
        text = self._without_unit(text)
        if self._is_ambiguous(text):
            raise InputError(
                _("%(key)s: %(ambiguity)s Write it without the comma.")
                % {"key": self.question.key, "ambiguity": ambiguity(text)}
            )
        value = _read(text)
        return encode(value) if value is not None and self.least <= value <= self.most else None

    def _without_unit(self, text: str) -> str:
        return text.removesuffix(self.unit).strip()

    def _is_ambiguous(self, text: str) -> bool:
        """In 1,250 the comma may set off thousands, unless the limits rule that out."""
        whole = if_thousands(text)
        return whole is not None and self.least <= whole <= self.most

    @property
    def wanted(self) -> str:
        return self._in_words()

    def read_together(self, texts: Collection[str]) -> Mapping[str, str | Puzzle]:
        bare = {text: self._without_unit(text) for text in texts}
        unclear = {text: own for text, own in bare.items() if self._is_ambiguous(own)}
        clear = {}
        for text in bare.keys() - unclear.keys():
            with suppress(InputError):  # it is asked about when it is parsed
                if (code := self._recognise(text)) is not None:
                    clear[text] = float(self._value(code))
        has_commas, has_points = (any(sign in bare[text] for text in clear) for sign in ",.")
        found: dict[str, str | Puzzle] = {}
        for text, own in unclear.items():
            readings = _both_readings(own)
            allowed = tuple(filter(self.accepts, readings))
            found[text] = readings[0] if has_commas and not has_points else Puzzle(ambiguity(text), allowed)
        for text in self._missing_codes(clear):
            cause = _("%(text)s is far from the other answers to %(key)s, and may mean no answer.") % {
                "text": quoted(text),
                "key": self.question.key,
            }
            found[text] = Puzzle(cause, (text,))
        return found

    def _missing_codes(self, values: Mapping[str, float]) -> list[str]:
        """Statistics packages mark a missing value with -1 or nines. A limit on that side says that it is meant."""
        codes = {text: value for text, value in values.items() if re.fullmatch(_MISSING_CODE, str(_plain(value)))}
        others = [value for text, value in values.items() if text not in codes]
        if not others:
            return []
        reach, has_negatives = FAR * max(map(abs, others)), min(others) < 0
        return [
            text
            for text, value in codes.items()
            if ("min" if value < 0 else "max") not in self.question.settings
            and (abs(value) > reach or (value < 0 and not has_negatives))
        ]

    @classmethod
    def is_implied_by(cls, uses: Mapping[str, int]) -> bool:
        """Whole numbers may be classes. So may a few decimals that recur, such as half grades or the codes of ICD-9."""
        values = {value for text in uses if (value := number(text)) is not None}
        words = sum(count for text, count in uses.items() if number(text) is None)  # a few are asked about
        if len(values) < FEWEST_MEASURED or words > MOST_WORDS * sum(uses.values()):
            return False
        are_many = len(values) > min(MOST_CODES, sum(uses.values()) / 2)
        return are_many and any(value != value.to_integral_value() for value in values)

    def _text(self, code: int) -> str:
        return repr(self._value(code))

    def code_of(self, text: str) -> int | None:
        try:
            value = float(text)
        except ValueError:
            return None
        return encode(value) if self.least <= value <= self.most and repr(_plain(value)) == text else None

    def _value(self, code: int) -> int | float:
        (size,) = struct.unpack("d", struct.pack("q", abs(code - _ZERO)))
        return _plain(size / _SCALE if code >= _ZERO else -size / _SCALE)

    @property
    def column_type(self) -> ColumnType:
        return "Float"

    @property
    def column_meaning(self) -> str:
        return self.wanted

    def _label(self, code: int) -> str:
        number = localised(self._text(code))
        return f"{number}\u00a0{self.unit}" if self.unit else number

    @property
    def description(self) -> str:
        words = self._in_words()
        return words[0].upper() + words[1:]

    def _in_words(self) -> str:
        words = {
            (False, False): _("a number"),
            (True, False): _("a number of %(min)s or more"),
            (False, True): _("a number up to %(max)s"),
            (True, True): _("a number from %(min)s to %(max)s"),
        }["min" in self.question.settings, "max" in self.question.settings]
        in_unit = _(", in %s") % self.unit if self.unit else ""
        return words % {name: localised(str(value)) for name, value in self.question.settings.items()} + in_unit

    @property
    def entry(self) -> Entry:
        could_be_thousands = self.most >= 1000 or self.least <= -1000
        # Spanish sets off thousands with a point, so there 1.250 is as unclear as 1,250.
        unclear = ONE_MARK_THEN_THREE_DIGITS % ("[,.]" if localised(".") == "," else ",")
        unambiguous = f"(?!{unclear}$)" if could_be_thousands else ""
        hint = _("%s. Write decimals with a point or a comma, and leave out the unit.") % self.description
        if could_be_thousands:
            hint += " " + _("Write thousands without a mark, and add a 0 if there are exactly three decimals.")
        return Entry(
            pattern=unambiguous + r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e-[0-9]{1,2})?",
            hint=hint,
            suffix=self.unit,
            is_numeric=True,
            least=self.least,
            most=self.most,
        )

    def merge(self, poll: "Poll") -> Callable[["Method"], "Verdict"]:
        from concordance.analysis.numbers import Measurements

        verdict = Measurements.of(poll.labels, poll.column, poll.first).medians()
        return lambda _method: verdict

    def spread(self, labels: "Labels", column: int) -> NDArray[np.float64]:
        from concordance.analysis.numbers import Measurements

        ranges = Measurements.of(labels, column, labels.occasion == 0).ranges()
        return ranges / (ranges.max(initial=0) or 1)

    def analyze(self, material: "Material", column: int) -> "Outcome":
        from concordance.analysis.numbers import analyze_number

        return analyze_number(material, column, self.unit)

    @classmethod
    def result_type(cls) -> type:
        from concordance.report.number_results import NumberAnalysis

        return NumberAnalysis
