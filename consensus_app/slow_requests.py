"""Uploads wait their turn for a decoder. They must not do so on the threads that raters need."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve
from django.utils.translation import gettext as _

from consensus_app import bodies
from consensus_app.guards import RETRY_SECONDS, Middleware
from frontend.errors import error_page

MOST_UPLOADS = 8  # in one process; gunicorn is given four threads more than this
DECODING_ROUTES = ("api:referral-heat-map",)


def is_slow(path: str, content_type: str) -> bool:
    """For a server that can keep such a request waiting without a thread."""
    with suppress(Resolver404):
        route = resolve(path).view_name
        return route in DECODING_ROUTES or bodies.files_allowed(route, content_type) > 0
    return False


class UploadLimitMiddleware(Middleware):
    """gunicorn has one set of threads for all requests, so an upload too many is refused. `serve` queues it instead."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        super().__init__(get_response)
        self._places = threading.BoundedSemaphore(MOST_UPLOADS)

    def __call__(self, request: Any) -> HttpResponse:
        request.holds_upload_place = False
        try:
            return self.get_response(request)
        finally:
            if request.holds_upload_place:
                self._places.release()

    def process_view(self, request: Any, *view: Any) -> HttpResponse | None:
        if not bodies.files_allowed(request.resolver_match.view_name, request.content_type):
            return None
        request.holds_upload_place = self._places.acquire(blocking=False)
        if request.holds_upload_place:
            return None
        while request.read(65_536):  # a browser that is still sending would show a broken connection instead
            pass
        text = _("The server is busy with other uploads. Nothing was stored; send this again in a moment.")
        response = error_page(request, 503, _("Busy"), text)
        response["Retry-After"] = RETRY_SECONDS
        return response
