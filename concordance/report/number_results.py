"""The result of a number question, with its sentences and tables. docs/api.md describes each field."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from concordance.agreement.bands import MIN_IMAGES
from concordance.intervals import Estimate
from concordance.report import cells, numbers
from concordance.report.language import gettext as _
from concordance.report.language import ngettext, pgettext
from concordance.report.links import Links
from concordance.report.stored_sentences import retold
from concordance.report.table import Cell, Row, Table
from concordance.report.titled import Titled
from concordance.to_json import fields_to_json


@dataclass(frozen=True)
class Differences:
    """An answer less what it is compared with, in the question's unit."""

    mean_difference: Estimate
    mean_absolute_difference: Estimate


@dataclass(frozen=True)
class NumberRater:
    answered: int
    cannot_assess: int
    against_others: Differences
    intra_rater_icc: Estimate
    against_reference: Differences | None


@dataclass(frozen=True)
class NumberAnalysis(Titled):
    """`mean_absolute_difference` is between two raters of one image, and `against_reference` is the consensus's.

    `consensus_quartiles` run from the lowest of the images' medians to the highest. `furthest_rater` clearly answers
    higher or lower than the rest.
    """

    label: str
    kind: str
    unit: str
    images: int
    answers: int
    cannot_assess: int
    icc: Estimate
    icc_form: str | None
    mean_absolute_difference: Estimate
    consensus_quartiles: tuple[float, ...] | None
    raters: Mapping[str, NumberRater]
    against_reference: Differences | None
    reference_note: str | None
    furthest_rater: str | None

    @property
    def has_reference(self) -> bool:
        return self.against_reference is not None

    def to_dict(self) -> dict[str, Any]:
        return fields_to_json(self, derived=("summary",))

    @property
    def summary(self) -> str:
        """The agreement, and what it comes to in the question's unit."""
        said = [f"{self.title}: {self._agreement()}"]
        if self.icc.value is not None and (gap := self.mean_absolute_difference.value):
            said.append(_("Two raters differ by %s on average.") % self._with_unit(gap))
        if self.furthest_rater:
            bias = self.raters[self.furthest_rater].against_others.mean_difference.value or 0
            words = {"name": self.furthest_rater, "amount": self._with_unit(abs(bias))}
            higher = _("%(name)s tends to answer %(amount)s higher than the others.")
            said.append(
                (higher if bias > 0 else _("%(name)s tends to answer %(amount)s lower than the others.")) % words
            )
        return " ".join(said)

    def _with_unit(self, value: float) -> str:
        return f"{numbers.amount(value)} {self.unit}".strip()

    def _agreement(self) -> str:
        icc = self.icc
        if icc.value is None:
            return _("no ICC. %s") % retold(icc.reason)
        words = {
            "icc": f"{self.icc_form} {_coefficient(icc.value)}",
            "images": ngettext("%s image", "%s images", icc.n) % numbers.count(icc.n),
            "interval": numbers.interval(icc.ci),
        }
        if icc.n < MIN_IMAGES:
            return _("%(icc)s, on only %(images)s: too few to say how well raters agree.") % words
        if icc.ci is None:
            return f"{_('%(icc)s on %(images)s.') % words} {retold(icc.reason)}"
        return _("%(icc)s on %(images)s, with a 95%% interval of %(interval)s.") % words

    @property
    def methods(self) -> str:
        """How the question was analysed, for a paper."""
        said = []
        if self.icc_form:
            model = _("two-way") if self.icc_form == "ICC(2,1)" else _("one-way")
            said.append(
                _(
                    "Agreement on %(label)s was the intraclass correlation %(form)s of Shrout and Fleiss (1979): "
                    "%(model)s random effects, absolute agreement, single rater, over the images that have at least "
                    "two answers, with a 95%% interval from the F distribution."
                )
                % {"label": self.title, "form": self.icc_form, "model": model}
            )
        if any(rater.intra_rater_icc.n for rater in self.raters.values()):
            said.append(_("A rater's first and second readings of %s were compared by an ICC.") % self.title)
        if self.against_reference:
            said.append(_("%s was compared with the reference by the mean and mean absolute difference.") % self.title)
        return " ".join(said)

    def tables(self, key: str, links: Links, raters: Collection[str] | None = None) -> list[Table]:
        """Returns the tables of the question `key`, with figures that lead to `links`."""
        return [self._panel(key, links), *self.by_rater(key, links, raters), *self._by_reference(key, links, raters)]

    def _in_unit(self, heading: str) -> str:
        return f"{heading} ({self.unit})" if self.unit else heading

    def _panel(self, key: str, links: Links) -> Table:
        shared = links.images(question=key, show="shared", compared=1)
        if self.consensus_quartiles is None:
            consensus = cells.missing(_("No rater has answered this question."))
        else:
            _lowest, low, middle, high, _highest = self.consensus_quartiles
            answered = links.images(question=key, show="answered")
            consensus = Cell(
                numbers.amount(middle), _("quartiles %s") % numbers.amount_interval((low, high)), self.images, answered
            )
        figures = [
            cells.estimate(self.icc, shared),
            Cell(self.icc_form or "–", words=True),
            _amount_cell(self.mean_absolute_difference, shared),
            consensus,
            cells.count(self.cannot_assess),
        ]
        head = [
            _("Question"),
            _("ICC"),
            _("Form"),
            self._in_unit(_("Mean gap between two raters")),
            self._in_unit(_("Median over images")),
            _("Cannot assess"),
        ]
        caption = _("%s: agreement among all raters, with 95%% intervals.") % self.title
        legend = _(
            "The intraclass correlation (ICC) is 1 for perfect agreement. It is the share of the variance that lies "
            "between images, so it is low if they are alike."
        )
        return Table(caption, head, [Row(self.title, figures, links.question(key))], legend)

    def by_rater(self, key: str, links: Links, raters: Collection[str] | None = None) -> list[Table]:
        """Returns the table of the question `key` with a row for each rater, or for each of the given `raters`."""
        has_repeats = any(rater.intra_rater_icc.n for rater in self.raters.values())
        rows = [
            Row(
                name,
                [
                    cells.count(rater.answered, links.images(question=key, a=f"rater:{name}")),
                    cells.count(rater.cannot_assess, links.images(question=key, a=f"rater:{name}", show="declined")),
                    *_difference_cells(rater.against_others),
                    *([cells.estimate(rater.intra_rater_icc)] if has_repeats else []),
                ],
            )
            for name, rater in self.raters.items()
            if (rater.answered or rater.cannot_assess) and (raters is None or name in raters)
        ]
        head = [_("Rater"), pgettext("images", "Answered"), _("Cannot assess"), *self._difference_head()]
        head += [_("ICC with their own repeats")] if has_repeats else []
        caption = _("%s: each rater against the mean of the others, with 95%% intervals.") % self.title
        return [Table(caption, head, rows, _("A mean difference above zero is a higher answer."))] if rows else []

    def _by_reference(self, key: str, links: Links, raters: Collection[str] | None) -> list[Table]:
        if self.against_reference is None:
            return []

        def row(name: str, source: str, found: Differences) -> Row:
            url = links.images(question=key, a=source, b="reference")
            return Row(name, _difference_cells(found, url), strong=found is self.against_reference)

        rows = [row(_("Median"), "consensus:auto", self.against_reference)]
        rows += [
            row(name, f"rater:{name}", rater.against_reference)
            for name, rater in self.raters.items()
            if rater.answered and rater.against_reference and (raters is None or name in raters)
        ]
        caption = _("%s: against the reference, with 95%% intervals.") % self.title
        legend = _(self.reference_note) if self.reference_note else ""
        return [Table(caption, [_("Answers of"), *self._difference_head()], rows, legend)]

    def _difference_head(self) -> list[str]:
        return [self._in_unit(_("Mean difference")), self._in_unit(_("Mean absolute difference"))]


def _coefficient(value: float) -> str:
    """Two decimals, but never 1.00 for one that is under 1."""
    return _("over %s") % "0.99" if 0.995 <= value < 1 else numbers.decimal(value)


def _amount_cell(found: Estimate, url: str = "") -> Cell:
    if found.value is None:
        return cells.missing(found.reason)
    return Cell(numbers.amount(found.value), numbers.amount_interval(found.ci), found.n, url, reason=found.reason)


def _difference_cells(found: Differences, url: str = "") -> list[Cell]:
    return [_amount_cell(found.mean_difference, url), _amount_cell(found.mean_absolute_difference, url)]
