"""What pages call methods, answers and label sets."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from annotations.studies.models.study import Method
from concordance.protocol import BINARY_LEVELS


def method_name(method: str) -> str:
    return str(Method(method).label)


def answer_name(levels: Sequence[str], level: str, criterion: bool) -> str:
    if tuple(levels) != BINARY_LEVELS:
        return level
    return ((_("absent"), _("present")) if criterion else (_("no"), _("yes")))[int(level)]


def status_names() -> dict[str, str]:
    return {
        "unanimous": _("Unanimous"),
        "inferred": _("Most votes"),
        "split": _("Split vote"),
        "overruled": _("Against the majority"),
        "single": _("One reading"),
        "tie": _("Tie"),
        "unread": _("Unread"),
        "adjudicated": _("Adjudicated"),
    }


def source_name(source: str) -> str:
    """For a source of `annotations.consensus.sources`."""
    kind, _colon, name = source.partition(":")
    if kind == "consensus":
        return _("Final consensus") if name == "final" else method_name(name)
    if kind == "repeat":
        return _("%s, read again") % name
    return _("Reference") if kind == "reference" else name
