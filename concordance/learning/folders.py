"""Learn from a folder of images and a table, and predict for a folder: what the commands do."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from concordance.errors import InputError
from concordance.labels import Labels
from concordance.learning.backbone import Backbone
from concordance.learning.classifier import Classifier
from concordance.learning.diagnoses import diagnosis_outputs, likeliest
from concordance.learning.features import RECIPE, FeatureCache, Features, Progress, open_picture
from concordance.learning.grouping import grouping_columns, table_groups
from concordance.learning.picture_aid import check_size, evidence_for, picture_components
from concordance.learning.settings import Settings, site_backbone
from concordance.learning.targets import targets_for
from concordance.learning.training import check_learnable, train
from concordance.pictures.archives import Entry, folder_entries
from concordance.pictures.cleaning import clean_image
from concordance.pictures.fingerprints import groups_of_copies
from concordance.protocol import Protocol
from concordance.tables import LabelSetTable, image_key
from concordance.tables.image_names import match_images, shared_images
from concordance.tables.model_outputs import ANSWER_ENDING
from concordance.tables.questions import adjusted
from concordance.text import counted, listed
from concordance.truth.picture_evidence import PictureEvidence

NOT_IMAGES = (".csv", ".json", ".md", ".tsv", ".txt", ".xlsx")


class Picture(NamedTuple):
    """`position` is among the files that were asked for."""

    position: int
    digest: str
    fingerprint: bytes
    features: Features


@dataclass(frozen=True)
class Workbench:
    """Where features are cached, and who hears of progress and of anything passed over."""

    cache: Path
    progress: Progress
    note: Callable[[str], None]

    def features(self, entries: Sequence[Entry], backbone: Backbone, recipe: int = RECIPE) -> Iterator[Picture]:
        """Of each file that is an image."""
        cache = FeatureCache(self.cache, backbone, recipe)
        for position, entry in enumerate(entries):
            self.progress(position, len(entries), "Looking at images")
            try:
                image = clean_image(entry.read())
            except InputError as error:
                self.note(f"{entry.name} was passed over. {error}")
                continue
            features = cache.get(image.sha256, partial(open_picture, image.content))
            yield Picture(position, image.sha256, image.fingerprint, features)


def image_files(folder: Path) -> list[Entry]:
    entries = [entry for entry in folder_entries(folder) if not entry.name.lower().endswith(NOT_IMAGES)]
    if not entries:
        raise InputError(f"There are no images in {folder}.")
    return entries


def train_from_files(
    folder: Path,
    labels: Path,
    table: LabelSetTable,
    settings: Settings,
    bench: Workbench,
    *,
    group_column: str | None,
    diagnosis: str | None,
) -> Classifier:
    """`table` is `labels`, as `propose_training_table` reads it."""
    columns = grouping_columns(list(table.kept), group_column)
    bench.note(table.description)
    truth = table.label_set
    targets = targets_for(truth, truth.images, _to_learn(truth.protocol, diagnosis))
    files = _files_named(truth.images, image_files(folder), bench.note)
    rows = np.array([row for row in files if not np.isnan(targets.answers[row]).all()], dtype=np.intp)
    links = {role: table.kept[column] for role, column in columns.items()}
    check_learnable(targets[rows], table_groups(truth.images, links, rows))
    if columns:
        bench.note(f"Validation keeps together the images that share: {listed(columns.values())}.")
    else:
        bench.note(
            "Each image counts as its own lesion. If some share a lesion or patient, name that column in --groups."
        )

    backbone = Backbone(settings.backbone)
    rows, parts, groups = _looked_at(truth.images, links, {row: files[row] for row in rows.tolist()}, backbone, bench)
    classifier = train(Features.join(parts), targets[rows], groups, backbone, settings, bench.progress)
    data = {
        **classifier.card["data"],
        "source": folder.resolve().name,
        "grouped_by": ", ".join(columns.values()) or None,
    }
    origin = {"title": labels.name, "sha256": hashlib.sha256(labels.read_bytes()).hexdigest()}
    images = sorted(truth.images[row] for row in rows)
    return replace(classifier, card={**classifier.card, "data": data, "ground_truth": origin, "images": images})


def evidence_from_files(
    folder: Path, labels: Labels, links: Mapping[str, Sequence[str]], bench: Workbench
) -> dict[str, PictureEvidence]:
    """For an image-aided consensus. `links` may give each image's `lesion` and `patient`."""
    files = _files_named(labels.images, image_files(folder), bench.note)
    check_size(len(files))
    rows, parts, groups = _looked_at(labels.images, links, files, Backbone(site_backbone()), bench)
    return evidence_for(labels, rows, picture_components(parts), groups)


