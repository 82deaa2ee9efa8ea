"""The roles in a table of details."""

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables import headers
from concordance.tables.details import STANDARD
from concordance.tables.mapping import Column
from concordance.tables.roles.casting import Casting
from concordance.text import folded, listed

_IMAGE = tuple(key for key in headers.IMAGE + headers.IMAGE_STAND_INS if key not in headers.LESION)


def cast_metadata(casting: Casting) -> int:
    """Gives the image column. Every other is a field, unless it may say who the patient is."""
    grid = casting.grid
    if grid.sheet_column is not None:
        casting.ignore([grid.sheet_column])
    image = casting.cast_image(_IMAGE)
    if image is None and casting.find(headers.LESION) is not None:
        raise InputError(_("No column names the images. %s") % grid.header_sentence)
    image = casting.require_image(_IMAGE)
    name_standard_fields(casting)
    for name, keys in STANDARD.items():
        is_taken = any(casting.roles[column].field == name for column in casting.having("field"))
        if not is_taken and (column := casting.find(keys)) is not None:
            casting.give(column, Column("field", field=name))
    identifying = [at for at in casting.free if headers.may_identify(casting.titles[at])]
    casting.ignore(identifying)
    if identifying:
        grid.notes.append(
            _("Not kept, as they may identify a patient: %s.") % listed(grid.names[at] for at in identifying)
        )
    casting.ask_about_untitled()
    for column in casting.free:
        key = casting.keys[column]
        if key and not key.startswith("unnamed:") and not grid.is_empty(column):
            name = grid.names[column]
            casting.give(column, Column("field", field=f"{name} as written" if folded(name) in STANDARD else ""))
    if not casting.having("field"):
        raise InputError(_("No column holds details of the images. %s") % grid.header_sentence)
    casting.finish("details")
    return image


def name_standard_fields(casting: Casting) -> None:
    """A column that was chosen as a field, such as `gender`, is the standard one that it is named after."""
    for name, keys in STANDARD.items():
        fields = casting.having("field")
        unnamed = [at for at in fields if not casting.roles[at].field and casting.keys[at] in keys]
        if unnamed and not any(casting.roles[at].field == name for at in fields):
            casting.roles[min(unnamed, key=lambda at: keys.index(casting.keys[at]))] = Column("field", field=name)
