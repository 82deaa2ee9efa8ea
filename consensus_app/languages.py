"""The language of a request: its account's if one was chosen, and otherwise its browser's."""

from django.http import HttpRequest, HttpResponse
from django.utils import translation

from annotations.accounts.models import User
from annotations.accounts.services import note_browser_language
from consensus_app.guards import Middleware


class BrowserLanguageMiddleware(Middleware):
    """It needs no database, so it also serves the page which says that the database is down.

    The language ends with the view, so a download that streams is written in English.
    """

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with translation.override(translation.get_language_from_request(request)):
            return self.get_response(request)


class AccountLanguageMiddleware(Middleware):
    """A token's holder is not known yet, so a script gets English unless it sends Accept-Language."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        user = request.user
        if isinstance(user, User) and user.language:
            translation.activate(user.language)
        elif isinstance(user, User) and "text/html" in request.headers.get("Accept", ""):
            note_browser_language(user, translation.get_language())
        return self.get_response(request)
