"""Fields for numbers that people type with a decimal point or a comma.

A browser's own number box follows the browser's language, not the page's. An English one drops the comma of 4,5.
"""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext as _

_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")


def number_box(keyboard: str = "numeric", **attributes: Any) -> forms.TextInput:
    return forms.TextInput({"class": "number-box", "inputmode": keyboard, "autocomplete": "off", **attributes})


class DecimalNumber(forms.FloatField):
    widget = number_box("decimal")

    def to_python(self, value: Any) -> float | None:  # type: ignore[override]
        text = "" if value is None else str(value).strip()
        if _THOUSANDS_OR_DECIMALS.fullmatch(text):
            whole = int(text.replace(",", ""))
            if self.max_value is None or whole <= self.max_value:
                message = _("%(text)s could be %(both_readings)s.")
                readings = _(" or ").join((text.replace(",", "."), str(whole)))
                raise forms.ValidationError(message % {"text": text, "both_readings": readings})
        return super().to_python(text.replace(",", "."))
