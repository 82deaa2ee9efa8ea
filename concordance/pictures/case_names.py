"""Which case a picture belongs to, and of what kind it is, by its name."""

import re
from typing import NamedTuple

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables.headers import words_of
from concordance.tables.names import image_key, unaccented

_GAPS = {"{case}": "(?P<case>.+)", "{kind}": "(?P<kind>.+)", "*": ".*"}
MOST_GAPS = 3  # each multiplies the time that a long name can take
# By how a word starts. "Clinical: overview" is an overview, so that comes before the close-up.
_KINDS = {
    "dermoscopic": ("derm", "dsc", "polari"),
    "overview": ("overview", "wide", "body", "general", "context", "panoram"),
    "close-up": ("clin", "close", "macro", "detail", "detalle"),
}


class Named(NamedTuple):
    case: str
    kind: str  # as it is written; blank if nothing says


class NamePattern:
    """Such as `{case}_{kind}`, where `*` stands for anything. Capitals do not count."""

    def __init__(self, pattern: str) -> None:
        parts = re.split(r"(\{case\}|\{kind\}|\*)", image_key(pattern))
        gaps, between = parts[1::2], parts[2:-1:2]
        if gaps.count("{case}") != 1 or gaps.count("{kind}") > 1 or len(gaps) > MOST_GAPS or not all(between):
            raise InputError(
                _("A pattern has {case} once, and may have {kind} or *, with text between them, as in {case}_{kind}.")
            )
        self._expression = re.compile("".join(_GAPS.get(part) or re.escape(part) for part in parts), re.IGNORECASE)

    def read(self, name: str) -> Named | None:
        found = self._expression.fullmatch(name)
        return found and Named(found["case"].strip(), found.groupdict().get("kind", ""))


def kind_named(text: str) -> str | None:
    words = words_of(unaccented(text))
    return next((kind for kind, starts in _KINDS.items() if any(word.startswith(starts) for word in words)), None)
