"""What every API route shares: who may call it, and how it refuses."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any, cast

from django.conf import settings
from django.core.exceptions import (
    BadRequest,
    DisallowedHost,
    RequestDataTooBig,
    SuspiciousOperation,
    TooManyFieldsSent,
    TooManyFilesSent,
)
from django.http import Http404
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers, views
from rest_framework.permissions import IsAuthenticated
from rest_framework.response import Response

from annotations.accounts.models import User
from annotations.errors import Conflict, Unavailable, questions_of
from concordance.errors import InputError
from concordance.tables.doubts import Doubtful

FILE_RESPONSE = {(200, "*/*"): OpenApiTypes.BINARY}
MOST_SENTENCES = 10


class SignedInView(views.APIView):
    """For signed-in users. What each may see is decided by the selectors that the view calls."""

    permission_classes = [IsAuthenticated]

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def body(self, serializer: type[serializers.Serializer], *, partial: bool = False) -> dict[str, Any]:
        """`partial` makes every field optional. Without it, a boolean that a form leaves out means false."""
        return _validated(serializer(data=self.request.data, partial=partial))

    def query(self, serializer: type[serializers.Serializer]) -> dict[str, Any]:
        return _validated(serializer(data=self.request.query_params))


def validated_by_shared(serializer: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    """For the routes that raters wait on. Building a serializer costs more than using it, and these keep no state."""
    return dict(_shared(serializer).run_validation(data))


@cache
def _shared(serializer: Callable[[], serializers.Serializer]) -> serializers.Serializer:
    return serializer()


def _validated(serializer: serializers.Serializer) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def status_of(error: InputError) -> int:
    return 409 if isinstance(error, Conflict) else 503 if isinstance(error, Unavailable) else 400


def unreadable(error: Exception) -> str:
    """Why Django would not read a request, without the names of its settings."""
    if isinstance(error, TooManyFilesSent):
        return _("One request holds at most %d files. Send a ZIP.") % settings.DATA_UPLOAD_MAX_NUMBER_FILES
    if isinstance(error, TooManyFieldsSent):
        return _("One request holds at most %d fields.") % settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
    if isinstance(error, RequestDataTooBig):
        return _("The request holds too much text.")
    if isinstance(error, DisallowedHost):
        return _("The site does not answer to this host name. An admin can add it to DERMCONSENSUS_HOSTS.")
    return str(error) if isinstance(error, BadRequest) else _("The request could not be read.")


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every refusal has `detail`. One of fields also keeps each field's messages under its name."""
    if isinstance(error, Doubtful):
        return Response({"detail": str(error), **questions_of(error)}, status=400)
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status=status_of(error))
    if isinstance(error, SuspiciousOperation | BadRequest):
        return Response({"detail": unreadable(error)}, status=400)
    if isinstance(error, serializers.ValidationError):
        fields = error.detail if isinstance(error.detail, dict) else {}
        return Response({**fields, "detail": " ".join(islice(_sentences(error.detail), MOST_SENTENCES))}, status=400)
    if isinstance(error, Http404):
        return Response({"detail": _("There is nothing here, or it is not shared with you.")}, status=404)
    return views.exception_handler(error, context)


def _sentences(errors: Any, field: str = "") -> Iterator[str]:
    if isinstance(errors, dict):
        for name, inner in errors.items():
            yield from _sentences(inner, field if name == "non_field_errors" else f"{field}.{name}".lstrip("."))
    elif isinstance(errors, list):
        for inner in errors:
            yield from _sentences(inner, field)
    else:
        yield f"{field}: {errors}" if field else str(errors)
