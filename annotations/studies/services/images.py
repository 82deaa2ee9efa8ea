"""Put images into a study, and take them out."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.database import batches, insert_rows
from annotations.errors import Conflict, Unavailable
from annotations.images.models import ImageFile
from annotations.images.services import purge_unused, store_clean
from annotations.studies.erasure import erasing, withdrawal
from annotations.studies.erasure.names import withdrawn_names
from annotations.studies.erasure.pictures import WithdrawnPictures, lock_consent, remember_copies
from annotations.studies.models import Example, Hold, Member, Stage, Study, StudyImage
from annotations.studies.services import counts, details
from annotations.studies.services.revisions import changing, locked, raise_revision
from annotations.studies.services.studies import readings_wanted
from concordance.errors import InputError
from concordance.tables import image_key

Source = tuple[str, Callable[[], bytes]]  # a file's name, and how to read it
FILES_PER_TRANSACTION = 50
MAX_EXAMPLES = 12
IS_AN_EXAMPLE = gettext_lazy("Raters are shown this picture as an example, which would give away its answer.")
WAS_WITHDRAWN = gettext_lazy("Consent for this image was withdrawn.")
NAME_WAS_WITHDRAWN = gettext_lazy(
    "Consent for the image of this name was withdrawn. If this is another patient's picture, rename it."
)
IS_RECOGNISABLE = gettext_lazy(
    "Its DICOM file says that the patient can be recognised in this picture, so it cannot be used in a study."
)


@dataclass
class ImagesReport:
    added: int = 0
    duplicates: int = 0
    restored: int = 0
    rejected: list[dict[str, str]] = field(default_factory=list)
    duplicate_files: list[dict[str, str]] = field(default_factory=list)

    def reject(self, name: str, reason: object) -> None:
        self.rejected.append({"name": name.replace("\0", ""), "reason": str(reason)})

    @property
    def withdrawn_names(self) -> list[str]:
        return [image_key(file["name"]) for file in self.rejected if file["reason"] == str(WAS_WITHDRAWN)]


def add_images(
    *,
    study: Study,
    sources: Sequence[Source],
    actor: User | None,
    training: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> ImagesReport:
    """Clean and add each file. A bad one is rejected by name, and the rest go in."""
    report = ImagesReport()
    for batch in batches(enumerate(sources), FILES_PER_TRANSACTION):
        withdrawn = WithdrawnPictures()
        barred_names = withdrawn_names(study, [image_key(name) for _, (name, _) in batch])
        stored, mended = [], set()
        try:
            for position, (name, read) in batch:
                progress(position, len(sources))
                try:
                    _check_name(name, barred_names)
                    file, was_lost = _store_for(study, read(), withdrawn)
                except Unavailable:
                    raise
                except InputError as error:
                    report.reject(name, error)
                    continue
                stored.append((name, file))
                if was_lost:
                    mended.add(file.pk)
            attach_images(study=study, files=stored, training=training, report=report, mended=mended)
        except BaseException:  # as when the job is cancelled: no picture stays that no study accounts for
            purge_unused(file for _, file in stored)
            raise
    if report.withdrawn_names:
        with locked(study.pk):
            erasing.bar_names(study, report.withdrawn_names)
    progress(len(sources), len(sources))
    audit(
        actor,
        "images.added",
        study.subject,
        added=report.added,
        duplicates=report.duplicates,
        rejected=len(report.rejected),
    )
    study.refresh_from_db()
    return report


def _check_name(name: str, barred_names: Collection[str]) -> None:
    if not image_key(name):
        raise InputError(_("The file has no name."))
    details.check_lengths([name])
    if image_key(name) in barred_names:
        raise InputError(str(NAME_WAS_WITHDRAWN))


def _store_for(study: Study, data: bytes, withdrawn: WithdrawnPictures) -> tuple[ImageFile, bool]:
    """A picture that may enter no study is refused before any of it is written."""
    from annotations.images.cleaning import clean_image  # the decoders are slow to import

    clean = clean_image(data)
    if clean.is_recognisable:
        raise InputError(str(IS_RECOGNISABLE))
    was_kept = study.images.filter(file__sha256=clean.sha256).exists
    if withdrawn.include(clean.sha256, clean.fingerprint) and not was_kept():
        raise InputError(str(WAS_WITHDRAWN))
    return store_clean(clean)


@transaction.atomic
def attach_images(
    *,
    study: Study,
    files: Sequence[tuple[str, ImageFile]],
    training: bool = False,
    metadata: Mapping[str, Mapping[str, Any]] | None = None,
    report: ImagesReport | None = None,
    mended: Collection[int] = (),
) -> ImagesReport:
    """Add pictures that are already stored, each under its name. `metadata` is by the same names.

    `mended` are the ids of files that the store had lost until now.
    """
    report = report or ImagesReport()
    lock_consent(shared=True)
    with locked(study.pk) as fresh:
        images = StudyImage.objects.filter(study=fresh)
        by_name = {image.name: image for image in images.filter(name__in=[image_key(name) for name, _ in files])}
        by_file = {image.file_id: image for image in images.filter(file__in=[file.pk for _, file in files])}
        examples = set() if training else set(fresh.examples.values_list("file", flat=True))
        barred_names = withdrawn_names(fresh, [image_key(name) for name, _ in files])
        held = set(fresh.holds.values_list("image", flat=True))
        refusals = _refusals([file for _, file in files if file.pk not in by_file])
        added, refused, unreported = [], [], set(mended).intersection(by_file)
        for name, file in files:
            image = by_name.get(image_key(name))
            if file.pk in unreported:
                report.restored += 1
                unreported.remove(file.pk)
            elif file.pk in by_file:
                report.duplicates += 1
                report.duplicate_files.append({"name": name, "same_as": by_file[file.pk].name})
            elif file.pk in refusals or image_key(name) in barred_names:
                report.reject(name, refusals.get(file.pk, NAME_WAS_WITHDRAWN))
                refused.append(file)
            elif file.pk in examples:
                report.reject(name, IS_AN_EXAMPLE)
            elif image is not None and (image.file_id or image.pk in held):
                report.reject(name, _("A different picture already has this name. Rename it."))
                refused.append(file)
            else:
                image = image or StudyImage(study=fresh, is_training=training, **_new_row(fresh, image_key(name)))
                image.file = file
                for key, value in (metadata or {}).get(name, {}).items():
                    setattr(image, key, value)
                by_name[image.name] = by_file[file.pk] = image
                added.append(image)
        if added:
            _save_added(fresh, added)
        purge_unused(refused)
    report.added += len(added)
    return report


def _refusals(files: list[ImageFile]) -> dict[int, object]:
    """Why any of these may not enter a study, by id. Call under the consent lock."""
    withdrawn = WithdrawnPictures()
    barred = [file for file in files if withdrawn.include(file.sha256, file.fingerprint)]
    remember_copies(file.sha256 for file in barred)
    stored = dict(ImageFile.objects.filter(pk__in=[file.pk for file in files]).values_list("pk", "is_recognisable"))
    return {
        **{file.pk: _("The picture was just deleted. Upload it again.") for file in files if file.pk not in stored},
        **{pk: IS_RECOGNISABLE for pk, is_recognisable in stored.items() if is_recognisable},
        **{file.pk: WAS_WITHDRAWN for file in barred},
    }


def _save_added(study: Study, added: list[StudyImage]) -> None:
    for image in added:
        had_no_file = image.pk is not None
        image.save()
        if image.excluded_reason:
            continue
        study.training_count += image.is_training
        study.readable_count += not image.is_training
        if had_no_file and not image.is_training:
            readers = image.assignments.filter(occasion=0, stage=Stage.DONE).values("member")
            Member.objects.filter(pk__in=readers).update(
                first_count=F("first_count") + 1, other_count=F("other_count") - 1
            )
    study.save(update_fields=["last_number", "readable_count", "training_count"])
    details.apply_pending(study, [image.name for image in added])
    raise_revision(study)


def _new_row(study: Study, name: str) -> dict[str, Any]:
    """Takes the study's next number; the caller saves `last_number`."""
    study.last_number += 1
    noise = hashlib.sha256(f"{study.seed}:{name}".encode()).digest()
    everyone_draw, repeat_draw = (100 * int.from_bytes(noise[start : start + 4]) / 2**32 for start in (0, 4))
    return {
        "number": study.last_number,
        "name": name,
        "everyone_draw": everyone_draw,
        "repeat_draw": repeat_draw,
        "wanted": readings_wanted(study, everyone_draw),
    }


