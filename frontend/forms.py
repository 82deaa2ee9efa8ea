"""What every form shares."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext_lazy as _

from concordance.errors import InputError
from frontend.writes.once import note_refusal
from frontend.writes.seen import Stale


class Renderer(TemplatesSetting):
    form_template_name = "components/form.html"
    field_template_name = "components/field.html"


@contextmanager
def refusals_on(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """A service's refusal becomes the form's error, so the page comes back with what was typed."""
    try:
        yield
    except InputError as error:
        note_refusal()
        form.add_error(None if isinstance(error, Stale) else field, str(error))


def posted(request: HttpRequest, action: str) -> QueryDict | None:
    """On a page of several forms: the data, if the button named `action` with this value was pressed."""
    return request.POST if request.POST.get("action") == action else None


class ReasonForm(forms.Form):
    reason = forms.CharField(label=_("Reason"), max_length=500)
