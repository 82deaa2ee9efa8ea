"""A grade on a scale, whose levels are listed lowest first."""

from concordance.protocol.kinds.categories import Categories
from concordance.report.language import clinical_term, gettext_noop


class Ordinal(Categories):
    name, title, place = "ordinal", gettext_noop("A grade on an ordered scale"), 3
    are_ordered = True

    @property
    def description(self) -> str:
        return " < ".join(map(clinical_term, self.question.levels))
