import contextlib
import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

from concordance.errors import InputError
from concordance.pictures import limits
from concordance.pictures.cleaning import clean_image
from tests.images.samples import SECRET, cleaned, difference, opened, picture, sample, saved

FORMATS = ["JPEG", "PNG", "TIFF", "BMP", "WEBP", "HEIF"]
SAMPLE_SIZES = {
    "adobe_rgb.jpg": (2000, 1072),
    "cmyk.jpg": (100, 100),
    "dicom_rgb.dcm": (320, 240),
    "dicom_ybr422.dcm": (100, 100),
    "dicom_ybr_jpeg.dcm": (100, 100),
    "dicom_ybr_multiframe.dcm": (320, 240),
    "gps_exif.jpg": (640, 480),
    "gray16.png": (32, 32),
    "iphone.heic": (2566, 3313),
    "lossy.webp": (480, 360),
    "rgb.bmp": (128, 128),
    "rgb16.png": (32, 32),
    "rgb16.tiff": (100, 40),
    "rgb8.tif": (128, 128),
    "stereo.mpo": (640, 480),
    **{f"orientation_{number}.jpg": (1200, 1800) for number in range(1, 9)},
}


def private_exif(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.Base.ImageDescription] = SECRET
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (37.0, 23.0, 5.0)
    return exif.tobytes()


def segment(marker, payload):
    return bytes([0xFF, marker]) + struct.pack(">H", len(payload) + 2) + payload


@pytest.mark.parametrize(("name", "size"), SAMPLE_SIZES.items())
def test_every_sample_becomes_one_plain_picture_and_its_thumbnail(name, size):
    clean = clean_image(sample(name))
    image, thumbnail = opened(clean.content), opened(clean.thumbnail)
    assert image.size == (clean.width, clean.height) == size
    assert image.format == {"jpg": "JPEG", "png": "PNG"}[clean.extension]
    assert (thumbnail.format, max(thumbnail.size)) == ("JPEG", 320)
    assert difference(thumbnail, image.resize(thumbnail.size, Image.Resampling.LANCZOS)) < 8
    for served in (image, thumbnail):
        assert served.mode in ("RGB", "L")
        assert all(key.startswith("jfif") for key in served.info)
    assert clean_image(clean.content).content == clean.content


@pytest.mark.parametrize("number", range(2, 9))
def test_every_orientation_of_a_photograph_comes_out_upright(number):
    upright = opened(clean_image(sample("orientation_1.jpg")).thumbnail)
    assert difference(opened(clean_image(sample(f"orientation_{number}.jpg")).thumbnail), upright) < 2


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
def test_a_sideways_photograph_with_a_position_is_upright_everywhere_and_the_position_is_gone(file_format):
    sideways = picture().transpose(Image.Transpose.ROTATE_90)
    clean = clean_image(saved(sideways, file_format, exif=private_exif(orientation=6)))
    for data in (clean.content, clean.thumbnail):
        assert difference(opened(data), picture(opened(data).size)) < 4
        assert not opened(data).getexif()
        assert SECRET.encode() not in data


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}, {"keep_rgb": True}])
def test_a_jpeg_loses_every_kind_of_metadata_and_none_of_its_pixels(options):
    plain = saved(picture(), "JPEG", **options)
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    secret, preview = SECRET.encode(), saved(picture((8, 8)), "JPEG")
    tagged = saved(picture(), "JPEG", exif=private_exif(), xmp=secret, comment=secret, icc_profile=srgb, **options)
    extras = segment(0xED, b"Photoshop 3.0\0" + secret) + segment(0xE0, b"JFXX\0\x10" + preview)
    tagged = tagged[:2] + extras + tagged[2:-2] + segment(0xFE, secret) + tagged[-2:] + preview + secret
    assert clean_image(tagged) == clean_image(plain)
    assert difference(cleaned(tagged), opened(plain)) == 0


@pytest.mark.parametrize("name", ["gps_exif.jpg", "stereo.mpo"])
def test_a_camera_jpeg_is_not_recompressed_and_holds_no_second_picture(name):
    content = clean_image(sample(name)).content
    assert difference(opened(content), opened(sample(name))) == 0
    assert content.count(b"\xff\xd8\xff") == 1


def test_the_same_pixels_in_any_lossless_file_give_the_same_bytes():
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", SECRET)
    files = [
        saved(picture(), "PNG", pnginfo=text, exif=private_exif()) + SECRET.encode(),
        saved(picture().convert("RGBA"), "PNG"),
        saved(picture(), "TIFF", description=SECRET, save_all=True, append_images=[picture((9, 9))]),
        saved(picture(), "BMP"),
        saved(picture(), "WEBP", lossless=True, xmp=SECRET.encode()),
    ]
    assert len({clean_image(file) for file in files}) == 1
    assert difference(cleaned(files[0]), picture()) == 0


def test_damaged_exif_does_not_spoil_a_good_picture():
    assert difference(cleaned(saved(picture(), "JPEG", exif=b"Exif\0\0nonsense")), picture()) < 3


def test_a_turned_jpeg_keeps_a_red_line_one_pixel_wide():
    skin = Image.new("RGB", (32, 32), (220, 180, 160))
    skin.paste((190, 30, 40), (15, 0, 16, 32))
    data = saved(skin, "JPEG", quality=100, subsampling="4:4:4", exif=private_exif(orientation=6))
    assert cleaned(data).getpixel((16, 15)) == pytest.approx((190, 30, 40), abs=4)


