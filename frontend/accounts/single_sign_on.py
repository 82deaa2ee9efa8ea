"""OpenID Connect, by Authlib: the code flow with PKCE, a nonce and a signed ID token."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from annotations.accounts import identities, links, logins
from annotations.accounts.services import audit
from concordance.errors import InputError
from frontend.accounts.signing_in import next_url
from frontend.pages import outcome, user_of

PURPOSE = "sso_purpose"
PATIENCE_SECONDS = 10
SLACK_SECONDS = 3  # a token's times are rounded

logger = logging.getLogger(__name__)


@lru_cache(maxsize=1)
def _client(issuer: str, client_id: str, secret: str) -> Any:
    from authlib.integrations.django_client import OAuth  # slow to import, and most sites never need it

    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid profile email",
            "code_challenge_method": "S256",
            "default_timeout": PATIENCE_SECONDS,
        },
    )


@contextmanager
def _provider() -> Iterator[Any]:
    if not settings.OIDC_ISSUER:
        raise Http404
    try:
        yield _client(settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET)
    except Exception as error:  # the network, the protocol and the token's signature each have errors of their own
        logger.warning("Single sign-on failed: %s %.40r.", type(error).__name__, getattr(error, "error", ""))
        raise InputError(
            _("Signing in with %s did not work. Try again, or ask an admin.") % settings.OIDC_NAME
        ) from None


def connect_url(request: HttpRequest) -> str:
    """A link, since the security policy lets no form leave the site. Its proof does the work of a CSRF token."""
    return reverse("sso", query={"connect": _proof(request)})


def _proof(request: HttpRequest) -> str:
    return salted_hmac(PURPOSE, request.session.session_key or "", algorithm="sha256").hexdigest()


@login_not_required
def leave(request: HttpRequest) -> HttpResponse:
    connecting = request.user.is_authenticated and constant_time_compare(
        request.GET.get("connect", ""), _proof(request)
    )
    with outcome(request), _provider() as provider:
        # Clinic computers are shared, and the provider may still remember the last person at this one.
        way_back = links.absolute(reverse("sso-return"), request)
        response = provider.authorize_redirect(request, way_back, prompt="login", max_age="0")
        request.session[PURPOSE] = {
            "next": next_url(request),
            "connect": request.user.pk if connecting else None,
            "left_at": time.time(),
        }
        return response
    return redirect("account" if connecting else "login")


def _require_fresh(claims: identities.Claims, left_at: float) -> None:
    """They proved who they are after leaving here. Each span is by one clock, so the two clocks need not agree."""
    proved_at = claims.get("auth_time")
    if not isinstance(proved_at, int | float) or not claims["iat"] - proved_at <= time.time() - left_at + SLACK_SECONDS:
        logger.warning("Single sign-on failed: the ID token's auth_time is missing or old.")
        raise InputError(
            _("%s did not ask who you are. Sign out there, then try again.") % capfirst(settings.OIDC_NAME)
        )


@login_not_required
def come_back(request: HttpRequest) -> HttpResponse:
    purpose = request.session.pop(PURPOSE, {})
    connecting = request.user.is_authenticated and purpose.get("connect") == request.user.pk
    try:
        with _provider() as provider:
            claims = provider.authorize_access_token(request)["userinfo"]
        _require_fresh(claims, purpose.get("left_at", time.time()))
        if connecting:
            identities.connect(user=user_of(request), claims=claims)
            messages.success(request, _("You can now sign in with %s.") % settings.OIDC_NAME)
            return redirect("account")
        logins.begin(request, identities.user_for(claims), "sso")
        return redirect(purpose.get("next", "home"))
    except InputError as error:
        audit(None, "signin.failed", "user:?", method="sso", address=request.META["REMOTE_ADDR"])
        messages.error(request, str(error))
        return redirect("account" if connecting else "login")
