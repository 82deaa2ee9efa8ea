"""Delete an image or a study that was added by mistake, while nobody has read it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, reduce
from operator import or_

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from annotations.accounts.models import AuditEvent, User
from annotations.accounts.services import audit
from annotations.errors import Conflict
from annotations.images.models import ImageFile
from annotations.images.services import purge_unused
from annotations.jobs import services as jobs
from annotations.jobs.models import OPEN_STATES, Job
from annotations.studies.erasure import erasing, names
from annotations.studies.erasure.mentions import ERASED
from annotations.studies.erasure.pictures import held_files, lock_consent
from annotations.studies.erasure.rules import TYPED_IN_AUDIT
from annotations.studies.imports.erasure import forget_names
from annotations.studies.models import Assignment, Case, HeldPicture, Member, Reading, Reference, Stage, Study, Upload
from annotations.studies.removal import registry, removing
from annotations.studies.services import counts
from annotations.studies.services.revisions import changing, locked
from concordance.text import listed


def raters_with_it_open(assignments: QuerySet[Assignment]) -> list[str]:
    """Who was handed one of these. Their reading may be waiting on a device that is offline, however long ago."""
    handed_out = assignments.filter(stage__in=[Stage.RESERVED, Stage.LAPSED])
    return list(
        Member.objects.filter(pk__in=handed_out.values("member")).order_by("name").values_list("name", flat=True)
    )


def _require_none_open(assignments: QuerySet[Assignment]) -> None:
    if raters := raters_with_it_open(assignments):
        raise Conflict(
            _("A reading may be on its way from %s, and would be lost. Confirm the deletion (even_if_reserved).")
            % listed(raters)
        )


def why_image_stays(image: Case) -> str | None:
    readings = Reading.objects.filter(assignment__image=image)
    if readings.filter(imported=False).exists():
        return _("A rater has read this image, so it cannot be deleted. Exclude it instead.")
    if readings.exists():
        return _("This image has readings from a table. Undo that import first, or exclude the image.")
    return removing.obstacles(image.study, [image.pk]).get(image.pk)


def delete_image(*, image: Case, actor: User | None, even_if_reserved: bool = False) -> None:
    """Its details and reference results go with it. Its picture and its name can be used again, but not its number."""
    with changing(image.study, actor, "image.deleted", number=image.number) as study:
        if not study.images.present().filter(pk=image.pk).exists():
            raise Conflict(_("This image has already been deleted or erased."))
        if reason := why_image_stays(image):
            raise Conflict(reason)
        if not even_if_reserved:
            _require_none_open(image.assignments.all())
        removing.forget_file_names(image)
        forget_names(study, [image.name, *image.aliases.values_list("name", flat=True)])
        removing.remove_images(study, [image.pk])
        _blank_typed(
            AuditEvent.objects.filter(subject=study.subject, action__startswith="image.", detail__number=image.number)
        )
        counts.count_images(study)


def why_study_stays(study: Study) -> str | None:
    readings = Reading.objects.filter(assignment__member__study=study)
    if readings.filter(imported=False).exists():
        return _("Raters have read images in this study, so it cannot be deleted. Close it instead.")
    if readings.exists():
        return _("This study has readings from tables. Undo those imports first.")
    return next(filter(None, (rule(study) for rule in registry.study_obstacles)), None)


@contextmanager
def locked_for_deletion(study: Study) -> Iterator[Study]:
    """Also keeps out any withdrawal, which must not find one of its studies gone halfway."""
    with transaction.atomic():
        lock_consent(shared=True)
        with locked(study.pk) as fresh:
            yield fresh


def delete_study(*, study: Study, actor: User | None, even_if_reserved: bool = False) -> None:
    """Its short name can be used again. Its audit trail stays, and so does whatever bars a withdrawn patient."""
    with locked_for_deletion(study) as fresh:
        assignments = Assignment.objects.filter(member__study=fresh)
        if reason := why_study_stays(fresh):
            raise Conflict(reason)
        if not even_if_reserved:
            _require_none_open(assignments)
        own_jobs = Job.objects.filter(subject=fresh.subject)
        for job in own_jobs.filter(state__in=OPEN_STATES):
            jobs.cancel(job)
        for rule in registry.study_rules:
            rule(fresh)
        files = _files_of(fresh)
        if held := list(held_files(fresh.holds.all()).values_list("sha256", flat=True)):
            erasing.request_file_erasure(held)
        names.leave_to_successor(fresh)
        _set_audit_trail_aside(fresh, actor)

        assignments.delete()
        Reference.objects.filter(image__study=fresh).delete()
        fresh.holds.all().delete()
        fresh.images.all().delete()
        fresh.members.all().delete()
        fresh.delete()
        for upload in Upload.objects.filter(job__in=own_jobs):
            transaction.on_commit(partial(default_storage.delete, upload.path), robust=True)
            upload.delete()
        own_jobs.delete()
        purge_unused(files)


def _files_of(study: Study) -> list[ImageFile]:
    held = HeldPicture.objects.filter(hold__study=study)
    used = [Q(pk__in=rows.values("file")) for rows in (study.pictures, study.examples, held)]
    return list(ImageFile.objects.filter(reduce(or_, used)).defer("fingerprint"))


def _set_audit_trail_aside(study: Study, actor: User | None) -> None:
    """Under a subject of its own, or a later study of this short name would report it as its own history."""
    audit(actor, "study.deleted", study.subject, images=study.images.present().count())
    events = AuditEvent.objects.filter(subject=study.subject)
    _blank_typed(events)
    events.update(subject=f"deleted-study:{study.slug}:{study.pk}")


def _blank_typed(events: QuerySet[AuditEvent]) -> None:
    """Who did what and when stays. What they typed may name a patient, and no withdrawal could find it any more."""
    for event in events.filter(detail__has_any_keys=TYPED_IN_AUDIT):
        event.detail |= {key: event.detail[key] and ERASED for key in TYPED_IN_AUDIT if key in event.detail}
        event.save(update_fields=["detail"])


def raters_now_reading(study: Study) -> list[str]:
    return raters_with_it_open(Assignment.objects.filter(member__study=study))


def contents_of(study: Study) -> dict[str, int]:
    """How much would go with it."""
    references = Reference.objects.filter(image__study=study, is_current=True).exclude(answers={})
    return {
        "images": study.images.present().count(),
        "references": references.count(),
        "members": study.members.count(),
    }
