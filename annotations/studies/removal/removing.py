"""Take rows out of a study, by every declared rule. Call these under the study's lock."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from annotations.database import batches
from annotations.images.services import purge_unused
from annotations.jobs.models import Job
from annotations.studies.erasure.mentions import blank_file_names
from annotations.studies.erasure.registry import discard_summaries
from annotations.studies.models import Assignment, Case, Hold, ImageAlias, Member, Reference, Study
from annotations.studies.removal import registry

BATCH = 2000


def obstacles(study: Study, image_ids: Collection[int]) -> dict[int, str]:
    """Why any of these images must stay, by id. Readings and reservations are the caller's to judge."""
    found: dict[int, str] = {}
    for batch in batches(image_ids, BATCH):
        for rule in registry.image_obstacles:
            found |= rule(study, batch)
        held = Hold.objects.filter(image__in=batch).values_list("image", flat=True)
        found |= dict.fromkeys(held, _("Its consent was withdrawn elsewhere, so it is held. Erase or keep it first."))
    return found


def remove_images(study: Study, image_ids: Collection[int]) -> None:
    """They must have no readings and no `obstacles`. The caller then recounts, and raises the revision."""
    for batch in batches(image_ids, BATCH):
        images = Case.objects.filter(study=study, pk__in=batch)
        files = list(images.files())
        for rule in registry.image_rules:
            rule(study, batch)
        Assignment.objects.filter(image__in=batch).delete()
        Reference.objects.filter(image__in=batch).delete()
        images.delete()
        purge_unused(files)
    if image_ids:
        discard_summaries(study)


def forget_file_names(image: Case) -> None:
    """From the reports of uploads. Once the image is gone, no withdrawal could find them there."""
    names = {image.name, *ImageAlias.objects.filter(image=image).values_list("name", flat=True)}
    for job in Job.objects.filter(subject=image.study.subject, result__has_key="duplicate_files"):
        blank_file_names(job.result, names)
        job.save(update_fields=["result"])


def remove_member(member: Member, successor: Member | None = None) -> None:
    """They must have no readings. `successor` is who took those over."""
    for rule in registry.member_rules:
        rule(member, successor)
    member.assignments.all().delete()
    member.delete()
