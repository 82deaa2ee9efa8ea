"""A release's metadata in Croissant 1.0, the MLCommons format that data set hubs and loaders read."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from urllib.parse import quote

from annotations.releases.models import Release
from annotations.releases.tables import Table

_TERMS = (
    *("citeAs", "column", "equivalentProperty", "extract", "field", "fileProperty", "fileObject", "fileSet", "format"),
    *("includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet", "references"),
    *("regex", "repeated", "replace", "samplingRate", "separator", "source", "subField", "transform"),
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS},
}


def croissant(
    release: Release, *, at: datetime, about: str, citation: str, tables: Sequence[Table], digests: Mapping[str, str]
) -> dict[str, Any]:
    """`digests` has the SHA-256 of every table and picture, by its path in the release."""
    distribution = [
        {
            "@type": "cr:FileObject",
            "@id": path,
            "name": path,
            "contentUrl": path,
            "encodingFormat": encoding,
            "sha256": digests[path],
        }
        for table in tables
        for path, encoding in ((table.file, "text/csv"), (table.typed_file, "application/x-parquet"))
    ]
    record_sets = [_record_set(table) for table in tables]
    if formats := sorted({path.rpartition(".")[2] for path in digests if path.startswith("images/")}):
        distribution.append(_picture_files(formats))
        record_sets.append(_picture_records())
    stated = {
        "license": release.licence,
        "creator": release.creator and {"@type": "sc:Organization", "name": release.creator},
    }
    return {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": release.study.slug,
        "description": about,
        "version": f"{release.number}.0.0",
        "datePublished": at.date().isoformat(),
        "citeAs": citation,
        "keywords": ["dermatology", "inter-rater agreement", "consensus"],
        **{name: value for name, value in stated.items() if value},
        "distribution": distribution,
        "recordSet": record_sets,
    }


def _field(records: str, name: str, kind: str, meaning: str, source: dict[str, Any]) -> dict[str, Any]:
    return {
        "@type": "cr:Field",
        "@id": f"{records}/{quote(name, safe='')}",
        "description": meaning,
        "dataType": f"sc:{kind}",
        "source": source,
    }


def _record_set(table: Table) -> dict[str, Any]:
    fields = [
        _field(table.name, name, kind, meaning, {"fileObject": {"@id": table.typed_file}, "extract": {"column": name}})
        for name, kind, meaning in table.columns
    ]
    return {"@type": "cr:RecordSet", "@id": table.name, "description": table.meaning, "field": fields}


def _picture_files(extensions: Sequence[str]) -> dict[str, Any]:
    return {
        "@type": "cr:FileSet",
        "@id": "picture-files",
        "name": "picture-files",
        "encodingFormat": [f"image/{'jpeg' if extension == 'jpg' else extension}" for extension in extensions],
        "includes": [f"images/*.{extension}" for extension in extensions],
    }


def _picture_records() -> dict[str, Any]:
    def source(part: str) -> dict[str, Any]:
        return {"fileSet": {"@id": "picture-files"}, "extract": {"fileProperty": part}}

    return {
        "@type": "cr:RecordSet",
        "@id": "pictures",
        "description": "The pictures.",
        "field": [
            _field("pictures", "file", "Text", "As in the file column of images.csv.", source("fullpath")),
            _field("pictures", "picture", "ImageObject", "Upright, in sRGB, without metadata.", source("content")),
        ],
    }
