"""Folders of PNG masks: IMAGE/RATER/QUESTION.png."""

import io
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np
from PIL import Image, UnidentifiedImageError

from concordance.errors import InputError
from concordance.pictures.archives import Entry
from concordance.pictures.limits import check_pixels, too_many_pixels
from concordance.regions.files.found import FoundMarks, about
from concordance.regions.masks import Mask
from concordance.report.language import gettext as _

RATERS_FOLDER = "raters"
_NOWHERE = r"[/\\\x00-\x1f]|^\.|%(?=[0-9A-F]{2})"
_NOT_ON_WINDOWS = r'[:*?"<>|]|[. ]$'
_ESCAPE = re.compile("%[0-7][0-9A-F]")


def file_name(name: str, *, portable: bool = False) -> str:
    """What a file's name cannot hold is written as in a URL, and read back. `portable` also allows for Windows."""
    unsafe = f"{_NOWHERE}|{_NOT_ON_WINDOWS}" if portable else _NOWHERE
    return re.sub(unsafe, lambda found: f"%{ord(found[0]):02X}", name)


def read_png_folder(entries: Sequence[Entry]) -> FoundMarks:
    """Of an export, which also has consensus masks, only the raters' are read."""
    found = FoundMarks(_("a folder of PNG masks"))
    masks = [entry for entry in entries if entry.path.lower().endswith(".png")]
    if exported := [entry for entry in masks if PurePosixPath(entry.path).parts[-4:-3] == (RATERS_FOLDER,)]:
        masks, found.unlisted_is_absent = exported, False
    folders, seen = {PurePosixPath(entry.path).parts[:-3] for entry in masks}, set()
    for entry in masks:
        with about(entry.path):
            parts = PurePosixPath(entry.path[: -len(".png")]).parts
            if len(parts) < 3 or len(folders) > 1:
                raise InputError(_("Masks must lie in one folder, each as IMAGE/RATER/QUESTION.png."))
            if parts in seen:
                raise InputError(_("There are two masks of this name."))
            seen.add(parts)
            image, rater, question = (_ESCAPE.sub(lambda code: unquote(code[0]), part) for part in parts[-3:])
            mask = Mask.of_array(_marked(open_png(entry.read())))
            found.add(image, rater, question, mask)
            found.unlisted_is_absent &= mask.area > 0
    if others := len(entries) - len(masks):
        found.passed_over[_("other files")] = others
    return found


def open_png(content: bytes) -> Image.Image:
    try:
        picture = Image.open(io.BytesIO(content), formats=["PNG"])
        check_pixels(*picture.size)
        picture.load()
    except Image.DecompressionBombError:
        raise too_many_pixels() from None
    except (UnidentifiedImageError, OSError, SyntaxError):
        raise InputError(_("It is not a PNG file, or it is damaged.")) from None
    return picture


def _marked(picture: Image.Image) -> np.ndarray:
    """What is neither black nor see-through; or, where there is nothing else, black ink on a see-through ground."""
    if picture.mode == "P" or picture.has_transparency_data:
        picture = picture.convert("RGBA")
    coloured = np.atleast_3d(np.asarray(picture))[..., :3].max(axis=2) != 0
    if picture.mode == "RGBA" and not (opaque := np.asarray(picture.getchannel("A"), bool)).all():
        return opaque & coloured if (opaque & coloured).any() else opaque
    if picture.mode in ("RGB", "RGBA") and picture.getcolors(256) is None:
        raise InputError(_("It has too many colours for a mask. Is it a photograph, or a mask laid over one?"))
    return coloured


def mask_png(mask: Mask) -> bytes:
    """Eight bits, since every loader reads those: 255 is marked."""
    return grey_png(mask.to_array().view(np.uint8) * np.uint8(255))


def grey_png(levels: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(levels).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()
