"""A release's typed files, in Parquet. A reader of CSV would take the name 001 for 1, and the answer None for none."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from annotations.database import batches
from annotations.releases.masks import consensus_mask_path
from annotations.releases.published_snapshot import PublishedSnapshot
from annotations.releases.tables import Table, owners, picture_files
from concordance.learning.splits import SPLITS
from concordance.protocol import Question
from concordance.truth.inference import STATUSES

TYPES = {"Text": pa.string(), "Integer": pa.int64(), "Float": pa.float64()}
PICTURE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
IMAGE_FEATURE = {"_type": "Image"}
ROWS_AT_ONCE, ROWS_WITH_PICTURES = 20_000, 16
SHARD_BYTES = 500_000_000

Rows = Sequence[int]
Read = Callable[[str], bytes | None]  # a file of the release, if it has that


def copied_to(file: IO[bytes], table: Table) -> Iterator[Sequence[Any]]:
    """The table's rows, which are written to `file` as they pass."""
    schema = pa.schema([(column.name, TYPES[column.type]) for column in table.columns])
    with pq.ParquetWriter(file, schema) as writer:
        for batch in batches(table.rows, ROWS_AT_ONCE):
            writer.write_batch(
                pa.record_batch(list(map(_typed, zip(*batch, strict=True), schema.types)), schema=schema)
            )
            yield from batch


def _typed(cells: Sequence[Any], kind: pa.DataType) -> pa.Array:
    return pa.array([None if cell == "" else cell for cell in cells] if "" in cells else cells).cast(kind)


@dataclass(frozen=True)
class _Field:
    """`feature` is how Hugging Face's `datasets` reads it, where its type does not say."""

    name: str
    type: pa.DataType
    values: Callable[[Rows], Any]
    feature: object = None


def data_files(
    published: PublishedSnapshot, splits: Sequence[str], read: Read, *, with_pictures: bool
) -> Iterator[tuple[str, IO[bytes]]]:
    """The paths and contents of what `datasets.load_dataset` reads: a row per image, in shards of each split."""
    fields = list(_fields(published, read, with_pictures))
    features = {"info": {"features": {field.name: field.feature for field in fields if field.feature}}}
    schema = pa.schema([(field.name, field.type) for field in fields], {"huggingface": json.dumps(features)})
    at_once = ROWS_WITH_PICTURES if with_pictures or published.regions else ROWS_AT_ONCE
    for split in SPLITS:
        waiting = list(batches((row for row, own in enumerate(splits) if own == split), at_once))[::-1]
        shard = 0
        while waiting:
            with tempfile.TemporaryFile() as file:
                with pq.ParquetWriter(file, schema) as writer:
                    while waiting and file.tell() < SHARD_BYTES:
                        rows = waiting.pop()
                        columns = [pa.array(field.values(rows), field.type) for field in fields]
                        writer.write_batch(pa.record_batch(columns, schema=schema))
                yield f"data/{split}-{shard:05}.parquet", file
            shard += 1


def _picked(values: Sequence[Any]) -> Callable[[Rows], list[Any]]:
    return lambda rows: [None if values[row] == "" else values[row] for row in rows]


def _fields(published: PublishedSnapshot, read: Read, with_pictures: bool) -> Iterator[_Field]:
    entries, protocol = published.entries, published.study.protocol

    def picture(path: str) -> dict[str, Any] | None:
        content = read(path)
        return None if content is None else {"bytes": content, "path": path}

    def pictures(rows: Rows, which: slice) -> list[list[Any]]:
        return [list(map(picture, list(picture_files(entries[row]))[which])) for row in rows]

    def masks(question: Question, rows: Rows) -> list[Any]:
        return [picture(consensus_mask_path(entries[row], question)) for row in rows]

    if with_pictures:
        yield _Field(
            "image", PICTURE, lambda rows: [own[0] if own else None for own in pictures(rows, slice(1))], IMAGE_FEATURE
        )
        if any(len(entry.pictures) > 1 for entry in entries):
            yield _Field("further_images", pa.list_(PICTURE), partial(pictures, which=slice(1, None)), [IMAGE_FEATURE])
    yield _Field("image_id", pa.string(), _picked(published.images))
    for question in protocol.questions:
        yield from _answer_fields(published, question)
        if question.answers.are_drawn:
            yield _Field(_beside(published, question.key, "mask"), PICTURE, partial(masks, question), IMAGE_FEATURE)
    for name, values in zip(("lesion", "patient"), owners(entries), strict=True):
        yield _Field(name, pa.string(), _picked(values))
    for name, kind in (("age", "Integer"), ("sex", "Text"), ("site", "Text")):
        if name not in protocol.keys:
            yield _Field(name, TYPES[kind], _picked([getattr(entry, name) for entry in entries]))


def _beside(published: PublishedSnapshot, key: str, ending: str) -> str:
    """The name of a further column of a question. It gives way to a question of that name."""
    name = f"{key}_{ending}"
    while name in published.study.protocol.keys:
        name += "_"
    return name


def _answer_fields(published: PublishedSnapshot, question: Question) -> Iterator[_Field]:
    key, column = question.key, published.study.protocol.index(question.key)
    codes, statuses = published.truth.answers[:, column], published.truth.status[:, column]
    if question.answers.are_categories:
        chances, votes = published.soft_labels.chances[key], published.soft_labels.votes[key]
        label = {"_type": "ClassLabel", "names": list(question.levels)}
        yield _Field(key, pa.int64(), _picked(np.maximum(codes, -1).tolist()), label)
        yield _Field(
            _beside(published, key, "probabilities"), pa.list_(pa.float64()), lambda rows: _lists(chances[rows])
        )
        yield _Field(_beside(published, key, "votes"), pa.list_(pa.int64()), lambda rows: votes[rows].tolist())
    else:
        kind = TYPES[question.answers.column_type]
        yield _Field(key, kind, _picked(_typed(list(map(question.answers.text, codes.tolist())), kind).to_pylist()))
    yield _Field(f"{key}_status", pa.string(), _picked([STATUSES[status] for status in statuses.tolist()]))


def _lists(chances: np.ndarray) -> Iterable[list[float] | None]:
    is_unread = np.isnan(chances[:, 0]).tolist()
    return [None if unread else own for own, unread in zip(chances.tolist(), is_unread, strict=True)]
