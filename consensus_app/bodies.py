"""How large a request's body may be. It is judged by its headers, before any of it is read."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse, parse_cookie
from django.urls import Resolver404, resolve
from django.utils.translation import gettext as _

from annotations.accounts.authentication import bearer_of
from concordance.pictures.limits import GIGABYTE, MAX_ARCHIVE_BYTES, MAX_FILE_BYTES, MAX_MARKS_BYTES, MEGABYTE
from concordance.tables.limits import MAX_BYTES as MAX_TABLE_BYTES
from consensus_app.guards import Middleware
from frontend.errors import error_page

ANONYMOUS_BYTES = 64_000
FORM_BYTES = 2_500_000  # also what an upload may hold beside its files
REFERRAL_BYTES = 2 * GIGABYTE

# The routes that take files, by URL name.
UPLOADS = {
    "api:images": MAX_ARCHIVE_BYTES,
    "api:labels": MAX_TABLE_BYTES,
    "api:marks": MAX_MARKS_BYTES,
    "api:metadata": MAX_TABLE_BYTES,
    "api:reference": MAX_TABLE_BYTES,
    "api:predictions": MAX_TABLE_BYTES,
    "api:referrals": REFERRAL_BYTES,
    "api:referral-information": REFERRAL_BYTES,
    "case": REFERRAL_BYTES,
    "compare": MAX_TABLE_BYTES,
    "examples": MAX_FILE_BYTES,
    "import": MAX_TABLE_BYTES,
    "import-marks": MAX_MARKS_BYTES,
    "manage-image": MAX_FILE_BYTES,
    "refer": REFERRAL_BYTES,
    "size-plan": MAX_TABLE_BYTES,
}


def files_allowed(route: str, content_type: str) -> int:
    return UPLOADS.get(route, 0) if content_type.lower().startswith("multipart/form-data") else 0


def _in_words(size: int) -> str:
    unit, name = (GIGABYTE, "GB") if size >= GIGABYTE else (MEGABYTE, "MB") if size >= MEGABYTE else (1000, "kB")
    return f"{size / unit:g} {name}"


class BodyLimitMiddleware(Middleware):
    """It stands before the CSRF check, which is the first thing to read a form."""

    def process_view(self, request: Any, view: Any, *arguments: Any) -> HttpResponse | None:
        length = request.META.get("CONTENT_LENGTH") or ""
        if not length.isdecimal() and "Transfer-Encoding" in request.headers:
            return error_page(request, 411, _("Length required"), _("Send the request with a Content-Length header."))
        size = int(length) if length.isdecimal() else 0
        files = files_allowed(request.resolver_match.view_name, request.content_type)
        if size > files + FORM_BYTES:
            return _too_large(request, files or FORM_BYTES)
        if size <= ANONYMOUS_BYTES or bearer_of(request) or request.user.is_authenticated:
            return None
        if request.resolver_match.namespace != "api":
            return _too_large(request, ANONYMOUS_BYTES)
        response = error_page(request, 401, "", _("Sign in, or send a valid token."))
        response["WWW-Authenticate"] = "Bearer"
        return response


def _too_large(request: HttpRequest, limit: int) -> HttpResponse:
    text = _("The request is too large: the limit here is %s. Nothing was stored.") % _in_words(limit)
    return error_page(request, 413, _("Too large"), text)


def limit_for(path: str, headers: Mapping[str, str]) -> int:
    """The most that the middleware will accept, for a server that must know sooner. Names are like `CONTENT_TYPE`."""
    if not _has_credentials(headers):
        return ANONYMOUS_BYTES
    with suppress(Resolver404):
        return files_allowed(resolve(path).view_name, headers.get("CONTENT_TYPE", "")) + FORM_BYTES
    return FORM_BYTES


def _has_credentials(headers: Mapping[str, str]) -> bool:
    request = HttpRequest()
    request.META["HTTP_AUTHORIZATION"] = headers.get("AUTHORIZATION", "")
    session = SessionStore(parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME))
    try:
        return bool(bearer_of(request)) or SESSION_KEY in session
    except ValueError:  # a cookie that the database cannot even look up
        return False
    except (DatabaseError, InterfaceError):
        return True  # Django asks again, and answers for itself
    finally:
        connection.close()
