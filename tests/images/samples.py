"""Small pictures and files for the image tests."""

import io

import numpy as np
from PIL import Image

from concordance.pictures.cleaning import clean_image
from tests.shared_data import shared

SECRET = "PATIENT-4711"


def sample(name):
    return shared(f"images/formats/{name}").read_bytes()


def picture(size=(64, 48)):
    """Smooth colours with no symmetry, so that any turn, mirror or swap of channels shows."""
    corners = np.array([[[200, 60, 50], [70, 170, 90]], [[60, 70, 190], [220, 200, 160]]], dtype=np.uint8)
    return Image.fromarray(corners).resize(size, Image.Resampling.BILINEAR)


def saved(image, file_format, **options):
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


def cleaned(data):
    return opened(clean_image(data).content)


def difference(first, second):
    """The mean difference in levels of 255."""
    return np.abs(np.asarray(first.convert("RGB"), dtype=int) - np.asarray(second.convert("RGB"))).mean()
