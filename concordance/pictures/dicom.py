"""Take the first frame out of a DICOM file, leaving every tag behind."""

import io

import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.filereader import read_dataset
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi_lut, get_decoder, pixel_array

from concordance.errors import InputError
from concordance.pictures import limits
from concordance.pictures.colour import grey_levels
from concordance.report.language import gettext

HEADER_BYTES = 132


def is_dicom(data: bytes) -> bool:
    return data[HEADER_BYTES - 4 : HEADER_BYTES] == b"DICM"


def shows_recognisable_features(data: bytes) -> bool:
    """Recognizable Visual Features (0028,0302): the picture shows enough, such as a face, to identify the patient."""
    header = pydicom.dcmread(io.BytesIO(data), stop_before_pixels=True)
    return str(header.get("RecognizableVisualFeatures", "")).strip().upper() == "YES"


def first_frame(data: bytes) -> tuple[bytes | Image.Image, bytes | None]:
    """The frame, as the JPEG that the file wraps or else as pixels, and the file's colour profile."""
    dataset = _read(data)
    syntax = dataset.file_meta.TransferSyntaxUID
    profile = dataset.get("ICCProfile")
    if syntax == uid.JPEGBaseline8Bit and dataset.PhotometricInterpretation in ("YBR_FULL", "YBR_FULL_422"):
        return get_frame(dataset.PixelData, 0, number_of_frames=int(dataset.get("NumberOfFrames") or 1)), profile
    if not _can_decode(syntax) or (syntax == uid.JPEGExtended12Bit and dataset.BitsStored > 8):
        raise _unsupported(syntax)
    values = pixel_array(dataset, index=0)
    if dataset.PhotometricInterpretation.startswith("MONOCHROME"):
        return _monochrome(values, dataset), None
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        values = apply_color_lut(values, dataset)[..., :3]
        # Some devices declare a 16-bit palette and fill it with 8-bit values.
        bits = 16 if values.max() > 255 else 8
    else:
        bits = dataset.BitsStored
    return Image.fromarray((values >> max(0, bits - 8)).astype(np.uint8)), profile


def _read(data: bytes) -> pydicom.Dataset:
    file = io.BytesIO(data)
    file.seek(HEADER_BYTES)
    header = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
    # A deflated file is unpacked whole before its size can be known.
    if header.TransferSyntaxUID == uid.DeflatedExplicitVRLittleEndian:
        raise _unsupported(header.TransferSyntaxUID)
    file.seek(0)
    dataset = pydicom.dcmread(file)
    if str(dataset.get("BurnedInAnnotation", "")).strip().upper() == "YES":
        raise InputError(
            gettext(
                "This DICOM file declares burned-in annotation: its pixels may identify the patient. Export it "
                "again without the annotation."
            )
        )
    if "PixelData" not in dataset:
        raise InputError(gettext("This DICOM file holds no image, or is truncated."))
    limits.check_pixels(dataset.Columns, dataset.Rows)
    return dataset


def _can_decode(syntax: uid.UID) -> bool:
    try:
        return get_decoder(syntax).is_available
    except NotImplementedError:
        return False


def _unsupported(syntax: uid.UID) -> InputError:
    return InputError(
        gettext(
            "This DICOM file's compression (%s) is not supported. Export it uncompressed, or as baseline JPEG "
            "or JPEG 2000."
        )
        % syntax.name
    )


def _monochrome(values: np.ndarray, dataset: pydicom.Dataset) -> Image.Image:
    """Apply the file's own window, as a DICOM viewer does (PS3.3 C.11.2); without one, show all of its range."""
    shown = apply_modality_lut(values, dataset)
    if dataset.get("WindowCenter") is not None and dataset.get("WindowWidth"):
        centre, width = (float(np.ravel(dataset[key].value)[0]) for key in ("WindowCenter", "WindowWidth"))
        low, high = centre - width / 2, centre + width / 2 - 1
    elif shown.dtype == np.uint8 and dataset.BitsStored == 8:
        low, high = 0, 255
    else:
        shown = apply_voi_lut(shown, dataset) if dataset.get("VOILUTSequence") else shown
        low, high = float(shown.min()), float(shown.max())
    inverted = dataset.PhotometricInterpretation == "MONOCHROME1"
    return grey_levels(shown, high, low) if inverted else grey_levels(shown, low, high)
