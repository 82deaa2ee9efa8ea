"""What is published about each image apart from its answers."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from annotations.images.models import picture_path
from annotations.studies.models import Case, Study
from annotations.studies.near_duplicates import near_duplicate_groups
from annotations.studies.split_groups import groups_of
from concordance.body_regions import coarse_site
from concordance.learning.splits import distinct_lesions

OLDEST_AGE = 90  # so few are older that an exact age could name them


@dataclass(frozen=True, slots=True)
class StoredPicture:
    path: str
    kind: str


@dataclass(frozen=True, slots=True)
class Entry:
    """`lesion`, `patient`, `twin` (the picture) and `group` are the number of the first image that shares them.

    `split_key` decides the split. It is made of the hospital's own identifiers, and is never published.
    """

    number: int
    lesion: int | None
    patient: int | None
    twin: int | None
    group: int
    split_key: str
    age: int | None
    sex: str
    site: str
    pictures: Sequence[StoredPicture]


def read_catalogue(study: Study, *, typed_sites: bool = False) -> dict[int, Entry]:
    """By image id, with excluded and training images."""
    images = Case.objects.present().filter(study=study).order_by("number")
    fields = ("pk", "number", "lesion", "patient", "age", "sex", "site")
    rows = list(images.values_list(*fields, named=True))
    group_of, pictures_of = groups_of(study), _pictures_by_case(study)
    original_of = {pk: copies[0] for copies in near_duplicate_groups(study) for pk in copies}
    lesions = distinct_lesions([row.lesion for row in rows], [row.patient for row in rows])
    shared = (
        lesions,
        [lesion[0] if lesion else row.patient for row, lesion in zip(rows, lesions, strict=True)],
        [original_of.get(row.pk) for row in rows],
        [group_of[row.pk] for row in rows],
    )
    sites = {site: site if typed_sites else coarse_site(site) for site in {row.site for row in rows}}
    numbers = [row.number for row in rows]
    return {
        row.pk: Entry(
            number=row.number,
            lesion=lesion,
            patient=patient,
            twin=twin,
            group=group or row.number,
            split_key=group_of[row.pk],
            age=None if row.age is None else min(row.age, OLDEST_AGE),
            sex=row.sex,
            site=sites[row.site],
            pictures=pictures_of.get(row.pk, ()),
        )
        for row, lesion, patient, twin, group in zip(
            rows, *(_first_numbers(numbers, column) for column in shared), strict=True
        )
    }


def _pictures_by_case(study: Study) -> dict[int, list[StoredPicture]]:
    found = defaultdict(list)
    for case_id, kind, sha256, extension in study.pictures.values_list(
        "case", "kind", "file__sha256", "file__extension"
    ):
        found[case_id].append(StoredPicture(picture_path(sha256, extension), kind))
    return found


def _first_numbers(numbers: Sequence[int], keys: Sequence[Hashable]) -> list[int | None]:
    first: dict[Hashable, int] = {}
    return [first.setdefault(key, number) if key else None for number, key in zip(numbers, keys, strict=True)]
