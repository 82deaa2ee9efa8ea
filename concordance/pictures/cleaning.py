"""Turn an uploaded file into what raters see: upright, in sRGB, and with nothing in it but the picture."""

import hashlib
import io
from dataclasses import replace

import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from concordance.errors import InputError
from concordance.pictures import colour, dicom, fingerprints, jpeg, limits, wide_colour
from concordance.pictures.cleaned import CleanImage
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow's own guard starts below our limit. It stays on, for the sizes that formats nest inside each other.
Image.MAX_IMAGE_PIXELS = limits.MAX_PIXELS

FORMAT_NAMES = gettext_noop("JPEG, PNG, TIFF, BMP, WebP, HEIC or DICOM")
THUMBNAIL_SIDE = 320

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "HEIF")
_JPEG_FORMATS = ("JPEG", "MPO")
_CAMERA_FORMATS = (*_JPEG_FORMATS, "HEIF")
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"II*\x00", b"MM\x00*")
_DAMAGED = gettext_noop("The image is truncated or damaged.")
_NCLX_DISPLAY_P3 = 12
_TURN_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def clean_image(data: bytes) -> CleanImage:
    """Clean one file, or raise InputError with the reason. The same picture gives the same bytes, whatever its tags."""
    if not data:
        raise InputError(_("The file is empty."))
    limits.check_file_size(len(data))
    try:
        if not dicom.is_dicom(data):
            return _clean_file(data)
        frame, profile = dicom.first_frame(data)
        if isinstance(frame, bytes):
            clean = _clean_file(frame, profile)
        else:
            clean = _encode(colour.to_srgb(frame, profile), "png")
        return replace(clean, is_recognisable=dicom.shows_recognisable_features(data))
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise limits.too_many_pixels() from error
    except UnidentifiedImageError as error:
        recognised = data.startswith(_SIGNATURES) or dicom.is_dicom(data)
        raise InputError(
            _(_DAMAGED) if recognised else _("The file is not an image in %s format.") % _(FORMAT_NAMES)
        ) from error
    except Exception as error:
        # Decoders report a damaged file with almost any exception, and may quote its tags in the message.
        raise InputError(_(_DAMAGED)) from error


def _clean_file(data: bytes, profile: bytes | None = None) -> CleanImage:
    with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
        limits.check_pixels(*image.size)
        if wide_colour.needs_conversion(nclx := image.info.get("nclx_profile", {})):
            return _encode(colour.to_srgb(wide_colour.decode_to_srgb(data, nclx), None), "jpg")  # decoded upright
        stripped = jpeg.strip_metadata(data) if image.format in _JPEG_FORMATS else None
        if not stripped:
            # Loading turns a TIFF upright and finds the EXIF block that may follow a PNG's pixels.
            image.load()
        orientation, exif_says_adobe_rgb = _read_exif(image)
        profile = profile or image.info.get("icc_profile") or _named_profile(image, exif_says_adobe_rgb)
        turn = _TURN_UPRIGHT.get(orientation)
        if stripped and turn is None and colour.is_srgb(image.mode, profile):
            return _keep_jpeg(image, stripped)
        picture = colour.to_srgb(image, profile)
        upright = picture if turn is None else picture.transpose(turn)
        return _encode(upright, "jpg" if image.format in _CAMERA_FORMATS else "png")


def _read_exif(image: Image.Image) -> tuple[int, bool]:
    """The orientation, and whether a camera marked the file as Adobe RGB. Damaged tags do not spoil a good picture."""
    orientation = 1
    try:
        exif = image.getexif()
        orientation = int(exif.get(ExifTags.Base.Orientation, 1))
        if exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace) != 0xFFFF:
            return orientation, False
        return orientation, exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
    except Exception:
        return orientation, False


def _named_profile(image: Image.Image, adobe_rgb: bool) -> bytes | None:
    if adobe_rgb:
        return colour.rgb_profile(colour.ADOBE_RGB_PRIMARIES, colour.ADOBE_RGB_GAMMA)
    if image.info.get("nclx_profile", {}).get("color_primaries") == _NCLX_DISPLAY_P3:
        return colour.rgb_profile(colour.DISPLAY_P3_PRIMARIES)
    return None


def _keep_jpeg(image: Image.Image, stripped: bytes) -> CleanImage:
    width, height = image.size
    # Decoding at a fraction of the size still reads all of the data, so truncation is noticed.
    image.draft(image.mode, (2 * THUMBNAIL_SIDE, 2 * THUMBNAIL_SIDE))
    return _described(stripped, "jpg", image, width, height)


def _encode(picture: Image.Image, extension: str) -> CleanImage:
    if extension == "jpg":
        # Full-resolution colour: thin vessels and small blue-gray dots are the first things that subsampling blurs.
        content = _save(picture, "JPEG", quality=97, subsampling="4:4:4")
    else:
        content = _save(picture, "PNG", compress_level=3)
    return _described(content, extension, picture, *picture.size)


def _described(content: bytes, extension: str, picture: Image.Image, width: int, height: int) -> CleanImage:
    thumbnail, sha256 = _thumbnail(picture, width, height), hashlib.sha256(content).hexdigest()
    return CleanImage(content, extension, width, height, thumbnail, sha256, fingerprints.fingerprint_of(thumbnail))


def _thumbnail(picture: Image.Image, width: int, height: int) -> bytes:
    scale = THUMBNAIL_SIDE / max(width, height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return _save(
        picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=3), "JPEG", quality=85, subsampling="4:4:4"
    )


def _save(picture: Image.Image, file_format: str, **options: int | str) -> bytes:
    picture.load()
    # Pillow copies comments, profiles and transparency from `info` into the files that it writes.
    picture.info = {}
    buffer = io.BytesIO()
    picture.save(buffer, file_format, **options)
    return buffer.getvalue()
