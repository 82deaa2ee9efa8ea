"""Write an export as CSV, XLSX or JSON, without holding it in memory."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.http import FileResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from annotations.database import batches
from annotations.studies.codewords import answer_mapping
from concordance.protocol import Protocol
from concordance.protocol.kinds.kind import Answer
from concordance.tables import csv_chunks, write_xlsx

FORMATS = ("csv", "xlsx", "json")
Record = tuple[
    Sequence[Any], tuple[int, ...], Sequence[Any]
]  # the cells before the answers, their codes, the cells after


@dataclass(frozen=True)
class Export:
    name: str
    protocol: Protocol
    about: dict[str, Any]
    head: Sequence[str]
    tail: Sequence[str]
    records: Iterator[Record]

    def rows(self) -> Iterator[Sequence[Any]]:
        @lru_cache(maxsize=10_000)
        def cells(codes: tuple[int, ...]) -> list[Answer]:
            pairs = zip(self.protocol.questions, codes, strict=True)
            return [question.answers.cell(code) for question, code in pairs]

        yield [*self.head, *self.protocol.keys, *self.tail]
        for head, codes, tail in self.records:
            yield [*head, *cells(codes), *(int(cell) if cell is True or cell is False else cell for cell in tail)]

    def json_chunks(self) -> Iterator[bytes]:
        """`answers` is as the API takes it: null for "cannot assess", and no key for an unanswered question."""
        opening = json.dumps({**self.about, "protocol": self.protocol.to_dict(), self.name: []})
        yield opening.removesuffix("]}").encode()
        for position, batch in enumerate(batches(self.records, 500)):
            objects = [
                {
                    **dict(zip(self.head, head, strict=True)),
                    "answers": answer_mapping(self.protocol, codes),
                    **dict(zip(self.tail, tail, strict=True)),
                }
                for head, codes, tail in batch
            ]
            yield ("," * bool(position) + json.dumps(objects, allow_nan=False)[1:-1]).encode()
        yield b"]}"


def download(export: Export, extension: str) -> StreamingHttpResponse:
    filename = f"{export.about['study']}-{export.name}.{extension}"
    if extension == "xlsx":
        file = tempfile.TemporaryFile()  # noqa: SIM115  (the response closes it)
        write_xlsx(export.rows(), file, export.name)
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename=filename)
    if extension == "csv":
        response = StreamingHttpResponse(csv_chunks(export.rows()), content_type="text/csv; charset=utf-8")
    else:
        response = StreamingHttpResponse(export.json_chunks(), content_type="application/json")
    response["Content-Disposition"] = content_disposition_header(True, filename) or ""
    return response
