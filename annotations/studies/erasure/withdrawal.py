"""Carry a withdrawal through every study that it touches."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Q

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.images.models import ImageFile
from annotations.images.services import purge_unused
from annotations.studies.erasure import erasing, holds, pictures, registry
from annotations.studies.models import Case, Example, Hold, Study
from annotations.studies.services.revisions import locked


@transaction.atomic
def withdraw_from_study(study: Study, image_ids: Collection[int], actor: User | None) -> None:
    """Erase these images here, and hold their pictures everywhere else."""
    pictures.lock_consent()
    images = Case.objects.present().filter(study=study, pk__in=image_ids)
    with_pictures = list(ImageFile.objects.filter(pk__in=images.values("file")))
    copies = pictures.remember(with_pictures)
    studies = _lock_studies(copies, also=[study.pk])
    _erase(next(each for each in studies if each == study), list(images), actor)
    _hold(studies, copies, with_pictures)


@transaction.atomic
def withdraw_everywhere(files: Collection[ImageFile]) -> None:
    """The patient has withdrawn these pictures from all research. A mere likeness is left to each study's manager."""
    pictures.lock_consent()
    copies = pictures.remember(files)
    studies = _lock_studies(copies)
    for study in studies:
        for examples in (study.examples.filter(file__in=files), study.holds.filter(file__in=files, image=None)):
            for question in examples.values_list("question", flat=True):
                audit(None, "example.removed", study.subject, question=question)
                registry.discard_summaries(study)  # a report shows examples
            examples.delete()
        _erase(study, list(study.images.filter(Q(file__in=files) | Q(hold__file__in=files))), None)
    _hold(studies, copies, files)
    erasing.request_file_erasure(file.sha256 for file in files)


@transaction.atomic
def hold_everywhere(copies: Collection[ImageFile], originals: Collection[ImageFile] = ()) -> None:
    """For copies that are found after the withdrawal."""
    pictures.lock_consent()
    pictures.remember_copies(file.sha256 for file in copies)
    _hold(_lock_studies(copies), copies, originals)


def _lock_studies(copies: Collection[ImageFile], also: Collection[int] = ()) -> list[Study]:
    """All at the start and in one order, as whatever else locks several studies does. They last until the commit."""
    users = (model.objects.filter(file__in=copies) for model in (Case, Example, Hold))
    studies = []
    for pk in sorted({*also, *(pk for rows in users for pk in rows.values_list("study", flat=True))}):
        with locked(pk) as study:
            studies.append(study)
    return studies


def _erase(study: Study, images: list[Case], actor: User | None) -> None:
    if images:
        erasing.erase(study, [image.pk for image in images])
    for image in images:
        audit(actor, "images.withdrawn", study.subject, number=image.number)


def _hold(studies: list[Study], copies: Collection[ImageFile], originals: Collection[ImageFile]) -> None:
    for study in studies:
        holds.hold_copies(study, copies, originals)
    purge_unused(copies)
