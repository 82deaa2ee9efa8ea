"""Read stored pictures. The caller has already decided that this user may see them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from django.utils.translation import gettext as _

from annotations.errors import Unavailable
from annotations.images.models import ImageFile

logger = logging.getLogger(__name__)


@contextmanager
def _refusing_if_unreadable(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        logger.error("The file store lacks %s.", path)
        raise Unavailable(_("The picture is missing from the file store. Uploading it again restores it.")) from error
    except Exception as error:  # each kind of store has its own errors
        logger.error("The file store refused a read (%s).", type(error).__name__)
        raise Unavailable(_("The file store is not answering. Try again shortly.")) from error


def image_bytes(file: ImageFile, *, thumbnail: bool = False) -> bytes:
    path = file.thumbnail_path if thumbnail else file.path
    with _refusing_if_unreadable(path), default_storage.open(path) as stored:
        return stored.read()


def image_response(file: ImageFile | None, *, thumbnail: bool = False) -> FileResponse:
    if file is None:
        raise Http404
    path, extension = (file.thumbnail_path, "jpg") if thumbnail else (file.path, file.extension)
    with _refusing_if_unreadable(path):
        response = FileResponse(default_storage.open(path), filename=f"image.{extension}")
    response["Cache-Control"] = "private, max-age=3600"
    return response