def add_placeholders(study: Study, names: Collection[str]) -> None:
    """Images that a label table names but that have no file yet. Call under the study's lock."""
    if rows := [_new_row(study, name) for name in names]:
        insert_rows(StudyImage, list(rows[0]), (list(row.values()) for row in rows), {"study": study})
        study.save(update_fields=["last_number"])
        details.apply_pending(study, names)


def exclude_image(*, image: StudyImage, reason: str, actor: User) -> None:
    """Stop handing it out, and leave its readings out of every result."""
    if not reason.strip():
        raise InputError(_("Give a reason for the exclusion."))
    _set_exclusion(image, reason.strip(), actor, "image.excluded")


def restore_image(*, image: StudyImage, actor: User) -> None:
    _set_exclusion(image, "", actor, "image.restored")


def _set_exclusion(image: StudyImage, reason: str, actor: User, action: str) -> None:
    with changing(image.study, actor, action, number=image.number, reason=reason) as study:
        _require_in_use(image)
        image.excluded_reason = reason
        image.save(update_fields=["excluded_reason"])
        counts.count_images(study)
        counts.count_readings(study)


def set_training(*, image: StudyImage, training: bool, actor: User) -> None:
    with changing(image.study, actor, "image.training", number=image.number, training=training) as study:
        _require_in_use(image)
        if image.assignments.filter(stage=Stage.DONE).exists():
            raise Conflict(_("This image has been read, so it cannot move into or out of the training set."))
        if not training and study.examples.filter(file=image.file).exists():
            raise Conflict(str(IS_AN_EXAMPLE))
        image.is_training = training
        image.save(update_fields=["is_training"])
        counts.count_images(study)


