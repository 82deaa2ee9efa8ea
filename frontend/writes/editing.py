"""Forms that edit stored values."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import Model
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _

from frontend.writes.seen import Facts, Seen, Stale

LONGEST_QUOTE = 300


class EditForm(forms.Form):
    """Give the stored values as `initial`, or as a model form's `instance`. Each field holds one value.

    `{{ form }}` includes `{{ form.seen }}`. Under the write's lock, pass the service `form.changes(fresh)` alone.
    """

    @cached_property
    def seen(self) -> Seen:
        shown = {name: self.get_initial_for_field(field, name) for name, field in self.fields.items()}
        return Seen(self.data, self._facts(shown))

    def changes(self, stored: Model | Mapping[str, Any]) -> dict[str, Any]:
        """What the author changed. If someone else changed anything, this raises `Stale` instead.

        The form then keeps what its author typed, and takes the other person's values in the fields left alone.
        """
        now = {name: stored.get(name) if isinstance(stored, Mapping) else getattr(stored, name) for name in self.fields}
        typed = {name: self.cleaned_data[name] for name in self.fields}
        try:
            self.seen.check(self._facts(now), _("The form now has these values, and your own changes. Save it again."))
        except Stale:
            data: Any = self.data.copy()  # type: ignore[attr-defined]
            for name, value in typed.items():
                if self.seen.included(_key(name, value)):
                    data[self.add_prefix(name)] = as_text(now[name])
            self.data = data
            raise
        return {name: value for name, value in typed.items() if as_text(value) != as_text(now[name])}

    def _facts(self, values: Mapping[str, Any]) -> Facts:
        return {_key(name, value): self._sentence(name, value) for name, value in values.items()}

    def _sentence(self, name: str, value: Any) -> str:
        label, text = capfirst(self[name].label), as_text(value)
        if isinstance(self.fields[name], forms.BooleanField):
            return (_("“%s” is now ticked.") if value else _("“%s” is now unticked.")) % label
        choices = {str(key): str(shown) for key, shown in getattr(self.fields[name].widget, "choices", ())}
        if not (text := choices.get(text, text)):
            return _("“%s” is now blank.") % label
        return _("“%(field)s” is now “%(value)s”.") % {"field": label, "value": Truncator(text).chars(LONGEST_QUOTE)}


def as_text(value: Any) -> str:
    """The same for a stored value as for that value after a trip through a browser."""
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else "\n".join(str(value).strip().splitlines())


def _key(name: str, value: Any) -> str:
    return f"{name}={as_text(value)}"
