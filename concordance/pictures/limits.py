"""How large an image or a ZIP file may be. Each limit is checked before the work that it bounds."""

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.text import thousands

MEGABYTE = 1000**2
GIGABYTE = 1000**3

# An uncompressed 50-megapixel TIFF is 150 MB; medium-format cameras and some phones give 100 to 108 megapixels.
MAX_FILE_BYTES = 200 * MEGABYTE
MAX_MARKS_BYTES = GIGABYTE
MAX_PIXELS = 120_000_000

MAX_ARCHIVE_BYTES = 10 * GIGABYTE
MAX_ARCHIVE_ENTRIES = 250_000
MAX_ARCHIVE_INDEX_BYTES = 64 * MEGABYTE
MAX_EXPANDED_BYTES = 50 * GIGABYTE
MAX_EXPANSION_RATIO = 100
# Flat test cards shrink far more than photographs do, so a small ZIP may expand this far whatever its ratio.
EXPANSION_ALWAYS_ALLOWED_BYTES = 500 * MEGABYTE


def too_many_pixels() -> InputError:
    return InputError(_("The image is too large: the limit is %s megapixels.") % (MAX_PIXELS // 1_000_000))


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(_("The file is too large: the limit is %s MB.") % (MAX_FILE_BYTES // MEGABYTE))


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_many_pixels()


def check_archive_size(size: int) -> None:
    if size > MAX_ARCHIVE_BYTES:
        raise InputError(
            _("The ZIP file is too large: the limit is %s GB. Split it.") % (MAX_ARCHIVE_BYTES // GIGABYTE)
        )


def check_archive_contents(*, entries: int, packed: int, expanded: int) -> None:
    if entries > MAX_ARCHIVE_ENTRIES:
        raise InputError(
            _("The ZIP file holds too many files: the limit is %s. Split it.") % thousands(MAX_ARCHIVE_ENTRIES)
        )
    allowed = min(MAX_EXPANDED_BYTES, max(EXPANSION_ALWAYS_ALLOWED_BYTES, MAX_EXPANSION_RATIO * packed))
    if expanded > allowed:
        raise InputError(
            _(
                "The ZIP file is too large when unpacked: %(expanded)s MB, where the limit for a file of its "
                "size is %(allowed)s MB."
            )
            % {"expanded": thousands(expanded // MEGABYTE), "allowed": thousands(allowed // MEGABYTE)}
        )
