"""Erase images from one study, by every declared rule."""

from collections.abc import Collection, Iterable

from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.images.services import purge_unused
from annotations.jobs import services as jobs
from annotations.jobs.models import Job
from annotations.studies.erasure import names, registry
from annotations.studies.erasure.mentions import Mentions
from annotations.studies.erasure.pictures import files_of
from annotations.studies.models import Case, ErasedPicture, HeldPicture, ImageAlias, PendingDetails, Picture, Study
from annotations.studies.models.cases import ERASED_NAME
from annotations.studies.services import counts
from annotations.studies.services.revisions import raise_revision, request_recompute
from concordance.tables import image_key

FILES_JOB = "erasure.files"
COMPACT_JOB = "erasure.compact"


def erase(study: Study, image_ids: Collection[int], *, bar_pictures: bool = True) -> None:
    """Call under the study's lock. Each image is left as an empty row, for releases and models to point to."""
    cases = Case.objects.filter(study=study, pk__in=image_ids)
    images, files = list(cases), files_of(cases)
    if bar_pictures:
        _note_digests(images)
    known_as = {image.name for image in images}
    known_as |= _other_names(study, known_as)
    known_as.update(ImageAlias.objects.filter(image__in=images).values_list("name", flat=True))
    lesions, patients = _identifiers(study, images, known_as)
    names.remember(study, images=known_as - _told_apart_by_folder(study, images, known_as), patients=patients)

    quoted = known_as | {name.rpartition("/")[2] for name in known_as} | lesions | patients
    vocabulary = study.protocol_json.casefold()  # a file may be called "nevus", and comments on others must keep that
    quoted = {text for text in quoted if text.casefold() not in vocabulary}
    erasure = registry.Erasure(
        study=study,
        image_ids=[image.pk for image in images],
        numbers=[image.number for image in images],
        names=known_as,
        patients=patients,
        mentions=Mentions(quoted),
        mentions_among_raters=Mentions(quoted, spare_words=True),
    )
    for rule in registry.row_rules:
        rule(erasure)
    registry.discard_summaries(study)
    study.examples.filter(file__in=files).delete()
    for image in images:
        # A new row, so that a field which is added later is emptied too.
        Case(
            pk=image.pk,
            study=study,
            number=image.number,
            name=f"{ERASED_NAME}{image.number}",
            added_at=image.added_at,
            is_training=image.is_training,
            withdrawn_at=image.withdrawn_at or timezone.now(),
            everyone_draw=100,
            repeat_draw=100,
        ).save(force_update=True)
    counts.count_images(study)
    counts.count_readings(study)
    if all(image.withdrawn_at for image in images):  # an earlier withdrawal is being finished, and no input changes
        request_recompute(study)
    else:
        raise_revision(study)
    purge_unused(files)
    noted = ErasedPicture.objects.filter(case__in=images).values_list("sha256", flat=True)
    request_file_erasure([*(file.sha256 for file in files), *noted])


def _note_digests(images: list[Case]) -> None:
    shown = Picture.objects.filter(case__in=images).values_list("case", "file__sha256")
    held = HeldPicture.objects.filter(hold__image__in=images).values_list("hold__image", "file__sha256")
    ErasedPicture.objects.bulk_create(ErasedPicture(case_id=pk, sha256=digest) for pk, digest in (*shown, *held))


def bar_names(study: Study, refused: Collection[str]) -> None:
    """A withdrawn picture came under these names, so the rows that wait for it, now or later, are its patient's.

    Call under the study's lock. An image that has such a name stays, since the file may have been named wrongly.
    """
    unused = set(refused).difference(study.images.filter(name__in=refused).values_list("name", flat=True))
    if unused:
        names.remember(study, images=unused, patients=())
        waiting = PendingDetails.objects.filter(study=study)
        if waiting.filter(name__in=names.withdrawn_names(study, waiting.values_list("name", flat=True))).delete()[0]:
            request_file_erasure(())


def _other_names(study: Study, image_names: set[str]) -> set[str]:
    """Under which a ZIP held the same pictures again. An earlier version kept them only in the job's report."""
    reports = Job.objects.filter(subject=study.subject, result__has_key="duplicate_files")
    listed = (file for files in reports.values_list("result__duplicate_files", flat=True) for file in files)
    others = {image_key(file["name"]) for file in listed if file["same_as"] in image_names}
    return others.difference(study.images.filter(name__in=others).values_list("name", flat=True))


def _told_apart_by_folder(study: Study, images: list[Case], known_as: set[str]) -> set[str]:
    """The bare name of an `a/1` in a study that also has a `b/1`. Barring it would bar every other folder's `1`."""
    bare = known_as.intersection(name.rpartition("/")[2] for name in known_as if "/" in name)
    if not bare:
        return set()
    others = study.images.filter(name__contains="/").exclude(pk__in=[image.pk for image in images])
    return bare.intersection(name.rpartition("/")[2] for name in others.values_list("name", flat=True))


def _identifiers(study: Study, images: list[Case], known_as: set[str]) -> tuple[set[str], set[str]]:
    """The lesions and the patients that go with these images: those that no other image of the study has."""
    waiting = PendingDetails.objects.filter(study=study, name__in=known_as).values_list("metadata", flat=True)
    rows = [*map(vars, images), *waiting]
    others = Case.objects.present().filter(study=study).exclude(pk__in=[image.pk for image in images])

    def only_theirs(field: str) -> set[str]:
        values = {row[field] for row in rows if row.get(field)}
        return values.difference(others.filter(**{f"{field}__in": values}).values_list(field, flat=True))

    return only_theirs("lesion"), only_theirs("patient")


def request_file_erasure(digests: Iterable[str]) -> None:
    """The job has no subject, so no manager can cancel it."""
    jobs.start(FILES_JOB, params={"digests": sorted(set(digests) - {""})}, title=_("Delete the files of erased images"))


def erase_files(digests: list[str]) -> None:
    """One store that is down must not spare the files elsewhere, so every rule gets its turn."""
    jobs.request(COMPACT_JOB, key="database")
    failures = []
    for rule in registry.file_rules:
        try:
            rule(digests)
        except Exception as error:
            failures.append(error)
    if failures:
        raise failures[0]
