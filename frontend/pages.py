"""What the views of pages share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.studies.half_stored import HalfStored, wait_until_whole
from annotations.studies.selectors import Access, Right, access_to
from annotations.studies.services.members import record_look
from concordance.errors import InputError
from frontend.writes.once import note_refusal

View = Callable[..., HttpResponseBase]


def user_of(request: HttpRequest) -> User:
    """Every page needs a login unless it is marked `login_not_required`."""
    return cast(User, request.user)


def study_page(right: Right, *, unblinds: bool = False) -> Callable[[View], View]:
    """Turns the route's `slug` into an `Access`: 404 for an outsider, 403 for a member without the right.

    A `TemplateResponse` gets `access` and `study` in its context. Set `unblinds` on a page that shows what raters may
    not see: a manager who also rates is warned first, and the look is audited.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            access = access_to(user_of(request), slug)
            access.require(right)
            shared = {"access": access, "study": access.study, "looking": unblinds and access.blinded}
            if waiting := _while_importing(request, access, right):
                return waiting
            if unblinds and access.blinded and access.member:
                if access.member.first_look_at is None:
                    return render(request, "managing/look_warning.html", shared)
                record_look(access.member)
            response = view(request, access, **arguments)
            if isinstance(response, TemplateResponse):
                response.context_data = {**shared, **(response.context_data or {})}
            return response

        return checked

    return decorate


def _while_importing(request: HttpRequest, access: Access, right: Right) -> HttpResponse | None:
    """A form waits for the import's end. A page says what is going on, and a live one stays as it is."""
    if request.method != "GET":
        wait_until_whole(access, right)
        return None
    try:
        wait_until_whole(access, right, seconds=1)
    except HalfStored:
        if "X-Refresh" in request.headers:
            return HttpResponse(status=204)
        response = render(request, "managing/importing.html", {"access": access, "study": access.study}, status=202)
        response["Refresh"] = "2"
        return response
    return None


def admin_page(view: View) -> View:
    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not user_of(request).is_admin:
            raise PermissionDenied(_("This page is for admins."))
        return view(request, **arguments)

    return checked


@contextmanager
def outcome(request: HttpRequest, success: str = "") -> Iterator[None]:
    """For a button that has no form to come back to: says on the next page how it went."""
    try:
        yield
    except InputError as error:
        note_refusal()
        messages.error(request, str(error))
    else:
        if success:
            messages.success(request, success)
