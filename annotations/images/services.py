"""Store and purge pictures."""

import logging
from collections.abc import Iterable

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import ProtectedError
from django.utils.translation import gettext as _

from annotations.errors import Unavailable
from annotations.images.decoding import clean_picture
from annotations.images.models import ImageFile, picture_path, thumbnail_path
from annotations.images.selectors import image_bytes
from annotations.jobs import services as jobs
from concordance.pictures.cleaned import CleanImage

PURGE_JOB = "images.purge"

logger = logging.getLogger(__name__)


def save_file(path: str, content: File) -> None:
    try:
        default_storage.save(path, content)
    except Exception as error:  # each kind of store has its own errors
        logger.error("The file store refused a write (%s).", type(error).__name__)
        raise Unavailable(_("The file store refused the write. Nothing is lost; try again shortly.")) from error


def store_image(data: bytes) -> ImageFile:
    """Clean a picture and store it. This takes a while, so call it outside any transaction."""
    return store_clean(clean_picture(data))[0]


def store_clean(clean: CleanImage) -> tuple[ImageFile, bool]:
    """Also says whether this mended a picture that the store had lost or damaged."""
    known = ImageFile.objects.filter(sha256=clean.sha256).first()
    whole = known is not None and _is_whole(known, clean.content)
    if not whole:
        save_file(picture_path(clean.sha256, clean.extension), ContentFile(clean.content))
        save_file(thumbnail_path(clean.sha256), ContentFile(clean.thumbnail))
    details = {"extension": clean.extension, "width": clean.width, "height": clean.height, "size": len(clean.content)}
    details |= {"fingerprint": clean.fingerprint, "is_recognisable": clean.is_recognisable}
    file = known or ImageFile.objects.get_or_create(sha256=clean.sha256, defaults=details)[0]
    if not file.fingerprint or (clean.is_recognisable and not file.is_recognisable):
        file.fingerprint, file.is_recognisable = clean.fingerprint, file.is_recognisable or clean.is_recognisable
        file.save(update_fields=["fingerprint", "is_recognisable"])
    return file, known is not None and not whole


def fill_fingerprints(files: Iterable[ImageFile]) -> None:
    """For those that have none yet. A lost or damaged thumbnail gives an empty one, until an upload mends it."""
    from concordance.pictures.fingerprints import fingerprint_of

    lacking = [file for file in files if file.fingerprint is None]
    for file in lacking:
        thumbnail = image_bytes(file, thumbnail=True) if default_storage.exists(file.thumbnail_path) else b""
        try:
            file.fingerprint = fingerprint_of(thumbnail)
        except OSError:
            file.fingerprint = b""
    ImageFile.objects.bulk_update(lacking, ["fingerprint"])


def _is_whole(file: ImageFile, content: bytes) -> bool:
    """If not, this upload mends it. A store that is down then refuses the write."""
    try:
        with default_storage.open(file.path) as stored:
            return stored.read() == content and default_storage.exists(file.thumbnail_path)
    except Exception:
        return False


@transaction.atomic
def purge_unused(files: Iterable[ImageFile]) -> None:
    """Forget those that nothing refers to any more. A job then deletes their bytes."""
    forgotten = []
    for file in files:
        try:
            ImageFile.objects.filter(pk=file.pk).delete()
        except ProtectedError:
            continue
        forgotten.append([file.sha256, file.extension])
    if forgotten:
        jobs.start(PURGE_JOB, params={"files": forgotten}, title=_("Purge withdrawn images"))


def delete_bytes(sha256: str, extension: str) -> None:
    if ImageFile.objects.filter(sha256=sha256).exists():
        return  # it has been uploaded afresh
    default_storage.delete(picture_path(sha256, extension))
    default_storage.delete(thumbnail_path(sha256))
