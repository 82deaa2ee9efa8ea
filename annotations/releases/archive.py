"""Write a release's ZIP."""

import hashlib
import json
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from functools import partial
from itertools import chain
from typing import IO, Any

import numpy as np
from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from annotations.releases import readme
from annotations.releases.croissant import croissant
from annotations.releases.masks import mask_files
from annotations.releases.models import Release
from annotations.releases.published_snapshot import PublishedSnapshot
from annotations.releases.software import software
from annotations.releases.split_counts import answers_by_split
from annotations.releases.tables import picture_files, tables_of
from annotations.studies.rounds import truth_round
from concordance.errors import InputError
from concordance.learning.splits import SPLITS
from concordance.tables import csv_chunks
from concordance.to_json import to_json
from concordance.truth.inference import IMAGE_AIDED, STATUSES

Progress = Callable[[int, int, str], None]


class MissingPicture(InputError):
    pass


class _Archive:
    """Keeps the SHA-256 of each file that it is given."""

    def __init__(self, zip_file: zipfile.ZipFile, at: datetime) -> None:
        self.zip_file, self.at = zip_file, at
        self.digests: dict[str, str] = {}

    def add(self, path: str, chunks: Iterable[bytes], compression: int = zipfile.ZIP_DEFLATED) -> None:
        entry, digest = zipfile.ZipInfo(path, self.at.timetuple()[:6]), hashlib.sha256()
        entry.compress_type, entry.external_attr = compression, 0o100644 << 16
        with self.zip_file.open(entry, "w") as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
        self.digests[path] = digest.hexdigest()

    def add_file(self, path: str, file: IO[bytes]) -> None:
        """One that is compressed already."""
        file.seek(0)
        self.add(path, iter(partial(file.read, 2**20), b""), zipfile.ZIP_STORED)

    def read(self, path: str) -> bytes | None:
        return self.zip_file.read(path) if path in self.digests else None

    def add_json(self, path: str, data: object) -> None:
        self.add(path, [json.dumps(data, allow_nan=False, indent=2).encode(), b"\n"])


def write_archive(
    file: IO[bytes],
    release: Release,
    published: PublishedSnapshot,
    splits: Sequence[str],
    *,
    at: datetime,
    progress: Progress,
) -> dict[str, Any]:
    """Returns the release's summary."""
    from annotations.releases import parquet  # Arrow is large, and only a worker needs it

    tables = list(tables_of(published, splits, with_pictures=release.include_images))
    pictures = [
        (name, picture.path, path)
        for name, entry in zip(published.images, published.entries, strict=True)
        if release.include_images
        for path, picture in picture_files(entry).items()
    ]
    steps, summary = len(tables) + len(pictures), _summary(release, published, splits, len(pictures))
    with zipfile.ZipFile(file, "w") as zip_file:
        archive = _Archive(zip_file, at)
        for step, table in enumerate(tables):
            progress(step, steps, _("Writing the tables"))
            with tempfile.TemporaryFile() as typed:
                header = [column.name for column in table.columns]
                archive.add(table.file, csv_chunks(chain([header], parquet.copied_to(typed, table))))
                archive.add_file(table.typed_file, typed)
        for step, (name, stored_path, path) in enumerate(pictures, start=len(tables)):
            progress(step, steps, _("Adding the pictures"))
            try:
                with default_storage.open(stored_path) as stored:
                    archive.add(path, stored.chunks(), zipfile.ZIP_STORED)
            except FileNotFoundError:
                raise MissingPicture(_("The picture of %s is missing from the file store.") % name) from None
        if published.regions:
            for path, content in mask_files(published).files():
                progress(steps, steps, _("Adding the masks"))
                archive.add(path, [content])
            archive.add_json("regions.json", to_json(published.regions))
        for path, shard in parquet.data_files(published, splits, archive.read, with_pictures=bool(pictures)):
            progress(steps, steps, _("Storing the release"))
            archive.add_file(path, shard)

        study = published.study
        archive.add_json("protocol.json", study.protocol.to_dict())
        archive.add_json("statistics.json", published.analysis.to_dict())
        archive.add_json("settings.json", _settings(published))
        identity = {"study": study.slug, "title": study.title, "number": release.number, "revision": study.revision}
        archive.add_json("release.json", {**identity, "built_at": at.isoformat(), "software": software(), **summary})
        texts = {"about": readme.about(release, published), "citation": readme.citation(release, at)}
        archive.add_json("croissant.json", croissant(release, at=at, tables=tables, digests=archive.digests, **texts))
        archive.add(
            "README.md",
            [readme.readme(release, published, at=at, tables=tables, splits=splits, pictures=len(pictures)).encode()],
        )
        archive.add("SHA256SUMS", [f"{digest}  {path}\n".encode() for path, digest in sorted(archive.digests.items())])
    return summary


def _settings(published: PublishedSnapshot) -> dict[str, Any]:
    """What `analyze --settings-file` reads."""
    snapshot, compared = published.snapshot, published.snapshot.agreement_images
    return {
        "method": published.analysis.method,
        "anchor": published.analysis.settings.anchor,
        "seniority": snapshot.seniority,
        "agreement_images": None
        if compared is None
        else [name for name, chosen in zip(snapshot.labels.images, compared.tolist(), strict=True) if chosen],
        "uncorrected": [asdict(reading) for reading in snapshot.uncorrected],
        **({"decisions": decisions} if (decisions := _decisions(published)) else {}),
        **({"pictures": _evidence(published)} if published.study.method == IMAGE_AIDED else {}),
    }


def _decisions(published: PublishedSnapshot) -> dict[str, dict[str, str]]:
    """Those that can calibrate a question."""
    images, protocol = published.snapshot.labels.images, published.study.protocol
    return {
        key: {images[row]: protocol.question(key).levels[codes[row]] for row in np.flatnonzero(codes >= 0).tolist()}
        for key, codes in published.computation.fit.material.decided.items()
    }


def _evidence(published: PublishedSnapshot) -> dict[str, Any]:
    images = published.snapshot.labels.images
    return {
        key: {
            "worth": each.worth,
            "reason": each.reason,
            "scores": {images[row]: each.scores[row].tolist() for row in np.flatnonzero(each.has_say).tolist()},
        }
        for key, each in published.inputs.pictures.items()
    }


def _summary(release: Release, published: PublishedSnapshot, splits: Sequence[str], pictures: int) -> dict[str, Any]:
    analysis, sizes, reference = published.analysis, Counter(splits), published.snapshot.reference
    return {
        "images": len(published.images),
        "images_read": analysis.images_read,
        "pictures": pictures,
        "raters": len(analysis.raters),
        "readings": analysis.readings,
        "anonymous_votes": analysis.anonymous_votes,
        "repeats": analysis.repeats,
        "references": len(reference.images) if reference else 0,
        "answers": {status: published.answers_with_status(status) for status in STATUSES},
        "splits": {split: sizes[split] for split in SPLITS},
        "answers_by_split": answers_by_split(published, splits),
        "stratified": release.stratified,
        **({"picture_changes": len(published.picture_changes)} if analysis.method == IMAGE_AIDED else {}),
        "validation_percent": release.validation_percent,
        "test_percent": release.test_percent,
        "method": analysis.method,
        "anchor": analysis.settings.anchor,
        **({"truth_round": truth_round(published.study).number} if len(published.design.rounds) > 1 else {}),
        "study_open": published.study.closed_at is None,
        "fleiss_kappa": {key: question.fleiss_kappa.to_dict() for key, question in analysis.categorical.items()},
    }
