"""Put images into a study, and take them out."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.database import batches
from annotations.errors import Conflict, Unavailable
from annotations.images.decoding import clean_picture
from annotations.images.models import ImageFile
from annotations.images.services import purge_unused, store_clean
from annotations.studies.erasure import erasing, withdrawal
from annotations.studies.erasure.names import withdrawn_names
from annotations.studies.erasure.pictures import WithdrawnPictures, lock_consent, remember_copies
from annotations.studies.imports.steps import await_import
from annotations.studies.models import Case, Example, Hold, Stage, Study
from annotations.studies.services import counts, details
from annotations.studies.services.attaching import NAME_WAS_WITHDRAWN, WAS_WITHDRAWN, Attaching, ImagesReport
from annotations.studies.services.file_matching import FileMatching, FileName
from annotations.studies.services.revisions import changing, locked
from concordance.errors import InputError
from concordance.tables import image_key

Source = tuple[str, Callable[[], bytes]]  # a file's path, and how to read it
FILES_PER_TRANSACTION = 50
MAX_EXAMPLES = 12
IS_AN_EXAMPLE = gettext_lazy("Raters are shown this picture as an example, which would give away its answer.")
IS_RECOGNISABLE = gettext_lazy(
    "Its DICOM file says that the patient can be recognised in this picture, so it cannot be used in a study."
)


def add_images(
    *,
    study: Study,
    sources: Sequence[Source],
    actor: User | None,
    training: bool = False,
    keep_folders: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> ImagesReport:
    """Clean and add each file. A bad one is rejected by name, and the rest go in.

    `keep_folders` names each image by its path, as happens anyway to files that share a name.
    """
    report = ImagesReport()
    matching = FileMatching(study, [path for path, _ in sources], keep_folders=keep_folders)
    # Of two copies, the one that has readings should be the image, and the other its duplicate.
    sources = sorted(sources, key=lambda source: matching.image_awaiting(matching.names[source[0]]) is None)
    for batch in batches(enumerate(sources), FILES_PER_TRANSACTION):
        withdrawn = WithdrawnPictures()
        barred = _barred(study, [matching.names[path] for _, (path, _) in batch], matching)
        stored, mended = [], set()
        try:
            for position, (path, read) in batch:
                progress(position, len(sources))
                try:
                    _check_name(matching.names[path], barred)
                    file, was_lost = _store_for(study, read(), withdrawn)
                except Unavailable:
                    raise
                except InputError as error:
                    report.reject(matching.names[path].shown, error)
                    continue
                stored.append((path, file))
                if was_lost:
                    mended.add(file.pk)
            await_import(study.pk)  # or else the transaction below would store the rest of it at one go
            matching.refresh()
            attach_images(study=study, files=stored, training=training, report=report, mended=mended, matching=matching)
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


def _barred(study: Study, names: Collection[FileName], matching: FileMatching | None) -> set[FileName]:
    """A file that answers to the name of an image which is still there is that image's, not an erased one's."""
    paths = withdrawn_names(study, [name.path for name in names])
    doubted = [name for name in names if name.path in paths and not (matching and matching.image_awaiting(name))]
    keys = withdrawn_names(study, [name.key for name in doubted])
    return {name for name in doubted if name.key in keys}


def _check_name(name: FileName, barred: Collection[FileName]) -> None:
    if not name.key:
        raise InputError(_("The file has no name."))
    details.check_lengths([name.shown])
    if name in barred:
        raise InputError(str(NAME_WAS_WITHDRAWN))


def _store_for(study: Study, data: bytes, withdrawn: WithdrawnPictures) -> tuple[ImageFile, bool]:
    """A picture that may enter no study is refused before any of it is written."""
    clean = clean_picture(data)
    if clean.is_recognisable:
        raise InputError(str(IS_RECOGNISABLE))
    was_kept = study.pictures.filter(file__sha256=clean.sha256).exists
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
    matching: FileMatching | None = None,
) -> ImagesReport:
    """Add pictures that are already stored, each under its name. `metadata` is by the same names.

    `mended` are the ids of files that the store had lost until now. Without `matching`, a name is taken exactly as it
    is, and a duplicate leaves no alias.
    """
    report = report or ImagesReport()
    names = {
        path: matching.names[path] if matching else FileName(path, image_key(path), image_key(path))
        for path, _ in files
    }
    lock_consent(shared=True)
    with locked(study.pk) as fresh:
        batch = Attaching(fresh, list(names.values()), [file for _, file in files], matching, report)
        examples = set() if training else set(fresh.examples.values_list("file", flat=True))
        barred = _barred(fresh, names.values(), matching)
        refusals = _refusals([file for _, file in files if file.pk not in batch.by_file])
        refused, unreported = [], set(mended).intersection(batch.by_file)
        for path, file in files:
            name = names[path]
            try:
                if file.pk in unreported:
                    report.restored += 1
                    unreported.remove(file.pk)
                elif file.pk in batch.by_file:
                    batch.add_copy(name, batch.by_file[file.pk])
                elif file.pk in refusals or name in barred:
                    raise InputError(str(refusals.get(file.pk, NAME_WAS_WITHDRAWN)))
                elif file.pk in examples:
                    raise InputError(str(IS_AN_EXAMPLE))
                else:
                    batch.add(name, file, training, (metadata or {}).get(path, {}))
            except InputError as error:
                report.reject(name.shown, error)
                refused.append(file)
        batch.finish()
        purge_unused(refused)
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


def exclude_image(*, image: Case, reason: str, actor: User) -> None:
    """Stop handing it out, and leave its readings out of every result."""
    if not reason.strip():
        raise InputError(_("Give a reason for the exclusion."))
    _set_exclusion(image, reason.strip(), actor, "image.excluded")


def restore_image(*, image: Case, actor: User) -> None:
    _set_exclusion(image, "", actor, "image.restored")


def _set_exclusion(image: Case, reason: str, actor: User, action: str) -> None:
    with changing(image.study, actor, action, number=image.number, reason=reason) as study:
        _require_in_use(image)
        image.excluded_reason = reason
        image.save(update_fields=["excluded_reason"])
        counts.count_images(study)
        counts.count_readings(study)


def set_training(*, image: Case, training: bool, actor: User) -> None:
    with changing(image.study, actor, "image.training", number=image.number, training=training) as study:
        _require_in_use(image)
        if image.assignments.filter(stage=Stage.DONE).exists():
            raise Conflict(_("This image has been read, so it cannot move into or out of the training set."))
        if not training and study.examples.filter(file__in=image.pictures.values("file")).exists():
            raise Conflict(str(IS_AN_EXAMPLE))
        if training != image.is_training:  # a model region is no adjudication
            image.region_decisions.update(is_current=False)
        image.is_training = training
        image.save(update_fields=["is_training"])
        counts.count_images(study)


def _require_in_use(image: Case) -> None:
    if not Case.objects.present().filter(pk=image.pk).exists():
        raise Conflict(str(WAS_WITHDRAWN))
    if Hold.objects.filter(image=image).exists():
        raise Conflict(_("This image is held, because its consent was withdrawn elsewhere. Erase or keep it first."))


def withdraw_images(*, study: Study, images: Iterable[Case], actor: User | None) -> None:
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
        if study.pictures.filter(file=file, case__is_training=False).exists():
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
