"""What methods, answers and label sets are called."""

from collections.abc import Sequence

from concordance.protocol.codes import BINARY_LEVELS
from concordance.report.language import clinical_term
from concordance.report.language import gettext as _


def method_name(method: str) -> str:
    """Returns the name of a `method` of inferring the ground truth."""
    names = {"auto": _("Auto"), "majority": _("Majority"), "dawid-skene": _("Dawid-Skene")}
    return {**names, "image-aided": _("Image-aided")}[method]


def answer_name(levels: Sequence[str], level: str, criterion: bool) -> str:
    """Returns the word for one `level` of a question's `levels`. A `criterion` is absent or present."""
    if tuple(levels) != BINARY_LEVELS:
        return clinical_term(level)
    return ((_("absent"), _("present")) if criterion else (_("no"), _("yes")))[int(level)]


def band_names() -> dict[str, str]:
    """Returns the word for each of Landis and Koch's bands above zero, lowest first."""
    return {
        "slight": _("slight"),
        "fair": _("fair"),
        "moderate": _("moderate"),
        "substantial": _("substantial"),
        "almost perfect": _("almost perfect"),
    }


def status_names(merged_by: str = "") -> dict[str, str]:
    """Returns the name of each status of a consensus answer. `merged_by` is that of the question's kind."""
    return {
        "unanimous": _("Unanimous"),
        "inferred": _(merged_by) if merged_by else _("Most votes"),
        "split": _("Split vote"),
        "overruled": _("Against the majority"),
        "single": _("One reading"),
        "tie": _("Tie"),
        "unread": _("Unread"),
        "adjudicated": _("Adjudicated"),
    }


def source_name(source: str) -> str:
    """Returns the name of a `source` of labels, such as `rater:D1`, `consensus:auto` or `reference`."""
    kind, _colon, name = source.partition(":")
    if kind == "consensus":
        return _("Final consensus") if name == "final" else method_name(name)
    if kind == "repeat":
        return _("%s, read again") % name
    return _("Reference") if kind == "reference" else name


def pair_name(a: str, b: str) -> str:
    """Returns the name of the pair of raters `a` and `b`."""
    return f"{a}–{b}"


def shortened(name: str, most: int) -> str:
    """Returns `name` in at `most` so many characters, ending in an ellipsis if it was cut."""
    return name if len(name) <= most else f"{name[: most - 1]}…"
