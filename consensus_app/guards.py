"""What is settled for every request, so that no view has to remember it."""

import ipaddress
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.exceptions import BadRequest
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from annotations.api import status_of, unreadable
from concordance.errors import InputError
from frontend import errors

LARGEST_ID = 2**63 - 1
RETRY_SECONDS = 5
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)


class Middleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)


class ClientAddressMiddleware(Middleware):
    """Each of our proxies appends the address that called it. Whatever stands before those, the client wrote."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        hops = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
        if 0 < settings.PROXIES <= len(hops):
            hop = hops[-settings.PROXIES].strip()
            if hop.startswith("[") or hop.count(":") == 1:  # some proxies add the port
                hop = hop[1:].partition("]")[0] if hop.startswith("[") else hop.partition(":")[0]
            with suppress(ValueError):
                request.META["REMOTE_ADDR"] = str(ipaddress.ip_address(hop.partition("%")[0]))
        return self.get_response(request)


class PlainTextMiddleware(Middleware):
    """A client may put a NUL in a cookie, which PostgreSQL refuses."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        request.COOKIES = {name: value for name, value in request.COOKIES.items() if "\0" not in value}
        return self.get_response(request)


class HeadersMiddleware(Middleware):
    """Clinic computers are shared, so a browser keeps nothing unless the view says that it may."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        response.setdefault("Cache-Control", "no-store")
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        return response


class InputMiddleware(Middleware):
    """Refuses what a database would choke on, and shows a service's refusal that no page caught."""

    def process_view(self, request: Any, view: Any, positional: Any, named: dict[str, Any]) -> None:
        if "\0" in request.path or any(isinstance(value, int) and value > LARGEST_ID for value in named.values()):
            raise Http404
        # The API reads a body only once it knows the caller, and checks it then.
        sent = [request.GET] if request.resolver_match.namespace == "api" else [request.GET, request.POST]
        if any("\0" in text for data in sent for name, values in data.lists() for text in (name, *values)):
            raise BadRequest(_("Text may not hold the NUL character."))

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return errors.error_page(request, status_of(error), _("That could not be done"), str(error))
        return None


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return errors.error_page(request, 400, _("Bad request"), unreadable(exception))


def server_error(request: HttpRequest) -> HttpResponse:
    if not isinstance(sys.exception(), OperationalError | InterfaceError):
        return errors.server_error(request)
    text = _("The database is not answering. What was saved before is safe. Try again in a moment.")
    response = errors.error_page(request, 503, _("Not available"), text)
    response["Retry-After"] = RETRY_SECONDS
    return response
