"""Where a number leads. Tables and figures take a `Links`; the default one leads nowhere, as in a printed report."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.urls import reverse

from annotations.studies.models import Study


@dataclass(frozen=True)
class Links:
    gallery: str = ""
    results: str = ""
    keys: tuple[str, ...] = ()
    compared: int | None = None  # 1 keeps every link to the images that agreement covers

    @classmethod
    def of(cls, study: Study) -> "Links":
        return cls(reverse("gallery", args=[study.slug]), reverse("results", args=[study.slug]), study.protocol.keys)

    def images(self, **selection: str | int | None) -> str:
        """The arguments are the fields of `annotations.consensus.selection.Selection`."""
        given = {
            name: value for name, value in ({"compared": self.compared} | selection).items() if value not in (None, "")
        }
        return self.gallery and f"{self.gallery}?{urlencode(given)}"

    def question(self, key: str) -> str:
        return self.results and f"{self.results}questions/{self.keys.index(key) + 1}/"

    def rater(self, name: str) -> str:
        return self.results and f"{self.results}raters/?{urlencode({'rater': name})}"


NO_LINKS = Links()
