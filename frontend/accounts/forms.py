from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import password_validation
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.validators import MaxLengthValidator
from django.utils.translation import gettext_lazy as _

from annotations.accounts.models import MAX_YEARS, ClinicRole, SecondFactorRule, User
from annotations.accounts.selectors import user_spelt
from annotations.accounts.services import TOKEN_DAYS
from annotations.languages import LANGUAGES
from frontend.number_fields import number_box
from frontend.writes.editing import EditForm


def years_field(**options: Any) -> forms.IntegerField:
    return forms.IntegerField(
        label=_("Years of experience"), min_value=0, max_value=MAX_YEARS, required=False, widget=number_box(), **options
    )


def _clinic_role_field() -> forms.ChoiceField:
    return forms.ChoiceField(label=_("Clinic role"), choices=[("", _("None")), *ClinicRole.choices], required=False)


def _language_field(help_text: Any) -> forms.ChoiceField:
    choices = [("", _("The browser's")), *LANGUAGES.items()]
    return forms.ChoiceField(label=_("Language"), choices=choices, required=False, help_text=help_text)


def _username_field() -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "username", "autocapitalize": "none"})
    return forms.CharField(label=_("Username"), max_length=150, validators=[UnicodeUsernameValidator()], widget=widget)


def _password_field(label: Any, help_text: Any = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, help_text=help_text, strip=False, max_length=256, widget=widget)


class SignInForm(AuthenticationForm):
    def clean_username(self) -> str:
        """Phones capitalise the first letter."""
        typed = self.cleaned_data["username"]
        MaxLengthValidator(self.fields["username"].widget.attrs["maxlength"])(typed)  # Django tells only the browser
        user = user_spelt(typed)
        return user.username if user else typed

    def get_invalid_login_error(self) -> forms.ValidationError:
        if getattr(self.request, "axes_locked_out", False):
            text = _("Too many wrong passwords. Try again in %d minutes, or choose a new password.")
            return forms.ValidationError(text % (settings.AXES_COOLOFF_TIME.seconds // 60))
        return forms.ValidationError(_("The username or the password is wrong."))


class ChoosePasswordForm(SetPasswordForm):
    def save(self, commit: bool = True) -> Any:
        """Django would write back the whole user, and so undo an admin who turned them off while the hash was made."""
        user = super().save(commit=False)
        user.save(update_fields=["password"])
        return user


class ChangePasswordForm(ChoosePasswordForm, PasswordChangeForm):
    pass


class ForgottenForm(forms.Form):
    name_or_address = forms.CharField(label=_("Username or email address"), max_length=254)


class CodeForm(forms.Form):
    code = forms.CharField(
        label=_("Code"),
        help_text=_("The six digits in your authenticator app, or one of your recovery codes."),
        max_length=20,
        widget=forms.TextInput({"autocomplete": "one-time-code", "autocapitalize": "none", "autofocus": True}),
    )


class AppCodeForm(forms.Form):
    code = forms.CharField(
        label=_("The code that the app now shows"),
        max_length=20,
        widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"}),
    )


class RuleForm(EditForm):
    second_factor = forms.ChoiceField(
        label=_("A code from an authenticator app, at each sign-in"), choices=SecondFactorRule, widget=forms.RadioSelect
    )


class NewAccountForm(forms.Form):
    username = _username_field()
    password = _password_field(_("Password"), _("At least 10 characters, and not a common password."))
    password_again = _password_field(_("Password again"))

    def clean(self) -> None:
        data = self.cleaned_data
        again = data.pop("password_again", None)
        if "password" in data:
            password_validation.validate_password(data["password"], User(username=data.get("username", "")))
            if again is not None and again != data["password"]:
                self.add_error("password_again", _("The two passwords differ."))


class ProfileForm(EditForm, forms.ModelForm):
    years = years_field(help_text=_("Used for studies that you join from now on."))
    language = _language_field(_("Of pages, mail and replies to your referrals. Other downloads are in English."))

    class Meta:
        model = User
        fields = ["first_name", "last_name", "email", "years", "language"]


class LanguageForm(forms.Form):
    language = forms.ChoiceField(choices=LANGUAGES)


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What it is for"), max_length=100)
    days = forms.IntegerField(label=_("Valid for (days)"), min_value=1, max_value=TOKEN_DAYS, initial=90)


class NewPersonForm(forms.ModelForm):
    username = _username_field()
    years = years_field()
    clinic_role = _clinic_role_field()
    language = _language_field("")
    field_order = ["username"]

    class Meta:
        model = User
        fields = ["email", "years", "language", "clinic_role", "creates_studies"]


class PersonForm(EditForm, forms.ModelForm):
    years = years_field()
    clinic_role = _clinic_role_field()
    language = _language_field("")

    class Meta:
        model = User
        fields = [
            "first_name",
            "last_name",
            "email",
            "years",
            "language",
            "clinic_role",
            "creates_studies",
            "is_superuser",
            "is_active",
        ]
        labels = {"is_superuser": _("Admin"), "is_active": _("May sign in")}
        help_texts = {
            "is_superuser": _("Manages people and every study."),
            "is_active": _("Untick this when someone leaves. What they entered stays."),
        }
