"""Carry a withdrawal through every study that it touches."""

from collections.abc import Collection

from django.db import transaction

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.images.models import ImageFile
from annotations.images.services import purge_unused
from annotations.studies.erasure import erasing, holds, pictures, registry
from annotations.studies.models import Case, Example, HeldPicture, Hold, Picture, Study, WithdrawnPicture
from annotations.studies.services.revisions import locked


@transaction.atomic
def withdraw_from_study(study: Study, image_ids: Collection[int], actor: User | None) -> None:
    """Erase these images here, and hold their pictures everywhere else."""
    pictures.lock_consent()
    images = Case.objects.present().filter(study=study, pk__in=image_ids)
    with_pictures = list(images.files())
    copies = pictures.remember(with_pictures)
    studies = _lock_studies(copies, also=[study.pk])
    _erase(next(each for each in studies if each == study), list(images), actor)
    _hold(studies, copies, with_pictures)


@transaction.atomic
def withdraw_everywhere(files: Collection[ImageFile]) -> None:
    """The patient has withdrawn these pictures from all research, so every case that shows one is erased.

    A mere likeness is left to each study's manager, and so is a copy of any other picture of those cases.
    """
    pictures.lock_consent()
    held = HeldPicture.objects.filter(file__in=files)
    cases = Case.objects.showing(files) | Case.objects.filter(pk__in=held.values("hold__image"))
    originals = {*files, *pictures.files_of(cases)}
    copies = pictures.remember(originals)
    studies = _lock_studies(copies)
    for study in studies:
        for examples in (
            study.examples.filter(file__in=files),
            study.holds.filter(pictures__file__in=files, image=None),
        ):
            for question in examples.values_list("question", flat=True):
                audit(None, "example.removed", study.subject, question=question)
                registry.discard_summaries(study)  # a report shows examples
            examples.delete()
        _erase(study, list(cases.filter(study=study)), None)
    _hold(studies, copies, originals)
    erasing.request_file_erasure(file.sha256 for file in files)


@transaction.atomic
def erase_held(*, hold: Hold, actor: User | None) -> None:
    """Other studies' managers have been asked about the withdrawn picture already, but not about its case's others."""
    pictures.lock_consent()
    files = holds.files_under(hold)
    known = WithdrawnPicture.objects.filter(sha256__in=[file.sha256 for file in files])
    withdrawn = set(known.values_list("sha256", flat=True))
    others = [file for file in files if file.sha256 not in withdrawn] if withdrawn else []
    copies = pictures.remember(others)
    studies = _lock_studies(copies, also=[hold.study_id])
    holds.erase_hold(next(each for each in studies if each.pk == hold.study_id), hold, actor)
    _hold(studies, copies, others)


@transaction.atomic
def hold_everywhere(copies: Collection[ImageFile], originals: Collection[ImageFile] = ()) -> None:
    """For copies that are found after the withdrawal."""
    pictures.lock_consent()
    pictures.remember_copies(file.sha256 for file in copies)
    _hold(_lock_studies(copies), copies, originals)


def _lock_studies(copies: Collection[ImageFile], also: Collection[int] = ()) -> list[Study]:
    """All at the start and in one order, as whatever else locks several studies does. They last until the commit."""
    users = (
        Picture.objects.filter(file__in=copies),
        Example.objects.filter(file__in=copies),
        Hold.objects.filter(pictures__file__in=copies),
    )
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
