"""Drawn regions in sentences, tables and a figure."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from concordance.intervals import Estimate
from concordance.report import cells, numbers
from concordance.report.figure import Forest, ForestRow
from concordance.report.language import gettext as _
from concordance.report.language import ngettext
from concordance.report.section import Section
from concordance.report.table import Cell, Row, Table

if TYPE_CHECKING:
    from concordance.regions.agreement import Likeness, QuestionRegions, RegionAgreement
    from concordance.regions.localisation import Localisation
    from concordance.regions.overlay import Overlap
    from concordance.results import Statistics

Link = Callable[[str], str]  # from a question's key


def _nowhere(key: str) -> str:
    return ""


def sentences(found: "RegionAgreement") -> list[str]:
    """Returns what is `found` over all features. Two are contrasted only if their intervals lie apart."""
    if found.overall.dice.value is None:
        return [_("No two raters have marked the same feature on the same image, so there is no overlap to measure.")]
    said = [overlap_sentence(_("Raters who marked the same feature"), found.overall)]
    known = sorted((each.dice.value, each.dice.ci, each.title) for each in found.questions.values() if each.dice.ci)
    if len(known) > 1 and known[0][1][1] < known[-1][1][0]:
        words = {"best": known[-1][2], "most": numbers.decimal(known[-1][0] or 0)}
        words |= {"worst": known[0][2], "least": numbers.decimal(known[0][0] or 0)}
        said.append(
            _("Of the features with an interval, %(best)s overlaps most (%(most)s), and %(worst)s least (%(least)s).")
            % words
        )
    return said


def overlap_sentence(who: str, found: "Likeness") -> str:
    """Returns how far the marks of those named by `who` overlap, as `found`."""
    if found.dice.value is None:
        return _("No two raters marked it on the same image.")
    words = {
        "who": who,
        "dice": numbers.decimal(found.dice.value),
        "interval": _(" (95%% interval %s)") % numbers.interval(found.dice.ci) if found.dice.ci else "",
        "pairs": ngettext("%s pair of marks", "%s pairs of marks", found.pairs) % numbers.count(found.pairs),
        "images": ngettext("%s image", "%s images", found.dice.n) % numbers.count(found.dice.n),
    }
    said = _("%(who)s overlap with a mean Dice of %(dice)s%(interval)s, over %(pairs)s on %(images)s.") % words
    return said if found.dice.ci else f"{said} {_('That is too few images to conclude anything.')}"


def consensus_sentence(found: "QuestionRegions") -> str:
    """Returns how the two consensus masks of a feature compare, as `found`."""
    if found.staple_to_majority is None:
        return _("STAPLE needs three raters who marked it on one image.") if not found.staple_images else ""
    words = {"ratio": numbers.decimal(found.staple_to_majority, 1), "n": numbers.count(found.staple_images)}
    return (
        ngettext(
            "STAPLE has a mask on %(n)s image. Where the majority has one too, STAPLE's is %(ratio)s times as large.",
            "STAPLE has masks on %(n)s images. Where the majority has one too, STAPLE's is %(ratio)s times as large, "
            "at the median.",
            found.staple_images,
        )
        % words
    )


def _likeness_head() -> list[str]:
    return [_("Pairs of marks"), _("Dice"), _("IoU"), _("Dice beyond chance")]


def _likeness_cells(found: "Likeness", url: str = "") -> list[Cell]:
    figures = (found.dice, found.iou, found.chance_corrected)
    return [cells.count(found.pairs, url), *(cells.estimate(each, places=2) for each in figures)]


def features_table(
    found: "RegionAgreement", presence: Mapping[str, Estimate], details: Link = _nowhere, images: Link = _nowhere
) -> Table:
    """Returns what is `found` of each feature, beside the kappa of its `presence`. The others give its links."""
    rows = [
        Row(
            each.title,
            [
                cells.estimate(presence[key], places=2) if key in presence else Cell(),
                cells.count(each.images, images(key)),
                *_likeness_cells(each, images(key)),
            ],
            url=details(key),
        )
        for key, each in found.questions.items()
    ]
    if len(rows) > 1:
        rows.append(Row(_("All features"), [Cell(), Cell(), *_likeness_cells(found.overall)], strong=True))
    return Table(
        _("Agreement on whether each feature is present, and on where it lies, with 95% intervals."),
        [_("Feature"), _("Fleiss' κ"), _("Images marked"), *_likeness_head()],
        rows,
        legend=_(
            "Dice and IoU run from 0 for no overlap to 1 for the same pixels, among raters who both marked the "
            "feature. Beyond chance, 0 is what marks of those sizes would share if placed at random. n counts images."
        ),
        groups=[(_("Whether"), 1), (_("Where"), 5)],
    )


def features_figure(found: "RegionAgreement") -> Forest | None:
    """Returns each feature's Dice, as `found`, or None if none has one."""
    rows = [
        ForestRow(
            each.title,
            f"{numbers.decimal(value)} {f'({numbers.interval(each.dice.ci)})' if each.dice.ci else ''}".strip(),
            value,
            each.dice.ci or (value, value),
        )
        for each in found.questions.values()
        if (value := each.dice.value) is not None
    ]
    return Forest(_("Mean Dice between raters"), rows, (0, 1), in_percent=False) if rows else None


