"""The fields of a study's cases and raters, by name. The standard ones have the names that tables give them."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.utils.translation import gettext as _

from annotations.studies.models import Case, Member, PrivateFields, Study
from annotations.studies.rounds import rounds_of, truth_round
from concordance.tables import natural_key

STANDARD = ("age", "sex", "site")  # the lesion and the patient are identifiers, and so no fields to show or compare
SET, YEARS, PANEL = "set of cases", "years", "panel"


def title_of(name: str) -> str:
    titles = {
        "age": _("Age"),
        "sex": _("Sex"),
        "site": _("Site"),
        "lesion": _("Lesion"),
        SET: _("Set of cases"),
        YEARS: _("Years of experience"),
        PANEL: _("Panel"),
    }
    return titles.get(name) or name[:1].upper() + name[1:].replace("_", " ")


def examples_of(study: Study, most: int) -> dict[str, list[str]]:
    """A few values of each field: the standard ones, and then those that any of its cases has."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for private, *standard in study.images.values_list("private_fields__values", *STANDARD).iterator(5000):
        for name, value in (*zip(STANDARD, standard, strict=True), *(private or {}).items()):
            if value not in ("", None) and len(found[name]) < most:
                found[name][str(value)] = None
    return {
        name: sorted(found[name], key=natural_key)
        for name in (*STANDARD, *sorted(found.keys() - STANDARD, key=natural_key))
    }


def case_fields(study: Study) -> list[str]:
    return list(examples_of(study, 1))


def has_fields(study: Study) -> bool:
    """Whether anything is known by which its results could be divided."""
    described = study.images.exclude(age=None, sex="", site="", set_name="", private_fields=None)
    return study.members.filter(is_rater=True).exclude(years=None, fields={}, panel=None).exists() or described.exists()


def case_values(study: Study, name: str) -> dict[int, str]:
    """By the id of each case that has one."""
    if name in (*STANDARD, "lesion", SET):
        rows = study.images.filter(withdrawn_at=None).values_list("pk", "set_name" if name == SET else name)
        return {pk: str(value) for pk, value in rows if value not in ("", None)}
    private = PrivateFields.objects.filter(image__study=study).values_list("image", "values")
    return {pk: values[name] for pk, values in private.iterator(5000) if name in values}


def values_of_cases(image_ids: Collection[int], names: Sequence[str]) -> dict[int, dict[str, str]]:
    """These fields and no others, in this order, for a few cases."""
    found = {}
    for pk, private, *standard in Case.objects.filter(pk__in=image_ids).values_list(
        "pk", "private_fields__values", *STANDARD
    ):
        known = (private or {}) | dict(zip(STANDARD, standard, strict=True))
        found[pk] = {name: str(known[name]) for name in names if known.get(name) not in ("", None)}
    return found


def shown_to_raters(study: Study, image_id: int) -> dict[str, str]:
    """By title, a case's fields that raters saw, up to the round that gives the ground truth."""
    names = list(dict.fromkeys(name for each in rounds_of(study)[: truth_round(study).number] for name in each.fields))
    values = values_of_cases([image_id], names).get(image_id, {}) if names else {}
    return {title_of(name): value for name, value in values.items()}


def rater_values(member: Member) -> dict[str, str]:
    own = {YEARS: "" if member.years is None else str(member.years), PANEL: member.panel.name if member.panel else ""}
    return {name: value for name, value in {**member.fields, **own}.items() if value}


def rater_fields(study: Study) -> list[str]:
    members = study.members.select_related("panel")
    return sorted({name for member in members for name in rater_values(member)}, key=natural_key)
