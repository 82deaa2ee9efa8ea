"""Moves pictures and cached features between the file store and the folder in which a fresh process works."""

import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from annotations.database import batches
from annotations.images.models import ImageFile
from annotations.images.selectors import image_bytes
from annotations.images.services import save_file
from annotations.jobs.isolated import call_isolated
from annotations.jobs.registry import LONGEST_JOB_SECONDS
from annotations.jobs.run import Run
from annotations.studies.models import Case, Picture, PictureKind, Study
from concordance.learning.features import entry_folder, entry_name, read_entry

ISOLATED = "concordance.learning.isolated"
PICTURES_AT_ONCE = 250


def _root() -> Path:
    return settings.HOME / "workspaces"


@contextmanager
def workspace() -> Iterator[Path]:
    _root().mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_root()) as folder:
        yield Path(folder)


def delete_abandoned_workspaces() -> None:
    """A worker that is killed leaves its copies of pictures behind."""
    for folder in _root().glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > LONGEST_JOB_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def delete_workspaces_holding(digest: str) -> None:
    """A job that is still at work in one fails, and starts again without the picture."""
    if not Picture.objects.filter(file__sha256=digest).exists():
        for folder in _root().glob("*"):
            if (folder / digest).exists() or (folder / entry_folder(digest)).exists():
                shutil.rmtree(folder, ignore_errors=True)


def learnable_pictures(study: Study) -> list[Picture]:
    """A model knows only dermoscopy, so a case stands as its first dermoscopic picture. In order of content."""
    dermoscopic = study.pictures.filter(
        kind=PictureKind.DERMOSCOPIC, case__in=Case.objects.analysed().filter(study=study)
    )
    last_first = dermoscopic.select_related("case", "file").order_by("-position")
    return sorted(
        {picture.case_id: picture for picture in last_first}.values(), key=lambda picture: picture.file.sha256
    )


def fetch_pictures(files: Iterable[ImageFile], folder: Path) -> list[str]:
    digests = []
    for file in files:
        (folder / file.sha256).write_bytes(image_bytes(file))
        digests.append(file.sha256)
    return digests


def fetch_features(run: Run, files: list[ImageFile], backbone: str, folder: Path) -> None:
    """Those that the store lacks are computed, and stored even if the job is then cancelled."""
    fingerprint = call_isolated(run, f"{ISOLATED}.fetch_backbone", backbone=backbone)
    missing = []
    for count, file in enumerate(files):
        run.progress(count, len(files), _("Reading cached features"))
        name = entry_name(file.sha256, fingerprint)
        if default_storage.exists(name):
            (folder / name).parent.mkdir(parents=True)
            with default_storage.open(name) as stored:
                (folder / name).write_bytes(stored.read())
        if read_entry(folder / name) is None:
            missing.append(file)

    for number, batch in enumerate(batches(missing, PICTURES_AT_ONCE)):
        digests = fetch_pictures(batch, folder)
        place = {"done": number * PICTURES_AT_ONCE, "total": len(missing)}
        try:
            call_isolated(
                run, f"{ISOLATED}.cache_features", folder=str(folder), backbone=backbone, digests=digests, **place
            )
        finally:
            _store_features(digests, fingerprint, folder)


def _store_features(digests: list[str], fingerprint: str, folder: Path) -> None:
    for digest in digests:
        (folder / digest).unlink()
        name = entry_name(digest, fingerprint)
        if (folder / name).exists():
            save_file(name, ContentFile((folder / name).read_bytes()))
    # Checked afterwards, since a purge that ran meanwhile would have found nothing to delete.
    purge_unused_features(digests)


def purge_unused_features(digests: Iterable[str]) -> None:
    """Of those pictures that no study holds any more."""
    for digest in digests:
        if Picture.objects.filter(file__sha256=digest).exists():
            continue
        with suppress(FileNotFoundError):
            for name in default_storage.listdir(entry_folder(digest))[1]:
                default_storage.delete(f"{entry_folder(digest)}/{name}")
