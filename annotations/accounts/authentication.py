"""`Authorization: Bearer TOKEN` for the API."""

from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from annotations.accounts.models import User
from annotations.accounts.selectors import live_tokens, suspended
from annotations.accounts.services import digest
from annotations.compiled import Compiled

_holder = Compiled(
    lambda hashed, now: User.objects.filter(pk__in=live_tokens(now).filter(~suspended(), digest=hashed).values("user"))
)


def _secret(request: HttpRequest) -> str:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def bearer_of(request: HttpRequest) -> User | None:
    """Looked up once, since the limits on rate and size ask before the API does."""
    if "accounts.bearer" not in request.META:
        secret = _secret(request)
        request.META["accounts.bearer"] = _holder.first(digest(secret), timezone.now()) if secret else None
    return request.META["accounts.bearer"]


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Any) -> tuple[User, None] | None:
        if user := bearer_of(request):
            return user, None
        if secret := _secret(request):
            if live_tokens().filter(digest=digest(secret)).exists():
                raise AuthenticationFailed("The token is suspended until its owner sets up two-factor sign-in.")
            raise AuthenticationFailed("The token is unknown, expired or revoked.")
        return None


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "bearerToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
