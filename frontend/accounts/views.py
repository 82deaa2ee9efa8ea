"""One's own account, and the first admin's."""

from copy import copy

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotations.accounts import links, logins, selectors, services
from annotations.accounts.models import User
from concordance.errors import InputError
from frontend.accounts.forms import LanguageForm, NewAccountForm, ProfileForm, TokenForm
from frontend.accounts.signing_in import next_url
from frontend.accounts.single_sign_on import connect_url
from frontend.forms import posted, refusals_on
from frontend.pages import user_of


def sign_in(request: HttpRequest, user: User) -> None:
    """For an account that was created in this request."""
    logins.begin(request, user, "sign-up")


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not links.setup_allowed(token):
        raise Http404
    form = NewAccountForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            sign_in(request, services.create_user(admin=True, **form.cleaned_data))
            return redirect("home")
    return render(request, "accounts/setup.html", {"form": form})


def account(request: HttpRequest) -> HttpResponse:
    user, secret = user_of(request), None
    profile = ProfileForm(posted(request, "profile"), instance=copy(user))
    token = TokenForm(posted(request, "token"))
    if profile.is_valid():
        with refusals_on(profile), services.locked_user(user.pk) as fresh:
            services.update_user(user=user, actor=user, **profile.changes(fresh))
            with translation.override(user.language or translation.get_language_from_request(request)):
                messages.success(request, _("Saved."))
            return redirect("account")
    if token.is_valid():
        secret, token = services.issue_token(user=user, actor=user, **token.cleaned_data), TokenForm()
    context = {
        "profile": profile,
        "token": token,
        "tokens": selectors.listed_tokens().filter(user=user).order_by("-pk"),
        "secret": secret,
        "provider": settings.OIDC_NAME if settings.OIDC_ISSUER else "",
        "connect_url": None if user.identities.exists() else connect_url(request),
    }
    return render(request, "accounts/account.html", context)


@login_not_required
@require_POST
def choose_language(request: HttpRequest) -> HttpResponse:
    """Before signing in, the choice lasts until the browser closes, since clinic computers are shared."""
    form, response = LanguageForm(request.POST), redirect(next_url(request))
    if not form.is_valid():
        raise InputError(_("The site does not speak that language."))
    language = form.cleaned_data["language"]
    if isinstance(request.user, User):
        services.update_user(user=request.user, actor=request.user, language=language)
    else:
        response.set_cookie(
            settings.LANGUAGE_COOKIE_NAME, language, secure=settings.HTTPS, httponly=True, samesite="Lax"
        )
    return response


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    token = get_object_or_404(selectors.tokens_revocable_by(user), pk=pk)
    services.revoke_token(token=token, actor=user)
    messages.success(request, _("The token no longer works."))
    return redirect(next_url(request))
