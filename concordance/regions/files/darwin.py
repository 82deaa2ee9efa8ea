"""Darwin's JSON, as in DermX: a file for each rater and image, named RATER_IMAGE. Its addresses are never followed."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from concordance.errors import InputError
from concordance.regions.files.found import FoundMarks, about
from concordance.regions.masks import Mask, Size, checked_size, combined
from concordance.report.language import gettext


def is_darwin(data: Any) -> bool:
    return isinstance(data, dict) and "annotations" in data and bool(data.keys() & {"image", "item"})


def read_darwin(files: Iterable[tuple[str, Any]]) -> FoundMarks:
    """`files` are paths with their JSON."""
    found = FoundMarks("Darwin's JSON")
    for path, data in files:
        with about(path):
            rater, _, image = PurePosixPath(path).stem.partition("_")
            if not (rater and image and is_darwin(data)):
                raise InputError(gettext("Every JSON file must be Darwin's, and be named RATER_IMAGE.json."))
            if rater in found.marks.get(image, ()):
                raise InputError(gettext("There are two files of this name."))
            frame = data["image"] if "image" in data else data["item"]["slots"][0]
            size = checked_size((frame["height"], frame["width"]))
            found.note_reader(image, rater)
            for annotation in data["annotations"]:
                if "tag" in annotation:
                    found.passed_over["tags"] += 1
                else:
                    found.add(image, rater, annotation["name"], _mask_of(annotation, size))
    return found


def _mask_of(annotation: dict[str, Any], size: Size) -> Mask:
    """A path within another is a hole in it."""
    if "complex_polygon" in annotation:
        paths = annotation["complex_polygon"]["path"]
    elif "polygon" in annotation:
        paths = annotation["polygon"].get("paths") or [annotation["polygon"]["path"]]
    else:
        raise InputError(gettext("%s is neither a polygon nor a tag. Only those can be read.") % annotation["name"])
    rings = [Mask.of_polygon(size, [(point["x"], point["y"]) for point in path]) for path in paths]
    return combined(rings, lambda count: count % 2 == 1)
