"""What an import would do, what it did, and what undoing it would do, a line for each thing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotations.studies.imports.plans import MOST_EXAMPLES, DetailsPlan, Names, Plan, ReadingsPlan
from annotations.studies.imports.undoing import Undoing
from annotations.studies.models import Import
from concordance.tables.mapping import LEFT_OUT
from concordance.tables.preview import Proposal
from concordance.text import thousands


class Line(NamedTuple):
    """`names` are the first of those that it counts."""

    what: str
    number: int
    names: Sequence[str] = ()

    @property
    def unnamed(self) -> int:
        return self.number - len(self.names)


def _named(what: str, names: Names | Sequence[str]) -> Line:
    if isinstance(names, Names):
        return Line(what, names.count, names.examples)
    return Line(what, len(names), names[:MOST_EXAMPLES])


def _not_zero(*lines: Line) -> list[Line]:
    return [line for line in lines if line.number]


def what_is_stored(plan: Plan) -> list[Line]:
    readings = plan.readings or ReadingsPlan()
    results, details = plan.references or DetailsPlan(), plan.details or DetailsPlan()
    return _not_zero(
        Line(_("Readings to add"), readings.added),
        Line(_("Readings that gain answers, and lose none"), readings.completed),
        Line(_("Readings to correct"), readings.corrected - readings.completed),
        _named(_("New raters"), plan.new_raters),
        _named(_("New images"), plan.new_images),
        Line(_("Images that get a reference result"), results.new),
        Line(_("Images whose reference result changes"), results.changed),
        Line(_("Images that get details"), details.new),
        Line(_("Images whose details change"), details.changed),
        _named(_("Private fields, which raters never see"), details.private_fields),
        _named(_("Sets of predictions to add"), plan.predictions),
    )


def what_is_left_out(proposal: Proposal[Any]) -> list[Line]:
    """A choice may be remembered from another file, so it is said beside the counts."""
    return _not_zero(
        _named(_("Sheets left out"), [name for name, is_read in proposal.sheets.items() if not is_read]),
        _named(_("Raters left out"), [written for written, name in proposal.raters.items() if name == LEFT_OUT]),
        _named(_("Images left out"), [written for written, name in proposal.images.items() if name == LEFT_OUT]),
    )


def what_is_left(plan: Plan) -> list[Line]:
    results, details = plan.references or DetailsPlan(), plan.details or DetailsPlan()
    waiting = max(results.waiting, details.waiting, key=lambda names: names.count)
    return _not_zero(
        Line(_("Readings already there"), plan.readings.unchanged if plan.readings else 0),
        Line(_("Images that already have this reference result"), results.unchanged - results.blank.count),
        _named(_("Images for which the table gives no result"), results.blank),
        Line(_("Images whose details stay as they are"), details.unchanged),
        _named(_("Names that match no image yet, and apply when it arrives"), waiting),
        _named(_("Images that have no picture yet"), plan.without_picture if plan.readings else ()),
        _named(_("Names that match no image, and are passed over"), plan.not_in_study),
        _named(_("Pictures that the table does not name"), plan.not_in_table),
        Line(_("Rows passed over, because consent was withdrawn"), plan.withdrawn),
    )


def of_import(record: Import) -> str:
    titles = {
        "added": _("Readings added"),
        "corrected": _("Readings corrected or completed"),
        "unchanged": _("Already there"),
        "marks": _("Marks"),
        "new_raters": _("New raters"),
        "new_images": _("New images"),
        "references": _("Reference results"),
        "matched": _("Rows matched to an image"),
        "waiting": _("Rows that name no image yet, and apply when it arrives"),
        "images": _("Images with a prediction"),
        "withdrawn": _("Rows passed over, because consent was withdrawn"),
    }
    counts = {name: len(value) if isinstance(value, list) else value for name, value in record.counts.items()}
    return " ".join(f"{title}: {thousands(counts[name])}." for name, title in titles.items() if counts.get(name))


def what_goes(undo: Undoing) -> list[Line]:
    return _not_zero(
        Line(_("Readings to remove"), undo.readings_removed),
        Line(_("Readings that return to their earlier answers"), undo.readings_restored),
        _named(_("Raters to remove"), undo.raters_removed),
        Line(_("Images to remove, none of which has a picture"), undo.images_removed),
        Line(_("Images whose reference result returns to what it was"), undo.references_restored),
        Line(_("Images whose details return to what they were"), undo.details_restored),
        _named(_("Sets of predictions to remove"), undo.predictions_removed),
    )


def what_stays(undo: Undoing) -> list[Line]:
    return _not_zero(
        Line(_("Readings that their rater has since answered here"), undo.readings_kept),
        _named(_("Raters who have a login, an invitation or other readings, or are in a release"), undo.raters_kept),
        Line(_("Images that have a picture by now, or that something else needs"), undo.images_kept),
        Line(_("Images whose reference result has been set again since"), undo.references_kept),
        Line(_("Images whose details have been set again since"), undo.details_kept),
    )
