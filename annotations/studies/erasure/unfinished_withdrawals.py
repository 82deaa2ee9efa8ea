"""Finish the withdrawals that version 0.1.0 made, which left names, typed reasons, files and other studies' copies."""

from django.db import transaction

from annotations.accounts.models import AuditEvent
from annotations.images.models import ImageFile
from annotations.studies.erasure import erasing, pictures, withdrawal
from annotations.studies.models import Case, ErasedPicture, Study
from annotations.studies.models.cases import ERASED_NAME
from annotations.studies.services.revisions import locked


@transaction.atomic
def finish_withdrawals() -> int:
    """Returns how many images that took. Those that are finished no longer have their names."""
    unfinished = list(Case.objects.exclude(withdrawn_at=None).exclude(name__startswith=ERASED_NAME))
    if not unfinished:
        return 0
    pictures.lock_consent()
    for study_id in sorted({image.study_id for image in unfinished}):
        images = [image for image in unfinished if image.study_id == study_id]
        with locked(study_id) as study:
            erasing.erase(study, [image.pk for image in images])
            _number_audit_entries(study, images)
    digests = set(ErasedPicture.objects.filter(case__in=unfinished).values_list("sha256", flat=True))
    pictures.remember_copies(digests)
    still_stored = list(ImageFile.objects.filter(sha256__in=digests))
    withdrawal.hold_everywhere(pictures.remember(still_stored), still_stored)
    return len(unfinished)


def _number_audit_entries(study: Study, images: list[Case]) -> None:
    """An entry was written just after its images were marked, under the same lock."""
    waiting = {image.number: image.withdrawn_at for image in images if image.withdrawn_at}
    events = AuditEvent.objects.filter(subject=study.subject, action="images.withdrawn", detail__has_key="count")
    for event in events.order_by("at", "pk"):
        if numbers := sorted(number for number, at in waiting.items() if at <= event.at):
            event.detail = {"number": numbers[0]} if len(numbers) == 1 else {"numbers": numbers}
            event.save(update_fields=["detail"])
            waiting = {number: at for number, at in waiting.items() if number not in numbers}
