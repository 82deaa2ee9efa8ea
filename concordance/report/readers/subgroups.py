"""Results by subgroup, and agreement from one round to the next."""

from collections.abc import Mapping, Sequence

from concordance.readers.agreement import Convergence
from concordance.readers.results import Split, Subgroups
from concordance.report import cells, numbers
from concordance.report.language import gettext as _
from concordance.report.readers import wording
from concordance.report.section import Section
from concordance.report.table import Cell, Row, Table

KAPPA = "fleiss_kappa"
MOST_FINDINGS = 8
FEWEST_CASES = 5  # for a group to have figures at all


def _name(split: Split, titles: Mapping[str, str], *, has_rounds: bool) -> tuple[str, str]:
    """A row's label, and what stands under it."""
    if split.measure == KAPPA:
        return titles.get(split.of, split.of), wording.title(KAPPA)
    if split.less:
        return wording.title(split.measure), wording.less(split.of, split.less)
    return wording.title(split.measure), wording.round_title(split.of) if has_rounds else ""


def _sentences(found: Subgroups, titles: Mapping[str, str], has_rounds: bool) -> list[str]:
    if not found.splits or len(found.splits[0].groups) < 2:
        return [_("There are not two groups to compare.")]
    clear, compared = [], 0
    for split in found.splits:
        for group in split.groups:
            compared += bool(group.difference and group.difference.ci)
            if group.difference and wording.is_clear(group.difference) and not group.difference.reason:
                words = {
                    "what": ", ".join(filter(None, _name(split, titles, has_rounds=has_rounds))),
                    "group": group.name,
                    "base": split.groups[0].name,
                    "gap": wording.phrase(split.measure, group.difference, is_difference=True),
                }
                clear.append(_("%(what)s: “%(group)s” differs from “%(base)s” by %(gap)s.") % words)
    if not compared:
        return [_("The groups are too small for a conclusion, so no difference is given.")]
    if not clear:
        return [_("Differences measured: %d. None is clear, which does not show that the groups are alike.") % compared]
    caution = _("Clear differences: %(clear)d of %(n)d. One in twenty is expected by chance alone.")
    return [*clear[:MOST_FINDINGS], caution % {"clear": len(clear), "n": compared}]


def _table(found: Subgroups, titles: Mapping[str, str], field: str, has_rounds: bool) -> Table:
    base, *others = found.splits[0].groups
    rows, too_few = [], Cell(_("n/a"), reason=_("The group has under %d cases.") % FEWEST_CASES)
    for split in found.splits:
        label, detail = _name(split, titles, has_rounds=has_rounds)
        figures = [
            wording.cell(split.measure, group.estimate, is_difference=bool(split.less))
            if found.of_raters or group.members >= FEWEST_CASES
            else too_few
            for group in split.groups
        ]
        gaps = [wording.cell(split.measure, group.difference, is_difference=True) for group in split.groups[1:]]
        rows.append(Row(label, [*figures, *gaps], detail=detail))
    head = [_("Result"), *(f"{group.name} ({numbers.count(group.members)})" for group in (base, *others))]
    groups = [(field, 1 + len(others))]
    if others:
        head += [group.name for group in others]
        groups.append((_("Difference from %s") % base.name, len(others)))
    legend = (
        _("In brackets, the raters in each group.") if found.of_raters else _("In brackets, the cases in each group.")
    )
    legend += " " + _("n counts cases. Shares differ in percentage points. A small group has no interval.")
    return Table(_("Results by %s, with 95%% intervals.") % field, head, rows, legend, groups=groups)


def subgroups_section(found: Subgroups, titles: Mapping[str, str], field: str) -> Section:
    """Returns the subgroups `found`, by the `field` of that title. `titles` name the questions, by key."""
    has_rounds = len({split.of for split in found.splits if split.measure != KAPPA}) > 1
    said = _sentences(found, titles, has_rounds)
    if found.unknown:
        said.append(_("Left out, because the field is unknown for them: %s.") % numbers.count(found.unknown))
    if found.left_out:
        said.append(_("Left out, in groups too many and too small to show: %s.") % numbers.count(found.left_out))
    return Section(_("Subgroups: %s") % field, said, [_table(found, titles, field, has_rounds)] if found.splits else [])


def convergence_section(
    first: str, second: str, found: Sequence[Convergence], titles: Mapping[str, str], *, saw_votes: bool
) -> Section:
    """Returns the agreement `found` in the rounds `first` and `second`, for questions with these `titles`.

    If raters `saw_votes`, a rise is no finding about them: only disputed cases came back, so it could hardly fall.
    """
    names = wording.round_titles(first, second)
    rows = [
        Row(
            titles[each.question],
            [
                wording.cell(KAPPA, each.kappa_before),
                wording.cell(KAPPA, each.kappa_after),
                wording.cell(KAPPA, each.gain, is_difference=True),
                cells.percentage(each.agreement_before),
                cells.percentage(each.agreement_after),
                *(Cell(numbers.count(n)) for n in (each.disputed_before, each.disputed_after, each.changed)),
            ],
        )
        for each in found
    ]
    counts = {
        "changed": numbers.count(sum(each.changed for each in found)),
        "before": numbers.count(sum(each.disputed_before for each in found)),
        "after": numbers.count(sum(each.disputed_after for each in found)),
    }
    said = [
        _("Answers that raters changed: %(changed)s. Disputed answers: %(before)s before, and %(after)s after.")
        % counts
    ]
    if saw_votes:
        said.append(
            _(
                "Raters saw each other's votes, and only disputed cases came back. So agreement after this round is a "
                "consensus, and no measure of how reliably they read. Answers that were not asked again are "
                "carried over."
            )
        )
    sides = [_("Before"), _("After")]
    groups = [(wording.title(KAPPA), 3), (_("Raw agreement"), 2), (_("Disputed cases"), 2), (_("Answers"), 1)]
    head = [_("Question"), *sides, _("Change"), *sides, *sides, _("Changed")]
    caption = (
        _("Agreement in “%(first)s” and “%(second)s”, on the answers that both have, with 95%% intervals.") % names
    )
    return Section(
        _("Agreement from “%(first)s” to “%(second)s”") % names, said, [Table(caption, head, rows, groups=groups)]
    )
