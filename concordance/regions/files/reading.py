"""Marks from a folder, a ZIP or one JSON file. The format is told from the content."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from concordance.errors import InputError
from concordance.pictures.archives import Entry, archive_entries, folder_entries, is_archive
from concordance.pictures.limits import check_file_size
from concordance.regions.files import coco, darwin, label_studio, superpixels
from concordance.regions.files.found import FoundMarks, about
from concordance.regions.files.png import RATERS_FOLDER, read_png_folder
from concordance.report.language import gettext as _
from concordance.report.language import gettext_noop, joined

FORMATS = gettext_noop(
    "Marks are a folder of IMAGE/RATER/QUESTION.png, COCO with a rater on each annotation, Label Studio's "
    "JSON export, Darwin's JSON files, or ISIC's markups.json with its superpixels."
)


def read_marks(path: Path) -> FoundMarks:
    if path.is_dir():
        return _read_entries(folder_entries(path))
    superpixel_folder = path.with_name("superpixels")
    with path.open("rb") as file:
        return read_marks_file(file, path.name, folder_entries(superpixel_folder) if superpixel_folder.is_dir() else ())


def read_marks_file(file: BinaryIO, name: str, beside: Sequence[Entry] = ()) -> FoundMarks:
    """`file` must be seekable."""
    is_zip = is_archive(name, file.read(4))
    size = file.seek(0, 2)
    file.seek(0)
    if is_zip:
        with archive_entries(file) as entries:
            return _read_entries(entries)
    check_file_size(size)
    if name.lower().endswith(".png"):
        raise InputError(
            _("%s alone does not say who drew what. Put masks in a ZIP, as IMAGE/RATER/QUESTION.png.") % name
        )
    content = file.read()
    if found := _of_json(Entry(name, name, lambda: content), beside):
        return found
    raise InputError(_("%(name)s is in no known format. %(formats)s") % {"name": name, "formats": _(FORMATS)})


def _read_entries(entries: Sequence[Entry]) -> FoundMarks:
    """An export has its raters' masks both ways. There the PNG files are read, which say the same."""
    texts = [entry for entry in entries if entry.path.lower().endswith(".json")]
    masks = [entry.path.split("/") for entry in entries if entry.path.lower().endswith(".png")]
    if any(parts[-4:-3] == [RATERS_FOLDER] for parts in masks):
        return _with_marks(read_png_folder(entries))
    if texts and darwin.is_darwin(_json_in(texts[0])):
        return _with_marks(darwin.read_darwin((entry.path, _json_in(entry)) for entry in texts))
    read = {entry.path: found for entry in texts if (found := _of_json(entry, entries))}
    if len(read) > 1:
        raise InputError(_("%s both hold marks. Read one at a time.") % joined(list(read)[:2]))
    return next(iter(read.values())) if read else _with_marks(read_png_folder(entries))


def _of_json(entry: Entry, beside: Sequence[Entry]) -> FoundMarks | None:
    data = _json_in(entry)
    if darwin.is_darwin(data):
        return _with_marks(darwin.read_darwin([(entry.path, data)]))
    with about(entry.path):
        if coco.is_coco(data):
            return _with_marks(coco.read_coco(data))
        if label_studio.is_label_studio(data):
            return _with_marks(label_studio.read_label_studio(data))
        return _with_marks(superpixels.read_markups(data, beside)) if superpixels.is_markups(data) else None


def _json_in(entry: Entry) -> Any:
    content = entry.read()
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise InputError(
            _("%(path)s is not valid JSON. %(formats)s") % {"path": entry.path, "formats": _(FORMATS)}
        ) from None


def _with_marks(found: FoundMarks) -> FoundMarks:
    if not found.questions:
        raise InputError(_("No mark was found. %s") % _(FORMATS))
    return found
