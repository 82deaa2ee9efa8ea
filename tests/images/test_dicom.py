import io

import numpy as np
import pydicom
import pytest
from pydicom import uid

from concordance.errors import InputError
from concordance.pictures.cleaning import clean_image
from tests.images.samples import SECRET, cleaned, difference, opened, picture, sample, saved

RAMP = np.array([[1000, 1200, 2000]], dtype=np.uint16)


def dicom_file(pixels, interpretation, syntax=uid.ExplicitVRLittleEndian, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.DermoscopicPhotographyImageStorage
    dataset.PatientName = SECRET
    dataset.set_pixel_data(np.asarray(pixels), interpretation, 8 * np.asarray(pixels).itemsize)
    if syntax == uid.RLELossless:
        dataset.compress(syntax)
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.update(tags)
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.RLELossless])
def test_only_the_pixels_leave_a_dicom_file(syntax):
    assert clean_image(dicom_file(picture(), "RGB", syntax)) == clean_image(saved(picture(), "PNG"))


def test_a_wrapped_jpeg_is_unwrapped_without_recompression_or_its_own_tags():
    frames = pydicom.encaps.encapsulate([saved(picture(), "JPEG", comment=SECRET)])
    data = dicom_file(
        picture(), "RGB", uid.JPEGBaseline8Bit, PhotometricInterpretation="YBR_FULL_422", PixelData=frames
    )
    assert clean_image(data) == clean_image(saved(picture(), "JPEG"))


def test_the_files_colour_profile_is_applied():
    profile = opened(sample("adobe_rgb.jpg")).info["icc_profile"]
    as_png = saved(picture(), "PNG", icc_profile=profile)
    assert clean_image(dicom_file(picture(), "RGB", ICCProfile=profile)) == clean_image(as_png)


@pytest.mark.parametrize("name", ["dicom_ybr422.dcm", "dicom_ybr_jpeg.dcm"])
def test_luma_and_chroma_become_the_right_colour_bars(name):
    bars = cleaned(sample(name))
    assert np.abs(np.array([bars.getpixel((50, y)) for y in (4, 24, 44)]) - 255 * np.eye(3)).max() < 8


def test_the_first_of_several_frames_is_taken():
    assert difference(cleaned(dicom_file(np.stack([picture(), np.zeros_like(picture())]), "RGB")), picture()) == 0


def test_sixteen_bit_colour_is_scaled():
    assert difference(cleaned(dicom_file(np.asarray(picture(), dtype=np.uint16) * 257, "RGB")), picture()) == 0


@pytest.mark.parametrize(
    ("interpretation", "tags", "expected"),
    [
        ("MONOCHROME2", {}, [0, 51, 255]),
        ("MONOCHROME1", {}, [255, 204, 0]),
        ("MONOCHROME2", {"WindowCenter": [1128, 9], "WindowWidth": [256, 9]}, [0, 200, 255]),
        (
            "MONOCHROME2",
            {"WindowCenter": 128, "WindowWidth": 256, "RescaleSlope": 1, "RescaleIntercept": -990},
            [10, 210, 255],
        ),
    ],
)
def test_grey_is_shown_as_a_viewer_shows_it(interpretation, tags, expected):
    assert np.asarray(cleaned(dicom_file(RAMP, interpretation, **tags))).tolist() == [expected]


def test_a_palette_is_applied():
    palette = np.array([[200, 10], [100, 20], [50, 30]], dtype="<u2") * 257
    tags = {}
    for channel, levels in zip(("Red", "Green", "Blue"), palette, strict=True):
        tags[f"{channel}PaletteColorLookupTableDescriptor"] = [2, 0, 16]
        tags[f"{channel}PaletteColorLookupTableData"] = levels.tobytes()
    data = dicom_file(np.array([[0, 1]], dtype=np.uint8), "PALETTE COLOR", **tags)
    assert np.asarray(cleaned(data)).tolist() == [[[200, 100, 50], [10, 20, 30]]]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"BurnedInAnnotation": "YES"}, "burned-in annotation"),
        ({"Rows": 60_000, "Columns": 60_000}, "megapixels"),
        ({"syntax": uid.DeflatedExplicitVRLittleEndian}, "not supported"),
        ({"syntax": uid.MPEG4HP41, "PixelData": pydicom.encaps.encapsulate([b"film"])}, "not supported"),
        ({"PixelData": bytes(100)}, "truncated"),
    ],
)
def test_a_dicom_file_is_refused_with_its_reason(options, reason):
    with pytest.raises(InputError, match=reason):
        clean_image(dicom_file(picture(), "RGB", **options))
