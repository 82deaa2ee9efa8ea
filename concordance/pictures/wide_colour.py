"""Bring a HEIF picture of high dynamic range or BT.2020 primaries to sRGB. The codes are those of ITU-T H.273."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image

BT2020, DISPLAY_P3 = 9, 12  # primaries
LINEAR, PQ, HLG = 8, 16, 18  # curves
CAMERA_CURVES = (1, 6, 14, 15)  # BT.709's, under its four numbers

# Red, green and blue as CIE x and y.
SRGB_CORNERS = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
CORNERS = {
    BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    DISPLAY_P3: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}
D65 = (0.3127, 0.3290)

WHITE_NITS = 203  # a white card (ITU-R BT.2408), which becomes sRGB's white
HLG_PEAK_NITS, HLG_GAMMA = 1000, 1.2  # the reference display (BT.2100)
KNEE = 0.8  # of white. Darker colours are never changed to make room for highlights
PIXELS_AT_ONCE = 1_000_000

Floats = NDArray[np.floating]


def needs_conversion(nclx: Mapping[str, Any]) -> bool:
    return nclx.get("transfer_characteristics") in (PQ, HLG) or nclx.get("color_primaries") == BT2020


def decode_to_srgb(data: bytes, nclx: Mapping[str, Any]) -> Image.Image:
    """From all of the file's bits: cut to eight first, these curves would show bands on skin."""
    file = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    codes, top = np.atleast_3d(np.asarray(file)), 2 ** file.info["bit_depth"] - 1
    colours = np.broadcast_to(codes[..., : -1 if file.has_alpha else None], (*codes.shape[:2], 3))
    curve, to_xyz = nclx["transfer_characteristics"], _to_xyz(CORNERS.get(nclx["color_primaries"], SRGB_CORNERS))
    light_of = _light(np.arange(top + 1) / top, curve).astype(np.float32)
    to_srgb = np.linalg.solve(_to_xyz(SRGB_CORNERS), to_xyz).astype(np.float32)

    def linear_srgb(part: NDArray[np.integer]) -> Floats:
        light = light_of[part]
        if curve == HLG:
            luminance = light @ to_xyz[1].astype(np.float32)
            light *= (HLG_PEAK_NITS / WHITE_NITS * luminance ** (HLG_GAMMA - 1))[..., None]
        return (light @ to_srgb.T).clip(min=0)

    strips = np.array_split(colours, min(len(colours), colours.size // (3 * PIXELS_AT_ONCE) + 1))
    peak = max(float(linear_srgb(strip).max()) for strip in strips) if curve in (PQ, HLG) else 1
    picture = Image.fromarray(np.concatenate([_levels(_fit_highlights(linear_srgb(strip), peak)) for strip in strips]))
    if file.has_alpha:
        picture.putalpha(Image.fromarray((codes[..., -1] * (255 / top)).round().astype(np.uint8)))
    return picture


def _to_xyz(corners: tuple[tuple[float, float], ...]) -> Floats:
    *primaries, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*corners, D65))
    columns = np.column_stack(primaries)
    return columns * np.linalg.solve(columns, white)


def _light(signal: Floats, curve: int) -> Floats:
    """With white at 1; but HLG gives the scene's light, from 0 to 1."""
    if curve == PQ:  # SMPTE ST 2084
        root = signal ** (32 / 2523)
        nits = 10_000 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
        return nits / WHITE_NITS
    if curve == HLG:
        return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    if curve in CAMERA_CURVES:
        return np.where(signal < 0.081, signal / 4.5, ((signal + 0.099) / 1.099) ** (1 / 0.45))
    if curve == LINEAR:
        return signal
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _fit_highlights(light: Floats, peak: float) -> Floats:
    """Reinhard's curve fits all from the knee to the peak under white. A pixel's channels keep their ratio."""
    if peak <= 1:
        return light
    brightest = light.max(axis=-1, keepdims=True).clip(min=KNEE)
    above, most = (brightest - KNEE) / (1 - KNEE), (peak - KNEE) / (1 - KNEE)
    return light * (KNEE + (1 - KNEE) * above * (1 + above / most**2) / (1 + above)) / brightest


def _levels(light: Floats) -> NDArray[np.uint8]:
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return (255 * signal.clip(max=1)).round().astype(np.uint8)
