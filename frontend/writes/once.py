"""A form that is sent twice acts once. No view has to ask for this.

`{% csrf_token %}` gives each form a random key. The first request with that key and content runs the view. Any other
waits for it, and gets its answer. A request without a key, as from a script, always runs the view.
"""

import json
import time
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from http.cookies import SimpleCookie
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from annotations.accounts.receipts import Answer, Sending
from frontend.errors import error_page

FIELD = "_once"
PATIENCE_SECONDS = 30
POLL_SECONDS = 0.05
SHOWN_AGAIN_FOR = timedelta(minutes=2)  # no longer than an idle login lasts, since the answer may show a secret


@dataclass
class _Progress:
    claimed: Sending | None = None
    refused: bool = False
    repeated: HttpResponse | None = None


_progress: ContextVar[_Progress] = ContextVar("progress")


def note_refusal() -> None:
    """This request stored nothing, so the same form may be sent again and should then be tried afresh."""
    _progress.get(_Progress()).refused = True


class KeepAnswerMiddleware:
    """It stands outside sessions and messages, since their cookies are part of the answer."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        progress = _Progress()
        token = _progress.set(progress)
        try:
            response = self.get_response(request)
        finally:
            _progress.reset(token)
        if progress.claimed:
            with suppress(DatabaseError):  # the person must still hear how it went
                if progress.refused or response.status_code >= 400 or response.streaming:
                    progress.claimed.forget()
                else:
                    progress.claimed.answer(_packed(request, response))
        return progress.repeated or response


class OnceMiddleware:
    """It stands after the checks of login, size and CSRF, so a repeat passes them too."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: Any, *view: Any) -> HttpResponse | None:
        if request.method != "POST" or request.resolver_match.namespace == "api" or not request.POST.get(FIELD):
            return None
        sending, deadline = Sending(_fingerprint(request)), time.monotonic() + PATIENCE_SECONDS
        while not sending.claim():
            if answer := sending.earlier_answer():
                return _repeat(request, answer)
            if time.monotonic() > deadline:
                text = _("You have sent this form already, and it has not finished. Look whether it took effect.")
                return error_page(request, 409, _("Already sent"), text)
            time.sleep(POLL_SECONDS)
        _progress.get().claimed = sending
        return None


def _fingerprint(request: HttpRequest) -> bytes:
    """The same form with other content is another write."""
    typed = sorted(item for item in request.POST.lists() if item[0] != "csrfmiddlewaretoken")
    files = [(name, file) for name, chosen in request.FILES.lists() for file in chosen]
    described = [request.get_full_path(), typed, [(name, file.name, file.size) for name, file in files]]
    fingerprint = salted_hmac(FIELD, json.dumps(described), algorithm="sha256")
    for _name, file in files:
        for chunk in file.chunks():
            fingerprint.update(chunk)
        file.seek(0)
    return fingerprint.digest()


def _packed(request: HttpRequest, response: HttpResponse) -> bytes:
    logins = [request.COOKIES.get(settings.SESSION_COOKIE_NAME)]
    if renewed := response.cookies.get(settings.SESSION_COOKIE_NAME):
        logins.append(renewed.value)
    answer = {
        "logins": logins,
        "status": response.status_code,
        "headers": dict(response.headers),
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        "content": b64encode(response.content).decode(),
    }
    return json.dumps(answer).encode()


def _repeat(request: HttpRequest, answer: Answer) -> HttpResponse:
    """A browser shows only the answer to a double click's second request, so that must be the whole first answer."""
    first = json.loads(answer.content)
    same_login = request.COOKIES.get(settings.SESSION_COOKIE_NAME) in first["logins"]
    if same_login and timezone.now() - answer.given_at < SHOWN_AGAIN_FOR:
        # A copy goes back through the other middleware, which may drop the cookie of a login that has been renewed.
        _progress.get().repeated = _unpacked(first)
        return _unpacked(first)
    messages.info(request, _("You had already sent that form, so nothing was done again."))
    if first["headers"].get("Content-Type") == "application/json":
        return _unpacked({**first, "cookies": []})
    return redirect(first["headers"].get("Location", request.get_full_path()))


def _unpacked(answer: dict[str, Any]) -> HttpResponse:
    response = HttpResponse(b64decode(answer["content"]), status=answer["status"], headers=answer["headers"])
    for cookie in answer["cookies"]:
        response.cookies.update(SimpleCookie(cookie))
    return response
