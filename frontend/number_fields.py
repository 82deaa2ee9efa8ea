"""Fields for numbers that people type with a decimal point or a comma.

A browser's own number box follows the browser's language, not the page's. An English one drops the comma of 4,5.
"""

from typing import Any

from django import forms

from concordance.protocol.kinds.number import ambiguity
from concordance.protocol.spelling import if_thousands


def number_box(keyboard: str = "numeric", **attributes: Any) -> forms.TextInput:
    return forms.TextInput({"class": "number-box", "inputmode": keyboard, "autocomplete": "off", **attributes})


class DecimalNumber(forms.FloatField):
    widget = number_box("decimal")

    def to_python(self, value: Any) -> float | None:  # type: ignore[override]
        text = "" if value is None else str(value).strip()
        if (whole := if_thousands(text)) is not None and self._allows(whole):
            raise forms.ValidationError(ambiguity(text))
        return super().to_python(text.replace(",", "."))

    def _allows(self, number: int) -> bool:
        is_too_small = self.min_value is not None and number < self.min_value
        return not is_too_small and (self.max_value is None or number <= self.max_value)
