"""Find the image that a waiting row of metadata or reference results was meant for."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from annotations.database import batches
from annotations.studies import selectors
from annotations.studies.models import ImageAlias, PendingDetails, Study
from annotations.studies.services import details
from annotations.studies.services.details import BATCH, KINDS, Values
from concordance.tables.image_names import folded_file_name, match_images

_file_name = lru_cache(maxsize=2**18)(folded_file_name)  # a long upload asks about the same names at each batch


def candidates(study: Study, names: Iterable[str]) -> dict[str, list[str]]:
    """For each of these images, which have no other name, the waiting names that may mean it."""
    by_file_name = defaultdict(list)
    for waiting in PendingDetails.objects.filter(study=study).values_list("name", flat=True):
        by_file_name[_file_name(waiting)].append(waiting)
    return {name: found for name in names if (found := by_file_name.get(_file_name(name)))} if by_file_name else {}


def apply_pending(study: Study, names: Collection[str], among: Collection[str] | None = None) -> None:
    """Call under the study's lock, when these images have just been created, or have gained a name."""
    rows = PendingDetails.objects.filter(study=study)
    waiting = set((rows if among is None else rows.filter(name__in=among)).values_list("name", flat=True))
    details.move_to_images(study, {name: name for name in names if name in waiting})
    if waiting := waiting.difference(names):
        details.move_to_images(study, _agreeing(study, _matches(study, waiting, names)))


def _matches(study: Study, waiting: set[str], names: Collection[str]) -> dict[str, str]:
    """The waiting names that can only mean one of these images."""
    file_names = set(map(_file_name, names))
    for batch in batches(names, BATCH):
        aliases = ImageAlias.objects.filter(study=study, image__name__in=batch)
        file_names.update(map(_file_name, aliases.values_list("name", flat=True)))
    alike = sorted(name for name in waiting if _file_name(name) in file_names)
    if not alike:
        return {}
    every = selectors.known_images(study, strict=True)
    found, wanted = (
        match_images(alike, {name: every[name] for name in every if _file_name(name) in file_names}),
        set(names),
    )
    return {name: images[0] for name, images in found.items() if len(images) == 1 and images[0] in wanted}


def _agreeing(study: Study, matches: dict[str, str]) -> dict[str, str]:
    """Nobody previews these. So a copy's row never replaces the original's biopsy: rows that differ go on waiting."""
    disputed: set[str] = set()
    for kind in KINDS:
        said = {place.name: [place.values] for place in details.places(study, kind, set(matches.values()))}
        for place in details.places(study, kind, matches):
            said[matches[place.name]].append(place.values)
        disputed.update(image for image, rows in said.items() if _contradict(rows))
    return {name: image for name, image in matches.items() if image not in disputed}


def _contradict(rows: Iterable[Values]) -> bool:
    first: dict[str, object] = {}
    return any(first.setdefault(key, value) != value for row in rows for key, value in row.items())
