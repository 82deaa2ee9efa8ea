"""Which stored files belong in a backup."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO

from django.core.files.storage import default_storage

from annotations.ability.models import ModelFit
from annotations.classifiers.models import TrainedModel
from annotations.images.models import ImageFile, picture_path, thumbnail_path
from annotations.releases.models import Release
from consensus_app.backup import container

# Taken by the rows that refer to them. No row refers to a withdrawn file, even while it waits to be deleted.
LISTED_IN_DATABASE = {"ability", "images", "models", "releases", "thumbnails"}
# Uploads are not yet de-identified, and features can be computed again.
LEFT_OUT = {"features", "uploads"}


def wanted() -> Iterator[str]:
    """Call inside the snapshot. Any folder not named above is taken whole, so a new kind of file is never missed."""
    for sha256, extension in ImageFile.objects.order_by("pk").values_list("sha256", "extension").iterator():
        yield picture_path(sha256, extension)
        yield thumbnail_path(sha256)
    yield from ModelFit.objects.order_by("pk").values_list("posterior", flat=True)
    yield from Release.objects.exclude(path="").order_by("pk").values_list("path", flat=True)
    yield from (model.path for model in TrainedModel.objects.filter(withdrawn_at=None).defer("card").order_by("pk"))
    yield from _walk("")


def is_damaged(name: str, content: IO[bytes]) -> bool:
    """Only a picture can tell: it is named by its own SHA-256."""
    return name.startswith("images/") and container.sha256_of(content) != PurePosixPath(name).stem


def _walk(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (posixpath.join(folder, name) for name in sorted(files) if not name.startswith("."))
        for name in sorted(folders):
            if folder or name not in LISTED_IN_DATABASE | LEFT_OUT | {"lost+found"}:
                yield from _walk(posixpath.join(folder, name))
