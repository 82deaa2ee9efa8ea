"""Read releases."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotations.accounts.models import AuditEvent
from annotations.database import batches
from annotations.errors import Conflict
from annotations.jobs.models import Job, State
from annotations.releases.arrays import Arrays
from annotations.releases.models import Contents, Pseudonym, Release
from annotations.releases.pseudonyms import numbered_name, pseudonym
from annotations.releases.published_snapshot import PublishedSnapshot
from annotations.studies.erasure.holds import withdrawn_or_held
from annotations.studies.models import Case, Study
from annotations.studies.selectors import Access
from concordance.labels import LabelSet, is_anonymous
from concordance.learning.splits import SPLITS
from concordance.protocol import Protocol

Holding = Release.images.through


def releases_for(access: Access) -> QuerySet[Release]:
    """Newest first."""
    releases = Release.objects.filter(study=access.study).select_related("study", "job").order_by("-number")
    return releases if access.manages else releases.none()


def _barred(study: Study) -> set[int]:
    """Those with a withdrawn or held image. In two steps, or PostgreSQL may walk through each release's images."""
    held = (Holding.objects.filter(case__in=some) for some in batches(withdrawn_or_held(study), 10_000))
    return {pk for rows in held for pk in rows.values_list("release", flat=True).distinct()}


def usable_releases(study: Study) -> QuerySet[Release]:
    """Built, and holding no withdrawn image. Newest first."""
    return study.releases.exclude(built_at=None).exclude(pk__in=_barred(study)).order_by("-number")


def states_of(study: Study, releases: Iterable[Release]) -> dict[Release, str]:
    """building, failed, cancelled, ready or withdrawn. The last is worked out each time, so it cannot be missed."""
    releases = list(releases)
    barred = _barred(study) if any(release.built_at for release in releases) else set()

    def state(release: Release) -> str:
        if release.built_at is None:
            return release.job.state if release.job.state in (State.FAILED, State.CANCELLED) else "building"
        return "withdrawn" if release.pk in barred else "ready"

    return {release: state(release) for release in releases}


def state_of(release: Release) -> str:
    return states_of(release.study, [release])[release]


def releases_holding(cases: Iterable[Case] | Iterable[int]) -> QuerySet[Release]:
    """The built releases, of any study, that hold one of these images."""
    held = Holding.objects.filter(case__in=cases).values("release")
    return Release.objects.filter(pk__in=held).select_related("study").order_by("study__slug", "number")


@dataclass(frozen=True, eq=False)
class ReleasedTruth:
    """The lists follow `labels.images`, which are the study's own names. A tie or an unread image is UNANSWERED.

    Images with the same entry in `groups` are linked by a lesion, a patient or a picture.
    """

    labels: LabelSet
    image_ids: list[int]
    splits: list[str]
    groups: list[str]


def require_built(release: Release) -> None:
    if release.built_at is None:
        raise Conflict(_("Release %d has not been built.") % release.number)


def protocol_of(release: Release) -> Protocol:
    require_built(release)
    return Protocol.from_dict(json.loads(Contents.objects.values_list("protocol_json", flat=True).get(release=release)))


def contents_of(release: Release) -> tuple[Protocol, Arrays]:
    return protocol_of(release), Arrays.decode(Contents.objects.values_list("data", flat=True).get(release=release))


def released_truth(release: Release) -> ReleasedTruth:
    """A built release's final ground truth and splits, less any image that has since been withdrawn."""
    protocol, arrays = contents_of(release)
    names = dict(release.images.filter(withdrawn_at=None).values_list("pk", "name"))
    kept = np.isin(arrays.image_ids, list(names))
    ids = arrays.image_ids[kept].tolist()
    return ReleasedTruth(
        LabelSet(protocol, tuple(names[pk] for pk in ids), arrays.answers[kept], arrays.probability[kept]),
        image_ids=ids,
        splits=[SPLITS[split] for split in arrays.splits[kept]],
        groups=[f"group-{group}" for group in arrays.groups[kept]],
    )


def image_key(release: Release) -> list[tuple[str, ...]]:
    """A table of what the release calls each image, and what the study now knows of it. Withdrawn ones are left out."""
    require_built(release)
    fields = ("name", "lesion", "patient", "site")
    images = release.images.filter(withdrawn_at=None).order_by("number").values_list("number", *fields)
    rows = [(numbered_name(number) if release.rename_images else own[0], *own) for number, *own in images]
    return [("image", *fields), *rows]


def pseudonym_key(access: Access) -> list[tuple[str, str]]:
    """Each pseudonym that has been given, and whose it is."""
    access.require("manages")
    given = Pseudonym.objects.filter(study=access.study).order_by("number")
    rows = given.values_list("number", "member__name", "former_name")
    names = ((number, name or former_name) for number, name, former_name in rows)
    return [(pseudonym(number), name) for number, name in names if not is_anonymous(name)]


def release_holding(published: PublishedSnapshot) -> Release | None:
    """The one with the same readings and consensus.

    The same revision is not enough: an upgrade can change which readings count, or what a method infers.
    """
    release = usable_releases(published.study).filter(revision=published.study.revision).first()
    if release is None:
        return None
    _protocol, held = contents_of(release)
    same_readings = len(held.slots) == len(published.snapshot.labels.image)
    return release if same_readings and np.array_equal(held.answers, published.truth.answers) else None


def anything_happened(study: Study, since: datetime, *, apart_from: Collection[str]) -> bool:
    """Whether the study has a later audited action or finished job. `apart_from` names actions and kinds of job."""
    events = AuditEvent.objects.filter(subject=study.subject, at__gt=since).exclude(action__in=apart_from)
    jobs = Job.objects.filter(subject=study.subject, finished_at__gt=since).exclude(kind__in=apart_from)
    return events.exists() or jobs.exists()


def images_to_publish(study: Study) -> QuerySet[Case]:
    return Case.objects.analysed().filter(study=study)
