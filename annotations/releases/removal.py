from collections.abc import Collection

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotations.jobs.models import OPEN_STATES
from annotations.releases.models import Pseudonym, Release
from annotations.releases.selectors import Holding
from annotations.studies.models import Member, Study
from annotations.studies.removal.registry import (
    goes_with_member,
    goes_with_study,
    keeps_images,
    keeps_members,
    keeps_study,
)


def _being_built(study: Study) -> QuerySet[Release]:
    return study.releases.filter(built_at=None, job__state__in=OPEN_STATES)


@keeps_images(Release)
def released_images(study: Study, image_ids: Collection[int]) -> dict[int, str]:
    if _being_built(study).exists():
        return dict.fromkeys(image_ids, _("A release is being built, and may hold it. Wait, or cancel the release."))
    held = Holding.objects.filter(case__in=image_ids).values_list("case", "release__number")
    return {pk: _("It is in release %d, which must stay as it is. Exclude it instead.") % number for pk, number in held}


@keeps_study(Release)
def has_releases(study: Study) -> str | None:
    if built := study.releases.exclude(built_at=None).order_by("number").first():
        return _("This study has published release %d, whose record must stay. Close it instead.") % built.number
    if _being_built(study).exists():
        return _("A release is being built. Cancel it first.")
    return None


@goes_with_study(Release)
def delete_unbuilt_releases(study: Study) -> None:
    study.releases.all().delete()
    Pseudonym.objects.filter(study=study).delete()


@keeps_members
def released_raters(study: Study) -> list[int]:
    """If their readings are imported again, the next release calls them by the same names."""
    if not study.releases.exclude(built_at=None).exists():
        return []
    return list(Pseudonym.objects.filter(study=study).exclude(member=None).values_list("member", flat=True))


@goes_with_member(Pseudonym)
def keep_pseudonym(member: Member, successor: Member | None) -> None:
    """A release may have used it, so it is never given to anyone else, and the key goes on saying whose it was."""
    own = Pseudonym.objects.filter(member=member)
    if successor and not Pseudonym.objects.filter(member=successor).exists():
        own.update(member=successor)
    else:
        own.update(member=None, former_name=(successor or member).name)
