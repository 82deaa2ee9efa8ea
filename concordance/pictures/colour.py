"""Bring any image to eight-bit sRGB or grey, which every browser shows alike."""

import io
import itertools
import struct
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageCms

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
# The many sRGB profiles in circulation differ from each other by rounding, up to this many levels of 255.
SRGB_TOLERANCE = 2

# Red, green and blue as XYZ under D50, which is how ICC profiles state them.
ADOBE_RGB_PRIMARIES = ((0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457))
ADOBE_RGB_GAMMA = 563 / 256
DISPLAY_P3_PRIMARIES = ((0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407))


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """The image in mode RGB or L, with transparent parts on white. It is the same object if nothing had to change."""
    alpha = None
    if image.mode.startswith(("I", "F")):
        image = _eight_bit_grey(image)
    elif image.has_transparency_data:
        image = image.convert("LA" if Image.getmodebase(image.mode) == "L" else "RGBA")
        alpha = image.getchannel("A")
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("L" if image.mode in ("1", "LA") else "RGB")
    if transform := _transform(profile, image.mode):
        image = transform.apply(image)
    elif image.mode == "CMYK":
        image = image.convert("RGB")
    if alpha:
        image = Image.composite(image, Image.new(image.mode, image.size, "white"), alpha)
    return image


def is_srgb(mode: str, profile: bytes | None) -> bool:
    return mode in ("L", "RGB") and _transform(profile, mode) is None


def grey_levels(values: np.ndarray, black: float, white: float) -> Image.Image:
    """Map `black` to 0 and `white` to 255."""
    levels = (values.astype(np.float32) - np.float32(black)) * np.float32(255 / ((white - black) or 1))
    return Image.fromarray(np.nan_to_num(levels, copy=False).clip(0, 255).round().astype(np.uint8))


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    values = np.asarray(image)
    if image.mode.startswith("I;16"):
        # Instruments often keep 10 or 12 bits in a 16-bit file, which would look black on the full scale.
        return grey_levels(
            values, 0, 65535 if values.max() > 4095 else max(255, 2 ** int(values.max()).bit_length() - 1)
        )
    return grey_levels(values, float(np.nanmin(values)), float(np.nanmax(values)))


@lru_cache(maxsize=8)
def _transform(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the profile is absent, is sRGB by another name, or is unusable (which browsers also ignore)."""
    if not profile:
        return None
    try:
        transform = ImageCms.buildTransform(ImageCms.ImageCmsProfile(io.BytesIO(profile)), SRGB, mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None
    if mode == "CMYK":
        return transform
    colours = np.array([list(itertools.product(range(0, 256, 15), repeat=3))], dtype=np.uint8)
    chart = Image.fromarray(colours).convert(mode)
    shift = np.asarray(transform.apply(chart), dtype=int) - np.asarray(chart.convert("RGB"))
    return transform if np.abs(shift).max() > SRGB_TOLERANCE else None


@cache
def rgb_profile(primaries: tuple[tuple[float, float, float], ...], gamma: float | None = None) -> bytes:
    """An ICC profile for a space that a camera names without embedding it: sRGB's, with these values in place."""
    profile = bytearray(SRGB.tobytes())
    count = int.from_bytes(profile[128:132])
    offsets = {tag: offset for tag, offset, _ in struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count])}

    def overwrite(offset: int, numbers: tuple[float, ...]) -> None:
        struct.pack_into(f">{len(numbers)}i", profile, offset, *(round(number * 65536) for number in numbers))

    for channel, primary in zip((b"r", b"g", b"b"), primaries, strict=True):
        overwrite(offsets[channel + b"XYZ"] + 8, primary)
        if gamma:
            # sRGB's curve is (a·x + b)^gamma from x = d up, and c·x below it.
            overwrite(offsets[channel + b"TRC"] + 12, (gamma, 1, 0, 0, 0))
    return bytes(profile)
