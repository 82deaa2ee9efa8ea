"""A feature that raters also draw. Its answer says whether it is there; its marks are kept apart, as masks."""

from concordance.protocol.kinds.binary import Binary
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop


class Region(Binary):
    name, title, place = "region", gettext_noop("Region to draw, such as the lesion's border"), 5
    are_drawn = True

    @property
    def description(self) -> str:
        return _("Present or absent, and drawn where present")
