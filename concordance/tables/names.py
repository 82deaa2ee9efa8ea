"""How names are matched and ordered."""

import re
import unicodedata
from collections.abc import Mapping

from concordance.errors import InputError
from concordance.report.language import gettext
from concordance.tables.limits import MAX_NAME_LENGTH
from concordance.text import folded, quoted

_IMAGE_EXTENSIONS = frozenset(
    "avif bmp dcm dicom gif heic heif hif jfif jp2 jpe jpeg jpg mpo png tif tiff webp".split()  # noqa: SIM905
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_DIGITS = re.compile(r"([0-9]{1,100})")


def image_key(name: str) -> str:
    """The name by which an image is matched.

    Args:
        name: A file's name, or a cell of a table.

    Returns:
        The name, trimmed, in Unicode NFC and without extensions, so `a.jpg.png` is `a`. Case is kept.
    """
    key = unicodedata.normalize("NFC", name).strip()
    while True:
        stem, _, extension = key.rpartition(".")
        if not stem or extension.lower() not in _IMAGE_EXTENSIONS:
            return key
        key = stem.rstrip()


def natural_key(name: str) -> tuple[tuple[str | int, ...], str]:
    """How names are sorted.

    Args:
        name: Any text.

    Returns:
        A sort key that ignores case and puts `D2` before `D10`.
    """
    parts: list = _DIGITS.split(name.casefold())
    parts[1::2] = map(int, parts[1::2])
    return tuple(parts), name


def unaccented(text: str) -> str:
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", folded(text)) if not unicodedata.combining(letter)
    )


def usual_spellings(uses: Mapping[str, int]) -> dict[str, str]:
    """Each text's commonest spelling among those that differ from it only in case or spacing."""
    best: dict[str, str] = {}
    for text in sorted(uses, key=lambda text: (-uses[text], text)):
        best.setdefault(folded(text), text)
    return {text: best[folded(text)] for text in uses}


def checked_name(text: str) -> str:
    if len(text) > MAX_NAME_LENGTH:
        raise InputError(
            gettext("%(text)s is too long for a name; the limit is %(max_name_length)s characters.")
            % {"text": quoted(text), "max_name_length": MAX_NAME_LENGTH}
        )
    if "\n" in text or "\r" in text:
        raise InputError(gettext("%s runs over several lines. Look for a stray quotation mark.") % quoted(text))
    if _CONTROLS.search(text):
        raise InputError(gettext("%s holds a control character. Type the name again.") % quoted(text))
    return text
