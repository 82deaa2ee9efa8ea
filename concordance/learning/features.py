"""What is computed once per picture and cached, so that training on another ground truth takes seconds."""

import io
import os
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from concordance.learning.backbone import Backbone
from concordance.learning.colour import Pixels, colour_sample
from concordance.learning.views import four_views, two_views

RECIPE = 2  # raise it whenever a change to views, pooling or colour gives other numbers
VIEWS_OF_RECIPE = {1: four_views, 2: two_views}  # a stored model goes on using its own
LARGEST_SIDE = 1024

Progress = Callable[[int, int, str], None]


def no_progress(done: int, total: int, message: str) -> None:
    pass


@dataclass(frozen=True, eq=False)
class Features:
    """`pooled` is images × views × backbone features; `samples` holds each image's small copy for colour features."""

    pooled: NDArray[np.float16]
    samples: Pixels

    def __len__(self) -> int:
        return len(self.pooled)

    def __getitem__(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Features":
        return Features(self.pooled[rows], self.samples[rows])

    @classmethod
    def join(cls, parts: Sequence["Features"]) -> "Features":
        return cls(np.concatenate([part.pooled for part in parts]), np.concatenate([part.samples for part in parts]))


def open_picture(content: bytes) -> Image.Image:
    """Decode a cleaned picture, at no more than the size that the views can use."""
    picture = Image.open(io.BytesIO(content))
    picture.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
    return picture.convert("RGB")


def extract(picture: Image.Image, backbone: Backbone, recipe: int = RECIPE) -> Features:
    pooled = [
        np.concatenate([layer.pooled() for layer in backbone.layers(view)])
        for view in VIEWS_OF_RECIPE[recipe](picture, backbone.step)
    ]
    return Features(np.array([pooled], dtype=np.float16), colour_sample(picture)[None])


def entry_folder(digest: str) -> str:
    """Everything cached for a picture is under one folder, so that it can be purged at once."""
    return f"features/{digest[:2]}/{digest}"


def entry_name(digest: str, fingerprint: str, recipe: int = RECIPE) -> str:
    return f"{entry_folder(digest)}/{fingerprint}-{recipe}.npz"


def read_entry(path: Path) -> Features | None:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as entry:
            return Features(entry["pooled"], entry["samples"])
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None


@dataclass(frozen=True)
class FeatureCache:
    """Features under `root`, by the picture's SHA-256 and the backbone's fingerprint."""

    root: Path
    backbone: Backbone
    recipe: int = RECIPE

    def get(self, digest: str, picture: Callable[[], Image.Image]) -> Features:
        """`picture` is called only if the entry is missing or damaged."""
        features = read_entry(self._path(digest))
        if features is None:
            features = extract(picture(), self.backbone, self.recipe)
            self.put(digest, features)
        return features

    def put(self, digest: str, features: Features) -> None:
        path = self._path(digest)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".draft-", delete=False) as draft:
            np.savez(draft, pooled=features.pooled, samples=features.samples)
        os.replace(draft.name, path)

    def _path(self, digest: str) -> Path:
        return self.root / entry_name(digest, self.backbone.fingerprint, self.recipe)
