"""Which image each uploaded file is: one that a table has already named, or a new one, and under what name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from annotations.studies import selectors
from annotations.studies.models import Study
from concordance.tables import image_key
from concordance.tables.image_names import folded_file_name, folded_path, match_images, shared_images

MOST_CANDIDATES = 5


@dataclass(frozen=True)
class FileName:
    """`shown` is for the report. `key` is its image's name if that is free, and `path` is the key with its folders."""

    shown: str
    key: str
    path: str
    is_shared: bool = False  # another folder of the upload has a file of this name


def file_names(paths: Sequence[str], *, keep_folders: bool = False) -> dict[str, FileName]:
    """By path. A file goes by its own name, or by its path where several folders use that name."""
    uses = Counter(map(folded_file_name, set(map(image_key, paths))))
    names = {}
    for path in paths:
        is_shared = keep_folders or uses[folded_file_name(path)] > 1
        shown = path if is_shared else path.rpartition("/")[2]
        names[path] = FileName(shown, image_key(shown), image_key(path), is_shared and "/" in path)
    return names


class FileMatching:
    """The files of one upload, matched all together with the images that have no picture. A doubt matches nothing."""

    def __init__(self, study: Study, paths: Sequence[str], *, keep_folders: bool = False) -> None:
        self.names = file_names(paths, keep_folders=keep_folders)
        self._study = study
        self._last_number, self._is_expected = 0, False
        self._awaited: dict[str, str] = {}
        self._by_file_name: dict[str, list[str]] = {}
        self.refresh()

    def refresh(self) -> None:
        """A table may be imported while a long upload runs."""
        without_picture = selectors.images_without_picture(self._study)
        if not without_picture.filter(number__gt=self._last_number).exists():
            return
        numbers = dict(without_picture.values_list("name", "number"))
        self._last_number = max(numbers.values(), default=self._last_number)
        self._awaited = self._match(numbers)
        self._by_file_name = defaultdict(list)
        self._is_expected, claimed = True, set(self._awaited.values())
        for name in (name for name in numbers if name not in claimed):
            self._by_file_name[folded_file_name(name)].append(name)

    def _match(self, placeholders: Collection[str]) -> dict[str, str]:
        files = {file.path: file for file in self.names.values()}
        matches = match_images(files, selectors.known_images(self._study, strict=True))
        for path, images in matches.items():
            file = files[path]
            if file.is_shared:  # a bare `1` could be either of `a/1` and `b/1`
                matches[path] = tuple(image for image in images if "/" in folded_path(image))
            elif file.key in images and len(set(map(folded_path, images))) == 1:
                matches[path] = (file.key,)
        for image, paths in shared_images(matches).items():
            matches |= {path: () for path in paths if path != image}
        return {path: images[0] for path, images in matches.items() if len(images) == 1 and images[0] in placeholders}

    @property
    def is_expected(self) -> bool:
        """Whether any image was waiting for its picture, so that a file which matches none is worth a mention."""
        return self._is_expected

    def image_awaiting(self, file: FileName) -> str | None:
        return self._awaited.get(file.path)

    def candidates(self, file: FileName) -> list[str]:
        """Images that an unmatched file might belong to, for a person to judge."""
        alike = self._by_file_name.get(folded_file_name(file.path), [])
        return alike[:MOST_CANDIDATES]
