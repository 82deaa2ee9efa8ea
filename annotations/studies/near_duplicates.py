"""Which images of a study show the same picture, resized, recompressed or in another format."""

from collections.abc import Callable
from functools import lru_cache

from django.db.models import Count, Max, Sum

from annotations.images.models import ImageFile
from annotations.images.services import fill_fingerprints
from annotations.studies.erasure import pictures, withdrawal
from annotations.studies.models import Case, Study

FINGERPRINTS_JOB = "images.fingerprints"
FILLED_AT_ONCE = 200

Groups = tuple[tuple[int, ...], ...]


def near_duplicate_groups(study: Study) -> Groups:
    """Image ids, in groups of two or more, each in number order. Training and excluded images are among them."""
    images = Case.objects.filter(study=study, file__fingerprint__isnull=False)
    state = images.aggregate(Count("pk"), Sum("pk"), Sum("file"), Max("file__created_at"))
    return _groups(study.pk, tuple(state.values()))


@lru_cache(maxsize=32)
def _groups(study_id: int, state: tuple[object, ...]) -> Groups:
    """`state` changes with the study's pictures, but not with its readings as its revision does."""
    from concordance.pictures.fingerprints import groups_of_copies  # the decoders are slow to import

    images = Case.objects.filter(study=study_id, file__fingerprint__isnull=False).order_by("number")
    rows = [(pk, bytes(taken)) for pk, taken in images.values_list("pk", "file__fingerprint") if taken]
    groups = groups_of_copies([fingerprint for _, fingerprint in rows])
    return tuple(tuple(rows[position][0] for position in group) for group in groups)


def complete_fingerprints(progress: Callable[[int, int], object] = lambda done, total: None) -> None:
    """Of pictures that were stored without one. For a job, outside any transaction; quick once they all have one."""
    lacking = ImageFile.objects.filter(fingerprint=None)
    done, total = 0, lacking.count()
    while files := list(lacking[:FILLED_AT_ONCE]):
        progress(done, total)
        fill_fingerprints(files)
        withdrawn = pictures.WithdrawnPictures()
        if copies := [file for file in files if withdrawn.resemble(file.sha256, file.fingerprint)]:
            withdrawal.hold_everywhere(copies)
        done += len(files)
