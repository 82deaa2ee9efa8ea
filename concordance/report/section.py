"""A part of a document: sentences first, then the tables that bear them out."""

from collections.abc import Sequence
from dataclasses import dataclass

from concordance.report import numbers
from concordance.report.language import gettext as _
from concordance.report.table import Table


@dataclass(frozen=True)
class Section:
    """Blank sentences are left out, and so is a section that holds nothing. `after` follows the tables."""

    title: str = ""
    sentences: Sequence[str | None] = ()
    tables: Sequence[Table] = ()
    after: str = ""


def left_out(what: str, number: int) -> str:
    """Returns where to find the `number` of rows that had no room, which are `what`. Blank if there are none."""
    return (
        _("%(what)s not shown: %(n)s. See --json.") % {"what": what, "n": numbers.count(number)} if number > 0 else ""
    )
