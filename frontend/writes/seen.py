"""A form names what its author saw. If that has changed, nothing is stored and they are shown the change."""

from collections.abc import Mapping
from typing import Any

from django.db import connection
from django.utils.crypto import salted_hmac
from django.utils.html import format_html
from django.utils.translation import gettext as _

from annotations.errors import Conflict

FIELD = "_seen"
NOTHING = "-"  # seen of a page that had no facts; a script names nothing at all

# By a key that changes whenever the fact does, a sentence that states it: {"decision 12": "Ann decided “Present”."}
Facts = Mapping[str, str]


class Stale(Conflict):
    """Its message states each change."""


class Seen:
    """Put `{{ seen }}` in the form, and call `check` before writing, under the write's own lock.

    `data` is the POST if this form was sent, as for a Django form. `facts` come from the same rows as the page.
    """

    def __init__(self, data: Mapping[str, Any] | None, facts: Facts) -> None:
        self._posted = str((data or {}).get(FIELD, "")).split()
        # A form that comes back for a typing error still rests on what its author first saw.
        self._marks = self._posted or _marks(facts)
        self.is_stale = False

    def __str__(self) -> str:
        return format_html('<input type="hidden" name="{}" value="{}">', FIELD, " ".join(self._marks))

    def included(self, key: str) -> bool:
        return _mark(key) in self._posted

    def check(self, facts: Facts, advice: str = "") -> None:
        """Raises `Stale` unless these are the facts that were seen. The form then names them, and can be resent."""
        if not connection.in_atomic_block:
            raise RuntimeError("Check what was seen in the transaction that writes, holding its lock.")
        marks = _marks(facts)
        if not self._posted or set(marks) == set(self._posted):
            return
        self._marks, self.is_stale = marks, True
        changes = [sentence for key, sentence in facts.items() if not self.included(key)]
        opening = _("This changed after you opened the page, so nothing was saved.")
        raise Stale(" ".join(map(str, filter(None, [opening, *changes, advice]))))


def _marks(facts: Facts) -> list[str]:
    return [NOTHING, *map(_mark, facts)]


def _mark(key: str) -> str:
    """Keyed, so that a page gives away no fact that it does not show."""
    return salted_hmac(FIELD, key, algorithm="sha256").hexdigest()[:12]
