"""The API's lists that come as `results`: how much of one is sent, and how the rest is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from django.core.paginator import Paginator
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param


class PageQuery(serializers.Serializer):
    page = serializers.IntegerField(min_value=1, default=1)


class AfterQuery(serializers.Serializer):
    after = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)


@dataclass
class Pagination:
    """One list. `name` is that of its body in the OpenAPI schema. Without a `size`, it is sent whole.

    `by` is the query parameter that asks for more. "page" adds `count` and `next`. "after" is for rows in the order of
    their `number`; it adds `next_after`, and stays quick however long the list is.
    """

    name: str
    item: type[serializers.BaseSerializer]
    size: int | None = None
    by: Literal["page", "after"] | None = None

    @cached_property
    def schema(self) -> type[serializers.Serializer]:
        fields: dict[str, Any] = {"results": self.item(many=True)}
        if self.by == "page":
            fields["count"] = serializers.IntegerField()
            fields["next"] = serializers.CharField(allow_null=True, help_text="The address of the next page.")
        elif self.by == "after":
            hint = "Pass it as `after` for the next page."
            fields["next_after"] = serializers.IntegerField(allow_null=True, help_text=hint)
        return type(self.name, (serializers.Serializer,), fields)

    def response(self, request: Request, rows: Any, show: Callable[[Any], Any] | None = None) -> Response:
        """`rows` is an ordered queryset or a list. `show` turns one page of it into JSON, in place of `item`."""
        if self.by == "page":
            page, rest = self._numbered(request, rows)
        elif self.by == "after":
            page, rest = self._after(request, rows)
        else:
            page, rest = rows[: self.size], {}
        results = show(page) if show else self.item(page, many=True, context={"request": request}).data
        return Response({"results": results, **rest})

    def _numbered(self, request: Request, rows: Any) -> tuple[list[Any], dict[str, Any]]:
        assert self.size
        number, pages = _asked(request, PageQuery)["page"], Paginator(rows, self.size)
        following = replace_query_param(request.get_full_path(), "page", number + 1)
        page = list(pages.page(number)) if number <= pages.num_pages else []
        return page, {"count": pages.count, "next": following if number < pages.num_pages else None}

    def _after(self, request: Request, rows: Any) -> tuple[list[Any], dict[str, Any]]:
        page = list(rows.filter(number__gt=_asked(request, AfterQuery)["after"])[: self.size])
        return page, {"next_after": page[-1].number if len(page) == self.size else None}


def _asked(request: Request, query: type[serializers.Serializer]) -> dict[str, int]:
    serializer = query(data=request.query_params)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