def pairs_table(found: "QuestionRegions", url: str = "") -> Table:
    """Returns the overlap of each pair of raters on one feature, as `found`. `url` leads to its images."""
    left_out = _("Pairs that share fewer images are not shown: %s.") % numbers.count(found.rater_pairs_left_out)
    return Table(
        _("%s: each pair of raters, with 95%% intervals.") % found.title,
        [_("Raters"), *_likeness_head()],
        [Row(" – ".join(pair.raters), _likeness_cells(pair.likeness, url)) for pair in found.rater_pairs],
        legend=left_out if found.rater_pairs_left_out else "",
    )


def sensitivity_table(found: "QuestionRegions") -> Table:
    """Returns each rater's sensitivity on one feature, as `found`."""
    return Table(
        _("%s: how much of the region each rater covers, as STAPLE estimates it.") % found.title,
        [_("Rater"), _("Sensitivity")],
        [Row(rater, [cells.estimate(each, places=2)]) for rater, each in found.sensitivity.items()],
        legend=_("A mean over the images on which they and at least two others marked it. Larger marks score higher."),
    )


def marks_table(found: "Overlap", names: Mapping[str, str]) -> Table:
    """Returns each rater's mark of one feature on one image, as `found`. `names` are by rater, in the order shown."""
    pairs, rows = list(found.pairs()), []
    for rater, name in names.items():
        place, own = found.raters.index(rater), [pair.dice for pair in pairs if rater in pair[:2]]
        figures = [
            numbers.percent(found.areas[place] / found.frame),
            numbers.decimal(sum(own) / len(own)) if own else "–",
            numbers.decimal(found.sensitivity[place]) if found.sensitivity else "–",
        ]
        rows.append(Row(name, [Cell(text) for text in figures]))
    head = [_("Rater"), _("Share of the picture"), _("Mean Dice with the others"), _("Sensitivity, by STAPLE")]
    return Table(_("Each rater's mark."), head, rows)


def presence_kappas(statistics: "Statistics") -> dict[str, Estimate]:
    """Returns Fleiss' kappa of each question in `statistics`, to stand beside its overlap."""
    return {key: found.fleiss_kappa for key, found in statistics.categorical.items()}


def regions_section(found: "RegionAgreement", presence: Mapping[str, Estimate]) -> Section:
    """Returns what the report and the command say of what is `found`, with the kappa of each feature's `presence`."""
    return Section("", sentences(found), [features_table(found, presence)])


def localisation_table(found: Mapping[str, Mapping[str, "Localisation"]], labels: Mapping[str, str]) -> Table:
    """Returns how well heat maps fall inside the masks. `found` is by question and model, and `labels` by question."""

    def verdict(gain: Estimate) -> str:
        if gain.ci is None:
            return _("Too few images")
        return _("Above chance") if gain.ci[0] > 0 else _("Below chance") if gain.ci[1] < 0 else _("Not clear")

    rows = [
        Row(
            labels[key],
            [
                Cell(side.upper(), words=True),
                cells.count(each.chance.n),
                *map(cells.percentage, (each.heat_inside, each.peak_inside, each.chance)),
                Cell(verdict(each.gain), words=True),
            ],
        )
        for key, by_model in found.items()
        for side, each in by_model.items()
    ]
    return Table(
        _("How much of each heat map falls inside the consensus mask, on test images, with 95% intervals."),
        [
            _("Feature"),
            _("Model"),
            "n",
            _("Heat inside"),
            _("Hottest spot inside"),
            _("By chance"),
            _("Against chance"),
        ],
        rows,
        legend=_(
            "Chance is the mask's share of the picture. A map that only finds the lesion can beat it too. n counts "
            "lesions or patients where those are known, and otherwise images."
        ),
    )