def _looked_at(
    images: Sequence[str],
    links: Mapping[str, Sequence[str]],
    files: Mapping[int, Entry],
    backbone: Backbone,
    bench: Workbench,
) -> tuple[np.ndarray, Sequence[Features], list[str]]:
    """The rows whose file is a picture, with their features and groups."""
    # In order of content, so that neither the table's order nor the files' names change the model.
    found = sorted(bench.features(list(files.values()), backbone), key=lambda picture: picture.digest)
    if not found:
        raise InputError("None of the labelled files is a readable image.")
    positions, digests, fingerprints, parts = zip(*found, strict=True)
    rows = np.array(list(files), dtype=np.intp)[list(positions)]
    digest_of = dict(zip(rows.tolist(), digests, strict=True))
    names = [digest_of.get(row, name) for row, name in enumerate(images)]
    twins = [[digests[at] for at in copies] for copies in groups_of_copies(fingerprints)]
    return rows, parts, table_groups(names, links, rows, twins)


def _to_learn(protocol: Protocol, diagnosis: str | None) -> Protocol:
    """A table's binary questions. A column of names, such as `dx`, counts only if it is asked for, or alone."""
    if diagnosis:
        return adjusted(protocol, diagnosis, {})
    if any(question.answers.are_yes_or_no for question in protocol.questions):
        return replace(protocol, diagnosis=None)
    first = next((question.key for question in protocol.categorical), None)
    return replace(protocol, diagnosis=protocol.diagnosis or first)


def _files_named(images: Sequence[str], entries: Sequence[Entry], note: Callable[[str], None]) -> dict[int, Entry]:
    """The file for each row of the table that has one. A table may give a path where the folder needs none."""
    by_key = defaultdict(list)
    for entry in entries:
        by_key[image_key(entry.name)].append(entry)
    found = match_images(images, {key: key for key in by_key})
    files, missing = {}, []
    for row, image in enumerate(images):
        matches = [entry for key in found[image] for entry in by_key[key]]
        if len(matches) > 1:
            raise InputError(
                f"{image} could be any of {listed(entry.name for entry in matches)}. Rename or remove one."
            )
        if matches:
            files[row] = matches[0]
        else:
            missing.append(image)
    for key, names in shared_images(found).items():
        raise InputError(f"{listed(names)} all fit the file {by_key[key][0].name}. Rename or remove one.")
    if not files:
        raise InputError(
            f"No image in the table is in the folder: it has names like {images[0]}, the folder {entries[0].name}."
        )
    if missing:
        note(f"The folder lacks {counted(len(missing), 'image')} of the table: {listed(missing)}.")
    return files


def predict_folder(classifier: Classifier, backbone: Backbone, folder: Path, bench: Workbench) -> list[list[object]]:
    """A header, then a row per image: its name, a probability for each question, and then the model's answers."""
    entries = image_files(folder)
    keys = [image_key(entry.name) for entry in entries]
    names = keys if len(set(keys)) == len(keys) else [entry.name for entry in entries]
    rows: list[list[object]] = [
        [names[position], *_scores_and_answers(classifier, classifier.probabilities(features)[0])]
        for position, _, _, features in bench.features(entries, backbone, classifier.card["recipe"])
    ]
    if not rows:
        raise InputError(f"None of the files in {folder} is a readable image.")
    answered = (*classifier.protocol.keys, *diagnosis_outputs(classifier.protocol))
    return [["image", *classifier.protocol.keys, *(key + ANSWER_ENDING for key in answered)], *rows]


def _scores_and_answers(classifier: Classifier, chances: np.ndarray) -> list[object]:
    by_key = dict(zip(classifier.protocol.keys, chances.tolist(), strict=True))
    diagnoses = [likeliest(keys, by_key) for keys in diagnosis_outputs(classifier.protocol).values()]
    present = (chances >= classifier.thresholds).astype(int).tolist()
    return [*(f"{chance:.6f}" for chance in chances), *present, *diagnoses]
