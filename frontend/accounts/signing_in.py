"""Signing in and out, and passwords."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render, resolve_url
from django.urls import reverse, reverse_lazy
from django.utils.decorators import method_decorator
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from annotations.accounts import links, lockout, logins, mail
from annotations.accounts.selectors import user_spelt
from annotations.accounts.services import audit
from annotations.jobs import services as jobs
from frontend.accounts.forms import ChangePasswordForm, ChoosePasswordForm, ForgottenForm, SignInForm
from frontend.pages import user_of


def next_url(request: HttpRequest) -> str:
    """Where the person was going, if that is on this site."""
    wanted = request.POST.get("next") or request.GET.get("next", "")
    allowed = url_has_allowed_host_and_scheme(wanted, {request.get_host()}, request.is_secure())
    return wanted if allowed and wanted.startswith("/") else resolve_url(settings.LOGIN_REDIRECT_URL)


class SignIn(auth.LoginView):
    template_name = "accounts/login.html"
    form_class = SignInForm

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if user := logins.waiting_user(request):
            step = "login-code" if user.second_factor_since else "second-factor-setup"
            return redirect(reverse(step, query={"next": next_url(request)}))
        return super().get(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        provider = settings.OIDC_NAME if settings.OIDC_ISSUER else ""
        return super().get_context_data(provider=provider, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        logins.begin(self.request, form.get_user(), "password")
        return redirect(next_url(self.request))

    def form_invalid(self, form: Any) -> HttpResponse:
        if form.non_field_errors():
            # A name that is nobody's is not recorded: it is often a password, typed in the wrong field.
            user = user_spelt(form.cleaned_data["username"])
            subject, address = user.subject if user else "user:?", self.request.META["REMOTE_ADDR"]
            audit(None, "signin.failed", subject, address=address)
            if getattr(self.request, "axes_failures_since_start", None) == settings.AXES_FAILURE_LIMIT:
                audit(None, "signin.locked", subject, address=address)
        return super().form_invalid(form)


def locked_out(request: HttpRequest, response: HttpResponse, credentials: Any) -> HttpResponse:
    """django-axes calls this with the sign-in page, whose form already says why."""
    response.status_code = 429
    response["Retry-After"] = int(settings.AXES_COOLOFF_TIME.total_seconds())
    return response


@method_decorator(login_not_required, name="dispatch")
class SignOut(auth.LogoutView):
    def post(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        if request.user.is_authenticated:
            audit(request.user, "signin.ended", request.user.subject)
        return super().post(request, *args, **kwargs)


@login_not_required
def login_state(request: HttpRequest) -> JsonResponse:
    """A page asks by GET how long its login has left, and says by POST that a person is at work on it."""
    if not request.user.is_authenticated:
        return JsonResponse({"user": None, "seconds": 0})
    return JsonResponse({"user": request.user.pk, "seconds": round(logins.seconds_left(request))})


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    form = ForgottenForm(request.POST or None) if settings.MAIL_CONFIGURED else None
    if form and form.is_valid():
        # A job sends it, so that neither the answer nor its delay tells whether the account exists.
        with transaction.atomic():
            for user in mail.accept_reset_request(address=request.META["REMOTE_ADDR"], **form.cleaned_data):
                jobs.start(mail.RESET_JOB, params={"user_id": user.pk}, title=_("Password mail"), subject=user.subject)
        messages.success(request, _("If that account has an email address, a link is on its way to it."))
        return redirect("login")
    return render(request, "accounts/forgotten.html", {"form": form})


class ChoosePassword(auth.PasswordResetConfirmView):
    template_name = "accounts/choose_password.html"
    form_class = ChoosePasswordForm
    token_generator = links.password_tokens
    success_url = reverse_lazy("login")

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def form_valid(self, form: Any) -> HttpResponse:
        audit(form.user, "password.set", form.user.subject, address=self.request.META["REMOTE_ADDR"])
        lockout.unlock(user=form.user, actor=form.user)
        messages.success(self.request, _("Your password is saved. Sign in with it."))
        return super().form_valid(form)


class ChangePassword(auth.PasswordChangeView):
    template_name = "accounts/choose_password.html"
    form_class = ChangePasswordForm
    success_url = reverse_lazy("account")
    extra_context = {"validlink": True}

    def form_valid(self, form: Any) -> HttpResponse:
        user = user_of(self.request)
        audit(user, "password.changed", user.subject)
        messages.success(self.request, _("Your password is saved. Other browsers are signed out."))
        return super().form_valid(form)
