"""A trained classifier, and how it is stored: `card.json` and `weights.npz`, in a folder or a ZIP. Never a pickle."""

import io
import json
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from concordance.errors import InputError
from concordance.labels import LabelSet
from concordance.learning.backbone import Backbone
from concordance.learning.colour import colour_table
from concordance.learning.features import VIEWS_OF_RECIPE, Features
from concordance.protocol import Protocol
from concordance.report.language import gettext as _

CARD_FILE, WEIGHTS_FILE = "card.json", "weights.npz"
MAX_FILE_BYTES = 200_000_000

Floats = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Classifier:
    """A linear head over pooled backbone features and colour features. Weights have a column per question."""

    card: dict[str, Any]
    pooled_weights: Floats
    colour_weights: Floats
    bias: Floats
    palette: Floats

    @cached_property
    def protocol(self) -> Protocol:
        return Protocol.from_dict(self.card["protocol"])

    @cached_property
    def thresholds(self) -> Floats:
        return np.array([self.card["questions"][key]["threshold"] for key in self.protocol.keys])

    def backbone(self, name: str | None = None) -> Backbone:
        """The backbone that it was trained on. `name` says where that is now, if it has moved."""
        backbone = Backbone(name or self.card["settings"]["backbone"])
        if backbone.fingerprint != self.card["settings"]["fingerprint"]:
            raise InputError(_("The weights in %s are not those that this model was trained on.") % backbone.name)
        return backbone

    def probabilities(self, features: Features) -> Floats:
        """Images × questions."""
        logits = features.pooled.mean(axis=1, dtype=np.float32) @ self.pooled_weights + self.bias
        if len(self.palette):
            logits += colour_table(features.samples, self.palette) @ self.colour_weights
        return expit(logits)

    def decide(self, images: tuple[str, ...], probabilities: Floats) -> LabelSet:
        return LabelSet(self.protocol, images, (probabilities >= self.thresholds).astype(np.int16))

    def files(self) -> dict[str, bytes]:
        weights = io.BytesIO()
        np.savez(
            weights,
            pooled_weights=self.pooled_weights,
            colour_weights=self.colour_weights,
            bias=self.bias,
            palette=self.palette,
        )
        card = json.dumps(self.card, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
        return {WEIGHTS_FILE: weights.getvalue(), CARD_FILE: card.encode()}

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.files().items():
            (folder / name).write_bytes(content)

    def zipped(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in self.files().items():
                archive.writestr(name, content)
        return buffer.getvalue()

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        if not path.exists():
            raise InputError(_("There is no model at %s.") % path)
        try:
            card = json.loads(_read(path, CARD_FILE))
            with np.load(io.BytesIO(_read(path, WEIGHTS_FILE)), allow_pickle=False) as arrays:
                if sum(member.file_size for member in arrays.zip.infolist()) > MAX_FILE_BYTES:
                    raise ValueError("too large")
                classifier = cls(card, **arrays)
            if classifier.thresholds.shape != classifier.bias.shape or not card["settings"]["fingerprint"]:
                raise ValueError("the card is another model's")
            recipe = card["recipe"]
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                _(
                    "%(path)s is not a model, or is damaged. A model is a folder or ZIP of %(card_file)s and "
                    "%(weights_file)s."
                )
                % {"path": path, "card_file": CARD_FILE, "weights_file": WEIGHTS_FILE}
            ) from error
        if recipe not in list(VIEWS_OF_RECIPE):
            raise InputError(_("%s was trained by a version that computes other features. Train it again.") % path)
        return classifier


def _read(path: Path, name: str) -> bytes:
    if path.is_dir():
        with (path / name).open("rb") as file:
            return file.read(MAX_FILE_BYTES)
    with zipfile.ZipFile(path) as archive, archive.open(name) as member:
        return member.read(MAX_FILE_BYTES)
