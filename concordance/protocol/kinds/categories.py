"""What the kinds share whose answer is one of a short list. Its code is its place in `question.levels`."""

from collections.abc import Callable, Mapping
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, ClassVar

from concordance.errors import InputError
from concordance.protocol.codes import CANNOT_ASSESS_TEXT
from concordance.protocol.kinds.kind import ColumnType, Kind
from concordance.protocol.spelling import BINARY_WORDS, answer_key
from concordance.report.language import clinical_term
from concordance.report.language import gettext as _
from concordance.text import listed

if TYPE_CHECKING:
    from concordance.analysis.material import Material, Outcome
    from concordance.labels import Codes
    from concordance.truth.inference import Method, Poll, Verdict

MAX_LEVELS = 200


class Categories(Kind):
    fixed_levels: ClassVar[tuple[str, ...] | None] = None
    are_categories = True

    def check(self) -> None:
        key, levels = self.question.key, self.question.levels
        if not 1 <= len(levels) <= MAX_LEVELS:
            raise InputError(
                _("Question %(key)s has %(count)s answers; it needs 1 to %(max_levels)s.")
                % {"key": key, "count": len(levels), "max_levels": MAX_LEVELS}
            )
        if len(set(levels)) < len(levels):
            raise InputError(_("Question %s lists an answer twice.") % key)
        if any(level.strip() in ("", CANNOT_ASSESS_TEXT) for level in levels):
            raise InputError(_('Question %s: an answer cannot be blank or "?", which means "cannot assess".') % key)

    def mean_the_same_as(self, other: Kind) -> bool:
        return self.question.levels == other.question.levels

    def renamed_from(self, old: Kind, text: str) -> str | None:
        return _renamed_levels(old, self).get(text)

    def _recognise(self, text: str) -> int | None:
        return self._codes[text] if text in self._codes else self._spellings.get(answer_key(text))

    @cached_property
    def _codes(self) -> Mapping[str, int]:
        return {level: code for code, level in enumerate(self.question.levels)}

    @cached_property
    def _spellings(self) -> Mapping[str, int]:
        codes: dict[str, int] = {}
        keys = [answer_key(level) for level in self.question.levels]
        for code, key in enumerate(keys):
            if key in BINARY_WORDS and not any(map(str.isdigit, keys)):  # yes, no and maybe, as TRUE, FALSE and maybe
                same = (word for word, bit in BINARY_WORDS.items() if bit == BINARY_WORDS[key] and word.isalpha())
                codes |= dict.fromkeys(same, code)
        return codes | {key: code for code, key in enumerate(keys)}

    @property
    def wanted(self) -> str:
        return _("one of %s") % listed(self.question.levels)

    def _text(self, code: int) -> str:
        return self.question.levels[code]

    def _label(self, code: int) -> str:
        written = self._text(code)
        translated = clinical_term(written)
        return written if translated in self._codes else translated  # two answers must never read alike

    def code_of(self, text: str) -> int | None:
        return self._codes.get(text)

    @property
    def column_type(self) -> ColumnType:
        return "Integer" if all(level.isascii() and level.isdigit() for level in self.question.levels) else "Text"

    @property
    def column_meaning(self) -> str:
        return ", ".join(self.question.levels)

    @property
    def description(self) -> str:
        return ", ".join(map(clinical_term, self.question.levels))

    @property
    def outline(self) -> str:
        return f"{self.name}, {len(self.question.levels)} answers"

    @property
    def choices(self) -> tuple[int, ...]:
        return tuple(range(len(self.question.levels)))

    def match(self, theirs: Kind, codes: "Codes") -> tuple[tuple[str, ...], "Codes"]:
        from concordance.matching import by_level_name

        if not theirs.are_categories:
            return super().match(theirs, codes)
        return by_level_name(self.question, theirs.question, codes)

    def merge(self, poll: "Poll") -> Callable[["Method"], "Verdict"]:
        from concordance.truth.inference import Ballot

        return Ballot.of(poll).verdict

    def analyze(self, material: "Material", column: int) -> "Outcome":
        from concordance.analysis.categories import analyze_categories

        return analyze_categories(material, column)

    @classmethod
    def result_type(cls) -> type:
        from concordance.results import QuestionAnalysis

        return QuestionAnalysis


@lru_cache(maxsize=256)
def _renamed_levels(old: Kind, new: Kind) -> Mapping[str, str]:
    """An answer is the same if it is spelt the same but for capitals, or if its line was edited where it stood."""
    before, after = ([level.casefold() for level in side.question.levels] for side in (old, new))
    places = {place: after.index(level) for place, level in enumerate(before) if level in after}
    if not old.are_yes_or_no and not new.are_yes_or_no:
        for change, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
            edited = dict(zip(range(start, end), range(new_start, new_end), strict=False))
            moved = edited.keys() & places.keys() or set(edited.values()) & set(places.values())
            if change == "replace" and end - start == new_end - new_start and not moved:
                places |= edited
    return {old.text(place): new.text(new_place) for place, new_place in places.items()}
