"""One of several answers that have no order, such as diagnoses."""

from concordance.protocol.kinds.categories import Categories
from concordance.report.language import gettext_noop


class Nominal(Categories):
    name, title, place = "nominal", gettext_noop("One of several answers"), 2
    may_grow = True
