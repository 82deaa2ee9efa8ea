"""Put images into a study, and take them out."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.database import batches, insert_rows
from annotations.errors import Conflict, Unavailable
from annotations.images.models import ImageFile
from annotations.images.services import purge_unused, store_image
from annotations.studies.models import Assignment, Example, Member, Reading, Reference, Stage, Study, StudyImage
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

# Higher apps add a function here that drops what they hold on withdrawn images, given their ids.
withdrawal_hooks: list[Callable[[Study, list[int]], None]] = []
# And one here that says for which of these pictures, by SHA-256, consent was withdrawn outside any study.
consent_checks: list[Callable[[list[str]], Iterable[str]]] = []


@dataclass
class ImagesReport:
    added: int = 0
    duplicates: int = 0
    rejected: list[dict[str, str]] = field(default_factory=list)
    duplicate_files: list[dict[str, str]] = field(default_factory=list)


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
        stored = []
        for position, (name, read) in batch:
            progress(position, len(sources))
            try:
                if not image_key(name):
                    raise InputError(_("The file has no name."))
                details.check_lengths([name])
                stored.append((name, store_image(read())))
            except Unavailable:
                raise
            except InputError as error:
                report.rejected.append({"name": name.replace("\0", ""), "reason": str(error)})
        attach_images(study=study, files=stored, training=training, report=report)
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


def attach_images(
    *,
    study: Study,
    files: Sequence[tuple[str, ImageFile]],
    training: bool = False,
    metadata: Mapping[str, Mapping[str, Any]] | None = None,
    report: ImagesReport | None = None,
) -> ImagesReport:
    """Add pictures that are already stored, each under its name. `metadata` is by the same names."""
    report = report or ImagesReport()
    with locked(study.pk) as fresh:
        images = StudyImage.objects.filter(study=fresh)
        by_name = {image.name: image for image in images.filter(name__in=[image_key(name) for name, _ in files])}
        by_file = {image.file_id: image for image in images.filter(file__in=[file.pk for _, file in files])}
        examples = set() if training else set(fresh.examples.values_list("file", flat=True))
        withdrawn = _withdrawn([file.sha256 for _, file in files])
        added, refused = [], []
        for name, file in files:
            image = by_name.get(image_key(name))
            if file.pk in by_file:
                report.duplicates += 1
                report.duplicate_files.append({"name": name, "same_as": by_file[file.pk].name})
            elif file.sha256 in withdrawn or (image is not None and image.withdrawn_at):
                report.rejected.append({"name": name, "reason": str(WAS_WITHDRAWN)})
                refused.append(file)
            elif file.pk in examples:
                report.rejected.append({"name": name, "reason": str(IS_AN_EXAMPLE)})
            elif image is not None and image.file_id:
                report.rejected.append(
                    {"name": name, "reason": _("A different picture already has this name. Rename it.")}
                )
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


def _withdrawn(digests: list[str]) -> set[str]:
    """Wherever consent for a picture was withdrawn, it enters no study again."""
    erased = StudyImage.objects.filter(withdrawn_sha256__in=digests).values_list("withdrawn_sha256", flat=True)
    return set(erased).union(*(check(digests) for check in consent_checks))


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
        image.excluded_reason = reason
        image.save(update_fields=["excluded_reason"])
        counts.count_images(study)
        counts.count_readings(study)


def set_training(*, image: StudyImage, training: bool, actor: User) -> None:
    with changing(image.study, actor, "image.training", number=image.number, training=training) as study:
        if image.assignments.filter(stage=Stage.DONE).exists():
            raise Conflict(_("This image has been read, so it cannot move into or out of the training set."))
        if not training and study.examples.filter(file=image.file).exists():
            raise Conflict(str(IS_AN_EXAMPLE))
        image.is_training = training
        image.save(update_fields=["is_training"])
        counts.count_images(study)


def withdraw_images(*, study: Study, images: Iterable[StudyImage], actor: User | None) -> None:
    """Consent was withdrawn: erase these images and everything said about them. This is final.

    Another study that already holds one of the pictures keeps it, until its own manager erases it.
    """
    ids = [image.pk for image in images]
    with changing(study, actor, "images.withdrawn", count=len(ids)) as fresh:
        rows = StudyImage.objects.filter(study=fresh, pk__in=ids)
        files = list(ImageFile.objects.filter(pk__in=rows.values("file")))
        for hook in withdrawal_hooks:
            hook(fresh, ids)
        Reading.objects.filter(assignment__image__in=rows).delete()
        Assignment.objects.filter(image__in=rows).delete()
        Reference.objects.filter(image__in=rows).delete()
        fresh.examples.filter(file__in=files).delete()
        for file in files:
            rows.filter(file=file).update(withdrawn_sha256=file.sha256)
        rows.update(
            withdrawn_at=timezone.now(), file=None, lesion="", patient="", age=None, sex="", site="", excluded_reason=""
        )
        counts.count_images(fresh)
        counts.count_readings(fresh)
        purge_unused(files)


def add_example(*, study: Study, question: str, data: bytes, caption: str = "", actor: User) -> Example:
    study.protocol.question(question)
    if study.examples.filter(question=question).count() >= MAX_EXAMPLES:
        raise InputError(_("A question has at most %d examples.") % MAX_EXAMPLES)
    file = store_image(data)
    if _withdrawn([file.sha256]):
        purge_unused([file])
        raise InputError(str(WAS_WITHDRAWN))
    if StudyImage.objects.filter(study=study, file=file, is_training=False).exists():
        raise InputError(_("That picture is one of the study's images. As an example it would give away an answer."))
    audit(actor, "example.added", study.subject, question=question)
    return Example.objects.create(study=study, question=question, file=file, caption=caption)


def remove_example(*, example: Example, actor: User | None) -> None:
    audit(actor, "example.removed", example.study.subject, question=example.question)
    example.delete()
    purge_unused([example.file])
