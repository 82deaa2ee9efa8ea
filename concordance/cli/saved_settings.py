"""The settings.json of a release, with which `analyze` repeats its statistics."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from concordance.cli.table_flags import read_json
from concordance.errors import InputError
from concordance.labels import UNANSWERED, Labels, LabelSet
from concordance.tables.files import naming
from concordance.text import listed
from concordance.truth.inference import DEFAULT_METHOD, Method, check_method
from concordance.truth.picture_evidence import PictureEvidence

HIGHEST_RANK = 1_000_000
UNCORRECTED_TYPES = {"image": str, "rater": str, "repeat": bool, "answers": dict}


@dataclass(frozen=True)
class SavedSettings:
    method: Method = DEFAULT_METHOD
    anchor: bool = False
    seniority: Mapping[str, float] = field(default_factory=dict)
    agreement_images: Sequence[str] | None = None
    uncorrected: Sequence[Mapping[str, Any]] = field(default_factory=list)
    decisions: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    pictures: Mapping[str, Mapping[str, Any]] | None = None

    def __post_init__(self) -> None:
        check_method(self.method)
        if not isinstance(self.anchor, bool):
            raise InputError('"anchor" is true or false.')
        if not isinstance(self.seniority, Mapping) or not all(
            isinstance(rank, int | float) and 0 <= rank <= HIGHEST_RANK for rank in self.seniority.values()
        ):
            raise InputError('"seniority" gives each rater a number from 0, higher for the more experienced.')
        names = [] if self.agreement_images is None else self.agreement_images
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise InputError('"agreement_images" is a list of image names, or null for every image.')
        if not isinstance(self.uncorrected, list) or not all(
            isinstance(reading, dict) and {name: type(value) for name, value in reading.items()} == UNCORRECTED_TYPES
            for reading in self.uncorrected
        ):
            raise InputError(f'"uncorrected" is a list of objects, each with {listed(list(UNCORRECTED_TYPES))}.')

    def decided(self, labels: Labels) -> LabelSet | None:
        """Stored by question and image, as the answer's text."""
        if not self.decisions:
            return None
        protocol, rows = labels.protocol, {name: row for row, name in enumerate(labels.images)}
        answers = np.full((len(rows), len(protocol.questions)), UNANSWERED, dtype=protocol.code_type)
        with _described('"decisions" gives, by question and image, one of that question\'s answers.'):
            for key, by_image in self.decisions.items():
                for image in by_image.keys() & rows.keys():
                    answers[rows[image], protocol.index(key)] = protocol.question(key).levels.index(by_image[image])
        return LabelSet(protocol, labels.images, answers)

    def evidence(self, labels: Labels) -> dict[str, PictureEvidence]:
        found = {}
        with _described('"pictures" gives each question a "worth", a "reason", and by image a score for each answer.'):
            for key, stored in (self.pictures or {}).items():
                levels = len(labels.protocol.question(key).levels)
                rows = [stored["scores"].get(name, [np.nan] * levels) for name in labels.images]
                scores = np.array(rows, dtype=float).reshape(len(rows), levels)
                if np.isinf(scores).any() or not 0 <= stored["worth"] <= HIGHEST_RANK:
                    raise ValueError
                found[key] = PictureEvidence(scores, float(stored["worth"]), stored["reason"] and str(stored["reason"]))
        return found

    def agreement_mask(self, images: Sequence[str]) -> NDArray[np.bool_] | None:
        if self.agreement_images is None:
            return None
        chosen = set(self.agreement_images)
        return np.array([name in chosen for name in images], dtype=bool)


@contextmanager
def _described(layout: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"In the settings file, {layout}") from error


def load_settings(path: str | None) -> SavedSettings:
    if path is None:
        return SavedSettings()
    names = [setting.name for setting in fields(SavedSettings)]
    with naming(path):
        data = read_json(path, "A settings file")
        if not isinstance(data, dict) or not data.keys() <= set(names):
            raise InputError(f"A settings file is an object that holds only {listed(names)}.")
        return SavedSettings(**data)
