"""The form in which the words of frozen questions are amended."""

from itertools import groupby
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from concordance.protocol import Protocol
from concordance.protocol.wording import Wording, wording_of

LABELS = {"label": _("Name"), "definition": _("Short definition, shown to raters"), "group": _("Under the heading")}


class WordingForm(forms.Form):
    def __init__(self, data: Any, protocol: Protocol) -> None:
        super().__init__(data)
        self._places = {}
        for (key, part), text in wording_of(protocol).items():
            longest = max(len(text), 1000 if part == "definition" else 200)
            self.fields[f"{part}:{key}"] = forms.CharField(
                label=LABELS[part], initial=text, max_length=longest, required=False
            )
            self._places[f"{part}:{key}"] = key, part

    def by_question(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(key, list(own)) for key, own in groupby(self, key=lambda field: self._places[field.name][0])]

    @property
    def wording(self) -> Wording:
        """What differs from the stored words. A box of one line loses their line breaks, which is no amendment."""
        changed = (
            name
            for name in self._places
            if name in self.data and self.cleaned_data[name] != _one_line(self[name].initial)
        )
        return {self._places[name]: self.cleaned_data[name] for name in changed}


def _one_line(text: str) -> str:
    return "".join(text.splitlines()).strip()
