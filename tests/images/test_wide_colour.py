"""HEIF with the PQ or HLG curve, or BT.2020 primaries."""

import io

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from concordance.pictures.wide_colour import decode_to_srgb
from tests.images.samples import cleaned

# Three skin tones, a vessel's red, a blue-gray and mid grey.
SRGB = [(224, 172, 150), (141, 85, 36), (70, 45, 35), (200, 60, 70), (110, 130, 160), (118, 118, 118)]
# The same as ten-bit codes, by primaries and curve. From colour-science 0.4.7, with white at 203 cd/m².
CODES = {
    (9, 16): [(543, 507, 477), (429, 368, 263), (304, 264, 233), (493, 349, 334), (424, 439, 481), (421, 421, 421)],
    (9, 18): [(693, 618, 548), (483, 347, 182), (265, 205, 164), (628, 304, 278), (447, 486, 589), (447, 447, 447)],
    (9, 14): [(803, 671, 574), (441, 301, 124), (185, 126, 85), (626, 264, 235), (427, 468, 588), (420, 420, 420)],
    (9, 13): [(826, 706, 617), (493, 361, 188), (248, 189, 148), (665, 325, 296), (480, 518, 630), (473, 473, 473)],
    (12, 16): [(554, 504, 476), (446, 364, 261), (316, 261, 232), (518, 327, 334), (414, 440, 482), (421, 421, 421)],
}
SIDE = 32
ROUNDING = 3  # levels of 255, lost to YCbCr in the HEIF and again in the stored JPEG


def heif(patches, primaries=9, curve=16, matrix=9, **options):
    codes = np.array([patches], dtype=np.uint16).repeat(SIDE, axis=0).repeat(SIDE, axis=1) << 6
    mode = {1: "I;16", 3: "RGB;16", 4: "RGBA;16"}[codes.shape[2]]
    buffer = io.BytesIO()
    pillow_heif.from_bytes(mode, (codes.shape[1], SIDE), codes.tobytes()).save(
        buffer,
        quality=-1,
        chroma=444,
        color_primaries=primaries,
        transfer_characteristics=curve,
        matrix_coefficients=matrix,
        **options,
    )
    return buffer.getvalue()


def patches_of(data):
    return np.asarray(cleaned(data), dtype=int)[SIDE // 2 :: SIDE, SIDE // 2 :: SIDE].reshape(-1, 3)


@pytest.mark.parametrize(("primaries", "curve"), CODES)
def test_colours_come_out_as_an_independent_library_gives_them(primaries, curve):
    as_rgb = heif(CODES[primaries, curve], primaries, curve, matrix=0)
    exact = decode_to_srgb(as_rgb, {"color_primaries": primaries, "transfer_characteristics": curve})
    assert np.abs(np.asarray(exact, dtype=int)[0, ::SIDE] - SRGB).max() <= 1
    assert np.abs(patches_of(heif(CODES[primaries, curve], primaries, curve)) - SRGB).max() <= ROUNDING


def test_highlights_keep_their_order_and_hue_and_leave_the_skin_alone():
    white, brighter, glare, bright_skin = (594,) * 3, (668,) * 3, (769,) * 3, (661, 623, 590)  # the last is 3 × skin
    shown = patches_of(heif([*CODES[9, 16], white, brighter, glare, bright_skin]))
    assert np.abs(shown[:6] - SRGB).max() <= ROUNDING
    assert 240 < shown[6, 0] < shown[7, 0] < shown[8, 0] == 255
    assert shown[9] / shown[9, 0] == pytest.approx(np.array(SRGB[0]) / SRGB[0][0], abs=0.02)


def test_a_sideways_one_is_turned_once():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    data = heif(CODES[9, 16], exif=exif.tobytes())
    assert cleaned(data).size == (SIDE, 6 * SIDE)
    assert np.abs(patches_of(data) - SRGB).max() <= ROUNDING


def test_grey_and_transparent_ones_are_read():
    assert np.abs(patches_of(heif([(421,), (421,)])) - 118).max() <= ROUNDING
    shown = patches_of(heif([(*CODES[9, 16][0], 1023), (0, 0, 0, 0)]))
    assert np.abs(shown - [SRGB[0], (255, 255, 255)]).max() <= ROUNDING
