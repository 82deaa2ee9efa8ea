"""Yes or no; for a criterion, present or absent."""

from concordance.errors import InputError
from concordance.protocol.codes import BINARY_LEVELS
from concordance.protocol.kinds.categories import Categories
from concordance.protocol.spelling import BINARY_WORDS, answer_key
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop
from concordance.report.names import answer_name


class Binary(Categories):
    name, title, place = "binary", gettext_noop("Yes or no"), 1
    fixed_levels = BINARY_LEVELS
    are_yes_or_no = are_ordered = True

    def check(self) -> None:
        if self.question.levels != BINARY_LEVELS:
            raise InputError(_("Question %s: the answers to a binary question are 0 and 1.") % self.question.key)

    def _recognise(self, text: str) -> int | None:
        return BINARY_WORDS.get(text if text in BINARY_WORDS else answer_key(text))

    @property
    def wanted(self) -> str:
        return _("1 or 0 (or yes or no)")

    def _value(self, code: int) -> int:
        return code

    @property
    def column_meaning(self) -> str:
        return "1 present, 0 absent" if self.question.criterion else "1 yes, 0 no"

    def _label(self, code: int) -> str:
        if self.question.criterion:
            return _("Present") if code else _("Absent")
        return _("Yes") if code else _("No")

    def word(self, code: int) -> str:
        return answer_name(BINARY_LEVELS, BINARY_LEVELS[code], self.question.criterion)

    @property
    def description(self) -> str:
        return _("Present or absent") if self.question.criterion else _("Yes or no")

    @property
    def choices(self) -> tuple[int, ...]:
        return 1, 0
