from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np
from django.core.files.storage import default_storage
from django.db.models import Q

from annotations.jobs.models import OPEN_STATES
from annotations.releases.arrays import Arrays
from annotations.releases.inventory import Inventory
from annotations.releases.models import Contents, Pseudonym, Release
from annotations.releases.selectors import Holding, releases_holding
from annotations.studies.erasure.registry import Erasure, deletes_files, erases, holds_nothing
from concordance.labels import UNANSWERED

holds_nothing(Pseudonym)  # a rater's
holds_nothing(Holding)  # it points to the empty row, so that the releases to recall can be listed


@erases(Release, Contents)
def erase_from_releases(erasure: Erasure) -> None:
    """A release that holds the image loses its ZIP. Its record stays, with the other images' answers."""
    holding = list(releases_holding(erasure.image_ids).values_list("pk", flat=True))
    Release.objects.filter(pk__in=holding).update(path="")
    for contents in Contents.objects.filter(release__in=holding).iterator(chunk_size=1):
        contents.data = _without(Arrays.decode(contents.data), erasure.image_ids).encode()
        if contents.inventory:
            contents.inventory = _inventory_without(Inventory.decode(contents.inventory), erasure).encode()
        contents.save(update_fields=["data", "inventory"])
    erasure.mentions.blank(erasure.study.releases.all(), "description")


def _without(arrays: Arrays, image_ids: list[int]) -> Arrays:
    images, readings = (np.isin(ids, image_ids)[:, None] for ids in (arrays.image_ids, arrays.slots[:, 0]))
    return replace(
        arrays,
        answers=np.where(images, UNANSWERED, arrays.answers),
        probability=np.where(images, np.nan, arrays.probability),
        status=np.where(images, 0, arrays.status),
        readings=np.where(readings, UNANSWERED, arrays.readings),
    )


def _inventory_without(inventory: Inventory, erasure: Erasure) -> Inventory:
    erased = set(map(str, erasure.image_ids))
    images = {pk: facts for pk, facts in inventory.images.items() if pk not in erased}
    for facts in images.values():
        if "site" in facts:
            facts["site"] = erasure.mentions.blanked(facts["site"])
    return replace(inventory, images=images, settings=erasure.mentions.blanked(inventory.settings))


@deletes_files
def delete_archives(digests: Collection[str]) -> None:
    """Also what a build left when its worker was killed. One that is under way clears up after itself."""
    ended = Q(built_at__isnull=False) | ~Q(job__state__in=OPEN_STATES)
    for pk in Release.objects.filter(ended, path="").values_list("pk", flat=True):
        with suppress(FileNotFoundError):
            for name in default_storage.listdir(f"releases/{pk}")[1]:
                default_storage.delete(f"releases/{pk}/{name}")
