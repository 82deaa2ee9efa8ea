"""Which encoding a file of text has, and its text."""

import codecs
import re
from itertools import islice

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables.book import SAVE_AS
from concordance.text import quoted, thousands

# A table holds too few letters to tell more encodings apart. Any other has to be named.
_DETECTED = ("utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252")
_SAMPLE_WORDS = 10_000
_FROM_AN_ACCENT = re.compile(rb"[\x80-\xff][A-Za-z\x80-\xff]*")
# These tip a close call to Windows-1252. Without them, half of all lists of Spanish names read "Muńoz" for "Muñoz".
_WESTERN_WORDS = b"imagen de la lesion y la respuesta del evaluador "
# A whole Latin or Cyrillic word in UTF-8. Shorter or other ones also arise by chance in a Windows encoding.
_UTF_8_WORD = re.compile(rb"(?=.{4})(?:[A-Za-z]|[\xc3-\xc5][\x80-\xbf])+|(?:[\xd0\xd1][\x80-\xbf]){3,}")
# Python also has codecs that are no character sets, such as punycode and base64.
_CHARACTER_SETS = re.compile(r"utf-(8|16|32)|ascii|cp\d|iso8859|mac-|koi8|tis-|gb|big5|euc_|shift_jis")


def detected_encoding(data: bytes) -> str:
    """chardet weighs only the start of a file, where a table may have no accent, so it is shown the accented words."""
    if data.isascii():
        return "utf-8"
    import chardet  # slow to import

    ends = islice(_FROM_AN_ACCENT.finditer(data), _SAMPLE_WORDS)
    words = dict.fromkeys(_letters_before(data, end.start()) + end[0] for end in ends)
    sample = b" ".join([*words, _WESTERN_WORDS])
    encoding = chardet.detect(sample, include_encodings=_DETECTED, compat_names=False)["encoding"]
    if encoding is None:
        raise _not_text()
    if encoding.startswith("cp") and any(map(_UTF_8_WORD.fullmatch, words)):
        return "utf-8"  # rows from two programs: `decoded` names the odd line, so that no José also becomes a JosÃ©
    return encoding


def _letters_before(data: bytes, place: int) -> bytes:
    return re.split(rb"[^A-Za-z]", data[max(place - 20, 0) : place])[-1]


def codec_name(encoding: str) -> str:
    """An encoding that a user named, under Python's name for it."""
    try:
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        name = ""
    if not _CHARACTER_SETS.match(name):
        raise InputError(_("There is no encoding %s. Name one such as UTF-8 or Windows-1252.") % quoted(encoding))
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
            _(
                "Line %(line)s is not text in %(encoding_title)s. Type its accented letters again and save the "
                "file as UTF-8, or name the file's encoding."
            )
            % {"line": thousands(line), "encoding_title": encoding_title(codec)}
        ) from None
    if "\0" in text:
        raise _not_text()
    return text.removeprefix("\ufeff")


def _not_text() -> InputError:
    return InputError(_("This is not text. %s") % _(SAVE_AS))
