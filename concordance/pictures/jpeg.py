"""Remove a JPEG's metadata without touching its compressed pixels. Markers are those of ITU-T T.81, annex B."""

import re
from collections.abc import Iterator

from concordance.errors import InputError
from concordance.report.language import gettext as _

START, END = b"\xff\xd8", b"\xff\xd9"
END_OF_IMAGE, START_OF_SCAN, JFIF, ADOBE = 0xD9, 0xDA, 0xE0, 0xEE
# Baseline, extended and progressive Huffman frames: the kinds that every browser shows.
BROWSER_FRAMES = {0xC0, 0xC1, 0xC2}
# Huffman tables, quantisation tables and the restart interval. Whatever is not listed is dropped.
PICTURE_SEGMENTS = BROWSER_FRAMES | {0xC4, 0xDB, 0xDD, START_OF_SCAN}
# Cameras and editors write about ten scans. Each costs a pass over the whole image, however few bytes it has.
MAX_SCANS = 100

# Inside compressed data FF 00 is an escaped byte and FF D0-D7 is a restart; neither starts a segment.
MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")

# These two say only how the channels are coded: as luma and chroma, or as red, green and blue.
YCBCR_HEADER = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"
RGB_HEADER = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"


def strip_metadata(data: bytes) -> bytes | None:
    """The first picture in `data` and nothing else, or None if browsers cannot show its kind of coding."""
    kept, frame, has_jfif, adobe_transform, scans = [], None, False, None, 0
    for marker, segment in _segments(data):
        if marker in PICTURE_SEGMENTS:
            kept.append(segment)
        if marker in BROWSER_FRAMES:
            frame = segment
        elif marker == JFIF and segment[4:9] == b"JFIF\x00":
            has_jfif = True
        elif marker == ADOBE and segment[4:9] == b"Adobe":
            adobe_transform = segment[15:16]
        elif marker == START_OF_SCAN and (scans := scans + 1) > MAX_SCANS:
            raise InputError(_("The JPEG has more than %s scans. Save it again as an ordinary JPEG.") % MAX_SCANS)
    if frame is None:
        return None
    channels = frame[10::3]
    declared_rgb = adobe_transform == b"\x00" if adobe_transform else channels == b"RGB"
    header = RGB_HEADER if len(channels) == 3 and declared_rgb and not has_jfif else YCBCR_HEADER
    return b"".join([START, header, *kept, END])


def _segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each marker with its segment, up to the end of the first picture. A scan includes its compressed data."""
    found = MARKER.search(data, len(START))
    while found and (marker := data[found.start() + 1]) != END_OF_IMAGE:
        start = found.start()
        end = start + 2 + max(2, int.from_bytes(data[start + 2 : start + 4]))
        found = MARKER.search(data, end)
        if marker == START_OF_SCAN:
            end = found.start() if found else len(data)
        yield marker, data[start:end]
    # An interrupted copy may be padded with zeros, which a decoder takes for the rest of the picture.
    if not found:
        raise InputError(_("The JPEG is truncated: its end is missing."))