def _require_in_use(image: StudyImage) -> None:
    if not StudyImage.objects.present().filter(pk=image.pk).exists():
        raise Conflict(str(WAS_WITHDRAWN))
    if Hold.objects.filter(image=image).exists():
        raise Conflict(_("This image is held, because its consent was withdrawn elsewhere. Erase or keep it first."))


def withdraw_images(*, study: Study, images: Iterable[StudyImage], actor: User | None) -> None:
    """Consent was withdrawn: erase these images and everything said about them. This is final.

    Any other copy of their pictures is held, in whatever study, until its manager erases or keeps it.
    """
    withdrawal.withdraw_from_study(study, [image.pk for image in images], actor)
    study.refresh_from_db()


def add_example(*, study: Study, question: str, data: bytes, caption: str = "", actor: User) -> Example:
    study.protocol.question(question)
    if study.examples.filter(question=question).count() >= MAX_EXAMPLES:
        raise InputError(_("A question has at most %d examples.") % MAX_EXAMPLES)
    file = _store_for(study, data, WithdrawnPictures())[0]
    with transaction.atomic():
        lock_consent(shared=True)
        refusal = _refusals([file]).get(file.pk)
        if StudyImage.objects.filter(study=study, file=file, is_training=False).exists():
            refusal = _("That picture is one of the study's images. As an example it would give away an answer.")
        if not refusal:
            audit(actor, "example.added", study.subject, question=question)
            return Example.objects.create(study=study, question=question, file=file, caption=caption)
    purge_unused([file])
    raise InputError(str(refusal))


def remove_example(*, example: Example, actor: User | None) -> None:
    audit(actor, "example.removed", example.study.subject, question=example.question)
    example.delete()
    purge_unused([example.file])
