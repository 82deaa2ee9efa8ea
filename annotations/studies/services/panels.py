"""Named sets of cases, and the panels of raters who read them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from string import ascii_uppercase

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.database import batches
from annotations.errors import Conflict
from annotations.studies import fields
from annotations.studies.models import Assignment, Case, Mode, Panel, Stage, Study
from annotations.studies.services import assignments
from annotations.studies.services.picking import CAN_READ
from annotations.studies.services.revisions import changing
from annotations.studies.split_groups import groups_of
from concordance.errors import InputError
from concordance.tables import natural_key
from concordance.tables.names import usual_spellings
from concordance.text import folded

MOST_SETS = len(ascii_uppercase)
MOST_PANELS = 50
LONGEST_NAME = 60
SETS_MADE, SAVED, REMOVED = "sets.made", "panel.saved", "panel.removed"


@dataclass(frozen=True)
class CaseSet:
    """A blank `name` stands for the cases that are in no set. `raters` can read it, and `is_short` if too few."""

    name: str
    cases: int
    raters: int
    is_short: bool


def sets_of(study: Study) -> list[CaseSet]:
    sizes = dict(study.images.all().readable().values_list("set_name").annotate(Count("pk")))
    reading = [
        member.panel.sets if member.panel else None for member in study.members.filter(CAN_READ).select_related("panel")
    ]
    wanted = 1 if study.mode == Mode.EVERYONE else study.readings_per_image
    raters = {name: sum(sets is None or name in sets for sets in reading) for name in sizes}
    return [CaseSet(name, sizes[name], raters[name], raters[name] < wanted) for name in sorted(sizes, key=natural_key)]


def sets_from_field(*, study: Study, field: str, actor: User) -> None:
    """A set for each value."""
    with changing(study, actor, SETS_MADE, field=field) as fresh:
        values = fields.case_values(fresh, field) if field in fields.case_fields(fresh) else {}
        usual = usual_spellings(Counter(values.values()))
        if not 1 <= len(set(usual.values())) <= MOST_SETS or max(map(len, usual)) > LONGEST_NAME:
            raise InputError(_("To make sets, a field needs 1 to %d different values, all short.") % MOST_SETS)
        _set_names(fresh, {pk: usual[value] for pk, value in values.items()})


def sets_at_random(*, study: Study, count: int, actor: User) -> None:
    """A, B, C and so on, as equal as they can be without dividing a lesion or a patient.

    A case that a panel's rater has read stays in its set.
    """
    if not 2 <= count <= MOST_SETS:
        raise InputError(_("Make 2 to %d sets.") % MOST_SETS)
    with changing(study, actor, SETS_MADE, count=count) as fresh:
        group_of, together = groups_of(fresh), defaultdict(list)
        for pk in fresh.images.all().analysed().values_list("pk", flat=True):
            together[group_of[pk]].append(pk)
        sizes, names = dict.fromkeys(ascii_uppercase[:count], 0), dict[int, str]()
        kept = {
            group_of[pk]: name
            for pk, name in _read_by_panels(fresh).filter(set_name__in=sizes).values_list("pk", "set_name")
        }
        shuffled = sorted(together, key=lambda group: hashlib.sha256(f"{fresh.seed}:sets:{group}".encode()).digest())
        for group in sorted(shuffled, key=lambda group: group not in kept):
            chosen = kept.get(group) or min(sizes, key=sizes.__getitem__)
            sizes[chosen] += len(together[group])
            names |= dict.fromkeys(together[group], chosen)
        if not all(sizes.values()):
            raise InputError(_("There are too few cases, or unread ones, to fill %d sets.") % count)
        _set_names(fresh, names)


def _read_by_panels(study: Study) -> QuerySet[Case]:
    read = Assignment.objects.filter(image=OuterRef("pk"), stage=Stage.DONE, member__panel__isnull=False)
    return study.images.all().analysed().filter(Exists(read))


def _set_names(study: Study, names: Mapping[int, str]) -> None:
    if lost := {name for panel in study.panels.all() for name in panel.sets}.difference(names.values()):
        raise Conflict(_("A panel reads the set %s, which would be gone. Remove that panel first.") % min(lost))
    study.images.exclude(set_name="").update(set_name="")
    for name in set(names.values()):
        for batch in batches((pk for pk, own in names.items() if own == name), 5000):
            Case.objects.filter(pk__in=batch).update(set_name=name)
    _take_back_others(study)


def _take_back_others(study: Study) -> None:
    """What a rater holds, and their panel does not read."""
    for panel in study.panels.all():
        held = assignments.reservations(study).filter(member__panel=panel, image__is_training=False)
        assignments.release(held.exclude(image__set_name__in=panel.sets))


def save_panel(
    *, study: Study, name: str, sets: Collection[str], raters: Collection[int], actor: User, panel: Panel | None = None
) -> Panel:
    """`raters` are members' ids. Each leaves any other panel. Readings that they have made stay."""
    name = " ".join(name.split())
    with changing(study, actor, SAVED, name=name) as fresh:
        others = fresh.panels.exclude(pk=panel.pk if panel else 0)
        if panel and not fresh.panels.filter(pk=panel.pk).exists():
            raise Conflict(_("This panel has been removed."))
        if not 0 < len(name) <= LONGEST_NAME or any(folded(other.name) == folded(name) for other in others):
            raise InputError(_("Give the panel a short name that no other has."))
        if others.count() >= MOST_PANELS:
            raise InputError(_("A study has at most %d panels.") % MOST_PANELS)
        if not sets or set(sets).difference(
            fresh.images.exclude(set_name="").values_list("set_name", flat=True).distinct()
        ):
            raise InputError(_("Choose at least one of the study's sets."))
        panel = panel or Panel(study=fresh)
        panel.name, panel.sets = name, sorted(sets, key=natural_key)
        panel.save()
        panel.members.update(panel=None)
        fresh.members.filter(pk__in=raters).update(panel=panel)
        _take_back_others(fresh)
    return panel


def remove_panel(*, panel: Panel, actor: User) -> None:
    with changing(panel.study, actor, REMOVED, name=panel.name):
        Panel.objects.filter(pk=panel.pk).delete()
