"""Label Studio's JSON export, with brush and polygon results."""

import re
from collections import defaultdict
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from concordance.errors import InputError
from concordance.regions.files.found import FoundMarks, about
from concordance.regions.masks import Mask, Size, checked_size, in_words
from concordance.report.language import gettext
from concordance.tables.names import image_key
from concordance.text import thousands

_UPLOAD_PREFIX = re.compile("^[0-9a-f]{8}-")  # which Label Studio puts before an uploaded file's name
_LABEL_KEYS = ("brushlabels", "polygonlabels", "labels")
_BRUSHES = ("brush", "magicwand")
_OTHER_SHAPES = ("rectangle", "ellipse", "keypoint", "bitmask", "vector")


def is_label_studio(data: Any) -> bool:
    return isinstance(data, list) and bool(data) and all(isinstance(task, dict) and "data" in task for task in data)


def read_label_studio(tasks: list[dict[str, Any]]) -> FoundMarks:
    """Of a rater's several annotations of a task, the latest counts. Predictions and drafts are not read."""
    found = FoundMarks(gettext("a Label Studio export"))
    for place, task in enumerate(tasks, start=1):
        with about(gettext("task %s") % task.get("id", place)):
            image = _image_of(task["data"])
            done = [annotation for annotation in task["annotations"] if not annotation.get("was_cancelled")]
            done.sort(key=lambda annotation: annotation.get("updated_at") or "")
            for rater, annotation in {_rater_of(each["completed_by"]): each for each in done}.items():
                with about(f"{image}, {rater}"):
                    if rater in found.marks.get(image, ()):
                        raise InputError(gettext("Two tasks have an image of this name."))
                    found.note_reader(image, rater)
                    _add_results(found, image, rater, annotation["result"])
    return found


def _image_of(data: dict[str, Any]) -> str:
    addresses = [value for value in data.values() if isinstance(value, str)]
    address = urlsplit(data.get("image") or next((each for each in addresses if image_key(each) != each.strip()), ""))
    path = parse_qs(address.query).get("d", [unquote(address.path)])[0]  # local files are served as ?d=PATH
    name = image_key(path.rpartition("/")[2])
    return _UPLOAD_PREFIX.sub("", name) if "/upload/" in path else name


def _rater_of(user: Any) -> str:
    return str(user.get("email") or f"user {user['id']}") if isinstance(user, dict) else f"user {user}"


def _add_results(found: FoundMarks, image: str, rater: str, results: list[dict[str, Any]]) -> None:
    labels: dict[Any, list[str]] = defaultdict(list)  # a shape and its labels may be two results with one id
    for place, result in enumerate(results):
        labels[result.get("id", place)] += [
            label for key in _LABEL_KEYS for label in result.get("value", {}).get(key, ())
        ]
    for place, result in enumerate(results):
        kind, value = result["type"], result.get("value", {})
        is_known = kind.startswith((*_BRUSHES, "polygon"))
        if kind.startswith(_OTHER_SHAPES) or (not is_known and kind != "labels" and value.keys() & {"rle", "points"}):
            raise InputError(gettext("It has a result of the type %s. Only brushes and polygons can be read.") % kind)
        if not is_known:
            found.passed_over.update([gettext("results that are not drawn")] if kind != "labels" else [])
            continue
        size = checked_size((result["original_height"], result["original_width"]))
        if kind.startswith(_BRUSHES):
            mask = _brush(bytes(list(value["rle"])), size)
        else:
            mask = Mask.of_polygon(size, np.array(value["points"], float).reshape(-1, 2) * size[::-1] / 100)
        for label in labels[result.get("id", place)] or [result["from_name"]]:
            found.add(image, rater, label, mask)


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data + bytes(8), 0
        self._length = 8 * len(data)

    def read(self, count: int) -> int:
        """Up to 32, the highest first."""
        byte, bit = divmod(self._at, 8)
        self._at += count
        if self._at > self._length:
            raise InputError(gettext("A brush's data ends too soon."))
        return int.from_bytes(self._data[byte : byte + 5]) >> (40 - bit - count) & ((1 << count) - 1)


def _brush(data: bytes, size: Size) -> Mask:
    """The picture's RGBA bytes, row by row, packed as runs. A stroke's soft edge counts from half its strength."""
    bits = _Bits(data)
    total, word = bits.read(32), bits.read(5) + 1
    run_bits = [bits.read(4) + 1 for _ in range(4)]
    if total != 4 * size[0] * size[1]:
        raise InputError(
            gettext("A brush has %(total)s pixels, but the image is %(in_words)s.")
            % {"total": thousands(total // 4), "in_words": in_words(size)}
        )
    alpha, at = np.zeros(total // 4, np.uint8), 0
    while at < total:
        repeats = bits.read(1)
        end = at + 1 + bits.read(run_bits[bits.read(2)])
        if repeats:
            alpha[at // 4 : end // 4] = bits.read(word)
        else:
            alpha[at // 4 : end // 4] = [bits.read(word) for _ in range(at, end)][(3 - at) % 4 :: 4]
        at = end
    return Mask.of_array((alpha > alpha.max() // 2).reshape(size))
