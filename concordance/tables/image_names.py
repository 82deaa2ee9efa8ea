"""Finding the image that a name means, when a table and a folder of pictures spell it differently."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import unquote

from concordance.tables.names import image_key, natural_key

_URL = re.compile(r"[a-z][a-z0-9+.-]{1,20}://([^?#]*)")
_QUERY = re.compile(r"\?[\w.-]+=.*", re.DOTALL)
_LABEL_STUDIO_FILE = re.compile(r"/data/local-files/\?d=([^&]+)")
_LABEL_STUDIO_UPLOAD = re.compile(r"(?:^|/)upload/(?:[0-9]+/)?[0-9a-f]{8}-([^/]+)$")
# Only the accents of Latin, Greek and Cyrillic letters. In other scripts a combining mark makes another word.
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | str.maketrans("øłđı", "oldi")
_DEEPEST = 16  # folders beyond these count as one, which bounds the work on a name full of slashes


def match_images(names: Iterable[str], known: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """For each name, the known images that it may be: none, one, or several if it is ambiguous.

    `names` are image keys. `known` maps every name by which an image is known to its own name.

    An exact name wins. Next comes the same path, whatever its slashes, case and accents, or a URL's query and escapes.
    Last comes a path that is the end of the other, so `a/1` may be `1` or `data/a/1`, but never `b/1`.

    An image named `1` that is also known as `a/1` answers to `b/1` only while no other image is called `…/1`.

    Each name is matched alone. Ask `shared_images` whether two of them have come to one image.

    >>> match_images(["Images\\\\Café", "1"], {"cafe": "cafe", "a/1": "a/1", "b/1": "b/1"})["1"]
    ('a/1', 'b/1')
    """
    matches: dict[str, tuple[str, ...]] = {name: (known[name],) if name in known else () for name in names}
    if known and (inexact := [name for name, images in matches.items() if not images]):
        index = _Index(known)
        for name in inexact:
            matches[name] = index.find(name)
    return matches


def shared_images(matches: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """The images that more than one name matched, each with those names, given the result of `match_images`.

    The names may be two spellings of one picture, or two pictures of which only one is known: the caller must ask.
    """
    first: dict[str, str] = {}
    shared: dict[str, list[str]] = {}
    for name, images in matches.items():
        if len(images) == 1 and first.setdefault(images[0], name) != name:
            shared.setdefault(images[0], [first[images[0]]]).append(name)
    return {image: tuple(names) for image, names in shared.items()}


def folded_file_name(name: str) -> str:
    """What is left of a name without its folders, case and accents."""
    path = folded_path(name)
    return uploaded_as(path) or path.rpartition("/")[2]


def folded_path(name: str) -> str:
    """A name as it is compared: its folders and file name, joined by `/`, without case, accents or extension."""
    path = name.lower()
    if local_file := _LABEL_STUDIO_FILE.search(path):
        path = local_file[1]
    elif url := _URL.match(path):
        path = url[1]
    elif "?" in path:
        path = _QUERY.sub("", path)
    path = image_key(unquote(path, errors="surrogateescape")).casefold()
    if not path.isascii():
        path = unicodedata.normalize("NFD", path).translate(_ACCENTS)
    return "/".join(part for part in path.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def uploaded_as(path: str) -> str:
    """The name that a file had before Label Studio stored it, or "" if this is not one of its paths."""
    found = _LABEL_STUDIO_UPLOAD.search(path)
    return found[1] if found else ""


def endings(path: str) -> Iterator[str]:
    """The shorter paths by which the same file may be named."""
    cut = len(path)
    for _ in range(_DEEPEST):
        cut = path.rfind("/", 0, cut)
        if cut < 0:
            break
        yield path[cut + 1 :]


class _Index:
    """Known images by path, and by each ending of their paths."""

    def __init__(self, known: Mapping[str, str]) -> None:
        self._paths: dict[str, list[str]] = defaultdict(list)
        self._endings: dict[str, list[str]] = defaultdict(list)
        self._uploads: dict[str, list[str]] = defaultdict(list)
        self._with_folders: set[tuple[str, str]] = set()
        for name, image in known.items():
            if path := folded_path(name):
                self._paths[path].append(image)
                for ending in endings(path):
                    self._endings[ending].append(image)
                    self._with_folders.add((image, ending))
                if original := uploaded_as(path):
                    self._uploads[original].append(image)

    def find(self, name: str) -> tuple[str, ...]:
        path = folded_path(name)
        images = set(self._paths.get(path, ()) or self._ending_alike(path) or self._before_upload(path))
        return tuple(sorted(images, key=natural_key)) if len(images) > 1 else tuple(images)

    def _ending_alike(self, path: str) -> list[str]:
        shorter = [
            image
            for ending in endings(path)
            for image in self._paths.get(ending, ())
            if not self._needs_folders(image, ending)
        ]
        return shorter + self._endings.get(path, [])

    def _needs_folders(self, image: str, ending: str) -> bool:
        """Whether the image has a longer path too, and only that tells it from others of the same ending."""
        sharing = self._endings.get(ending, [])
        return (image, ending) in self._with_folders and any(other != image for other in sharing)

    def _before_upload(self, path: str) -> list[str]:
        """Label Studio drops a file's folders. Two of its own paths that differ are two uploads, so never match."""
        if original := uploaded_as(path):
            return self._paths.get(original, []) + self._endings.get(original, [])
        return self._uploads.get(path.rpartition("/")[2], [])
