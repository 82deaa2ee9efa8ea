"""Which encoding a file of text has, and its text."""

import codecs
import re
from itertools import islice

import chardet

from concordance.errors import InputError
from concordance.tables.book import SAVE_AS
from concordance.tables.names import quoted

# A table holds too few letters to tell more encodings apart. Any other has to be named.
_DETECTED = ("utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252")
_SAMPLE_RUNS = 10_000
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
# Python also has codecs that are no character sets, such as punycode and base64.
_CHARACTER_SETS = re.compile(r"utf-(8|16|32)|ascii|cp\d|iso8859|mac-|koi8|tis-|gb|big5|euc_|shift_jis")


def detected_encoding(data: bytes) -> str:
    """chardet weighs only the start of a file, where a table may have no accent, so it is shown the accents."""
    runs = islice(_NOT_ASCII.finditer(data), _SAMPLE_RUNS)
    sample = b"".join(dict.fromkeys(data[max(run.start() - 1, 0) : run.end() + 1] + b"\n" for run in runs))
    encoding = chardet.detect(sample, include_encodings=_DETECTED, compat_names=False)["encoding"]
    if encoding is None:
        raise _not_text()
    return encoding


def codec_name(encoding: str) -> str:
    """An encoding that a user named, under Python's name for it."""
    try:
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        name = ""
    if not _CHARACTER_SETS.match(name):
        raise InputError(f"There is no encoding {quoted(encoding)}. Name one such as UTF-8 or Windows-1252.")
    return name


def encoding_title(codec: str) -> str:
    """A codec under the name that spreadsheet programs show."""
    return codec.removesuffix("-sig").upper().replace("CP125", "Windows-125").replace("ISO8859", "ISO-8859")


def decoded(data: bytes, codec: str) -> str:
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        if b"\0" in data and not codec.startswith(("utf-16", "utf-32")):
            raise _not_text() from None
        line = data[: error.start].decode(codec, "replace").count("\n") + 1
        raise InputError(
            f"Line {line:,} is not text in {encoding_title(codec)}. Name the file's encoding, or save it as UTF-8."
        ) from None
    if "\0" in text:
        raise _not_text()
    return text.removeprefix("\ufeff")


def _not_text() -> InputError:
    return InputError(f"This is not text. {SAVE_AS}")
