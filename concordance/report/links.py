"""Where a number leads. Tables and figures take a `Links`; the default one leads nowhere, as in a printed report."""

from dataclasses import dataclass
from urllib.parse import urlencode


@dataclass(frozen=True)
class Links:
    """`gallery` and `results` are the addresses of those pages, and `keys` the study's questions in order."""

    gallery: str = ""
    results: str = ""
    keys: tuple[str, ...] = ()
    compared: int | None = None  # 1 keeps every link to the images that agreement covers

    def images(self, **selection: str | int | None) -> str:
        """Returns the address of the images in a `selection`, whose names are the gallery's filters."""
        if not self.gallery:
            return ""
        filters = {"compared": self.compared} | selection
        return (
            f"{self.gallery}?{urlencode({name: value for name, value in filters.items() if value not in (None, '')})}"
        )

    def question(self, key: str) -> str:
        """Returns the address of the results of the question `key`."""
        return self.results and f"{self.results}questions/{self.keys.index(key) + 1}/"

    def rater(self, name: str) -> str:
        """Returns the address of the results of the rater `name`."""
        return self.results and f"{self.results}raters/?{urlencode({'rater': name})}"


NO_LINKS = Links()