def adobe_rgb_as_srgb(colour):
    """By the published matrix between the two spaces, with no colour-management library."""
    linear = np.array([[1.39836, -0.39836, 0], [0, 1, 0], [0, -0.04293, 1.04293]]) @ (np.array(colour) / 255) ** 2.19922
    return tuple(255 * (1.055 * linear ** (1 / 2.4) - 0.055))


@pytest.mark.parametrize("declared_by", ["profile", "exif"])
def test_adobe_rgb_is_converted_however_the_camera_declares_it(declared_by):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    profile = opened(sample("adobe_rgb.jpg")).info["icc_profile"]
    options = {"exif": exif} if declared_by == "exif" else {"icc_profile": profile}
    data = saved(Image.new("RGB", (16, 16), (180, 90, 60)), "JPEG", quality=100, **options)
    assert cleaned(data).getpixel((8, 8)) == pytest.approx(adobe_rgb_as_srgb((180, 90, 60)), abs=2)


def test_display_p3_is_converted_whether_it_is_embedded_or_only_named():
    profile = opened(sample("iphone.heic")).info["icc_profile"]
    embedded = cleaned(saved(picture(), "PNG", icc_profile=profile))
    named = cleaned(saved(picture(), "HEIF", quality=100, chroma=444, color_primaries=12, transfer_characteristics=13))
    assert difference(named, embedded) < 1.5 < 5 < difference(embedded, picture())


def test_a_broken_colour_profile_is_ignored():
    assert difference(cleaned(saved(picture(), "PNG", icc_profile=b"nonsense")), picture()) == 0


def test_cmyk_is_not_shown_as_a_negative():
    assert difference(cleaned(saved(picture().convert("CMYK"), "JPEG", quality=95)), picture()) < 2


def test_sixteen_bit_grey_keeps_its_gradient():
    expected = np.asarray(opened(sample("gray16.png"))) / 257
    assert np.abs(np.asarray(cleaned(sample("gray16.png"))) - expected).max() <= 0.5


@pytest.mark.parametrize(("dtype", "white"), [("<u2", 65535), (">u2", 65535), ("<u2", 4095), ("i4", 10**6), ("f4", 1)])
def test_deep_grey_runs_from_black_to_white(dtype, white):
    data = saved(Image.fromarray((np.array([[0, 0.2, 1]]) * white).astype(dtype)), "TIFF")
    assert np.asarray(cleaned(data)).tolist() == [[0, 51, 255]]


@pytest.mark.parametrize(("mode", "options"), [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0})])
def test_transparent_parts_become_white(mode, options):
    assert cleaned(saved(Image.new(mode, (4, 4)), "PNG", **options)).convert("RGB").getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("image", [picture().quantize(16), picture().convert("1"), ImageOps.grayscale(picture())])
def test_palette_and_grey_pictures_look_the_same(image):
    assert difference(cleaned(saved(image, "PNG")), image) == 0


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"<html>Sign in</html>", "not an image"),
        (saved(picture(), "GIF"), "not an image in JPEG, PNG"),
        (saved(picture(), "EPS"), "not an image"),
        (b"\xff\xd8\xff\xe0", "truncated"),
    ],
    ids=["empty", "page", "gif", "postscript", "header only"],
)
def test_what_is_not_an_image_is_refused_with_its_reason(data, reason):
    with pytest.raises(InputError, match=reason):
        clean_image(data)


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_truncated_file_is_refused(file_format):
    data = saved(Image.effect_mandelbrot((256, 256), (-2, -1, 1, 1), 50).convert("RGB"), file_format)
    with pytest.raises(InputError, match="truncated"):
        clean_image(data[: len(data) * 3 // 4])


def test_a_jpeg_whose_end_was_overwritten_with_zeros_is_refused():
    with pytest.raises(InputError, match="truncated"):
        clean_image(saved(picture(), "JPEG")[:-100] + bytes(10_000))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    data = bytearray(saved(picture(), "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="120 megapixels"):
        clean_image(bytes(data))


def test_too_many_bytes_are_refused():
    with pytest.raises(InputError, match="200 MB"):
        clean_image(bytes(limits.MAX_FILE_BYTES + 1))


def test_a_jpeg_with_endless_scans_is_refused():
    data = saved(picture(), "JPEG", progressive=True)
    last_scan = data[data.rindex(b"\xff\xda") : -2]
    with pytest.raises(InputError, match="scans"):
        clean_image(data[:-2] + last_scan * 200 + data[-2:])


def test_a_fifty_megapixel_photograph_is_ordinary():
    clean = clean_image(saved(Image.new("RGB", (8688, 5792), "tan"), "JPEG"))
    assert (clean.width, clean.height, opened(clean.thumbnail).size) == (8688, 5792, (320, 213))


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from([saved(picture((24, 16)), name, exif=private_exif()) for name in FORMATS]), st.data())
def test_a_damaged_file_is_refused_or_gives_a_picture_that_opens(original, data):
    damaged = bytearray(original)
    for _ in range(3):
        damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(InputError):
        clean = clean_image(bytes(damaged))
        assert Image.open(io.BytesIO(clean.content)).convert("RGB").size == (clean.width, clean.height)
