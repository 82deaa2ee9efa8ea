"""Which images of a study show the same picture, resized, recompressed or in another format."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

from django.db.models import Count, Max, QuerySet, Sum

from annotations.images.models import ImageFile
from annotations.images.services import fill_fingerprints
from annotations.studies.erasure import pictures, withdrawal
from annotations.studies.models import Picture, Study

FINGERPRINTS_JOB = "images.fingerprints"
FILLED_AT_ONCE = 200

Groups = tuple[tuple[int, ...], ...]


def near_duplicate_groups(study: Study) -> Groups:
    """Image ids, in groups of two or more, each in number order. Training and excluded images are among them."""
    state = _fingerprinted(study.pk).aggregate(Count("pk"), Sum("case"), Sum("file"), Max("file__created_at"))
    return _groups(study.pk, tuple(state.values()))


def _fingerprinted(study_id: int) -> QuerySet[Picture]:
    return Picture.objects.filter(study=study_id, file__fingerprint__isnull=False)


@lru_cache(maxsize=32)
def _groups(study_id: int, state: tuple[object, ...]) -> Groups:
    """`state` changes with the study's pictures, but not with its readings as its revision does."""
    from concordance.pictures.fingerprints import groups_of_copies  # the decoders are slow to import

    taken = _fingerprinted(study_id).order_by("case__number", "position").values_list("case", "file__fingerprint")
    rows = [(case_id, bytes(fingerprint)) for case_id, fingerprint in taken if fingerprint]
    copies = groups_of_copies([fingerprint for _, fingerprint in rows])
    return _linked([case_id for case_id, _ in rows], [[rows[at][0] for at in group] for group in copies])


def _linked(case_ids: list[int], sharing: list[list[int]]) -> Groups:
    """A case with several pictures joins the groups that each is in. Copies within one case make no group."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    linked = DisjointSet(case_id for group in sharing for case_id in group)
    for first, *others in sharing:
        for other in others:
            linked.merge(first, other)
    groups = defaultdict(list)
    for case_id in dict.fromkeys(case_ids):
        if case_id in linked:
            groups[linked[case_id]].append(case_id)
    return tuple(tuple(group) for group in groups.values() if len(group) > 1)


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
