"""Long lists on a page of results, each shown a part at a time. The address holds the choice, so a refresh keeps it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext as _

from concordance.report import numbers
from concordance.report.names import shortened

T = TypeVar("T")

RATERS_AT_ONCE = 30
LONGEST_NAME = 20  # characters, in the choice of a part


@dataclass(frozen=True)
class Part(Generic[T]):
    """What `results/part.html` needs. `parameter` holds its number, and `name` says how an item is known, if at all."""

    title: str
    page: "Page[T]"
    parameter: str
    query: QueryDict
    name: Callable[[T], str] | None

    @cached_property
    def items(self) -> list[T]:
        return list(self.page)

    @property
    def is_partial(self) -> bool:
        return self.page.has_other_pages()

    @property
    def said(self) -> str:
        page = self.page
        places = {"first": page.start_index(), "last": page.end_index(), "all": page.paginator.count}
        words = {"title": self.title} | {name: numbers.count(place) for name, place in places.items()}
        return _("%(title)s %(first)s–%(last)s of %(all)s") % words

    @property
    def previous_url(self) -> str:
        return self._url(self.page.number - 1) if self.page.has_previous() else ""

    @property
    def next_url(self) -> str:
        return self._url(self.page.number + 1) if self.page.has_next() else ""

    @property
    def choices(self) -> list[tuple[int, str]]:
        """Every part, by its first item. Previous and Next are enough for two."""
        paginator = self.page.paginator
        return [(page.number, self._opening(page)) for page in paginator] if paginator.num_pages > 2 else []

    @property
    def other_choices(self) -> list[tuple[str, Any]]:
        return kept(self.query, self.parameter)

    def _opening(self, page: "Page[T]") -> str:
        first = shortened(self.name(page[0]), LONGEST_NAME) if self.name else numbers.count(page.start_index())
        return _("From %s") % first

    def _url(self, number: int) -> str:
        query = self.query.copy()
        query[self.parameter] = str(number)
        return f"?{query.urlencode()}"


def kept(query: QueryDict, *without: str) -> list[tuple[str, Any]]:
    """The rest of the address, for the hidden fields of a form that changes one choice."""
    return [(name, value) for name, value in query.items() if name not in without]


def part_of(
    request: HttpRequest,
    parameter: str,
    title: str,
    items: Sequence[T],
    at_once: int,
    *,
    whole_up_to: int = 0,
    name: Callable[[T], str] | None = None,
) -> Part[T]:
    paginator = Paginator(items, max(at_once, whole_up_to) if len(items) <= whole_up_to else at_once)
    return Part(title, paginator.get_page(request.GET.get(parameter)), parameter, request.GET, name)


def some_raters(request: HttpRequest, names: Sequence[str], parameter: str = "page") -> Part[str]:
    return part_of(request, parameter, _("Raters"), names, RATERS_AT_ONCE, name=str)
