"""Blank an erased image's name and identifiers wherever other text quotes them."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db.models import QuerySet

from concordance.tables import image_key

ERASED = "[…]"  # shorter than anything that it replaces, so the text still fits its column
FEWEST_LETTERS, FEWEST_DIGITS = 4, 5
FILE_LISTS = ("rejected", "duplicate_files", "renamed", "unmatched", "passed_over", "tables")  # of an upload's report
FILE_EXTENSION = r"(?=\.[^\W_]{3,4}\b)"


def is_distinctive(identifier: str) -> bool:
    """A shorter one, such as `2` or `2024`, names nobody, and would be found in text about anything."""
    return len(identifier) >= (FEWEST_DIGITS if identifier.isdecimal() else FEWEST_LETTERS)


def _listed_files(report: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [file for key in FILE_LISTS for file in report.get(key, ())]


def listed_names(report: Mapping[str, Any]) -> set[str]:
    """The image keys in an upload's report."""
    files = _listed_files(report)
    named = {image_key(file[key]) for file in files for key in ("name", "same_as", "image") if key in file}
    return named.union(name for file in files for name in file.get("candidates", ()))


def blank_file_names(report: Mapping[str, Any], erased: Collection[str]) -> None:
    """In an upload's report. A file's name goes with that of the image which it repeats, or became."""
    for file in _listed_files(report):
        keys = [key for key in ("name", "same_as", "image") if key in file]
        if image_key(file[keys[-1]]) in erased:
            file |= dict.fromkeys(keys, ERASED)
        elif image_key(file["name"]) in erased:
            file["name"] = ERASED
        if "candidates" in file:
            file["candidates"] = [name for name in file["candidates"] if name not in erased]


class Mentions:
    def __init__(self, identifiers: Iterable[str], *, spare_words: bool = False) -> None:
        """With `spare_words`, a name that is one plain word, such as "image", counts only as a file's name."""
        longest_first = sorted(filter(is_distinctive, identifiers), key=len, reverse=True)
        either = "|".join(
            re.escape(name) + (FILE_EXTENSION if spare_words and name.isalpha() else "") for name in longest_first
        )
        self._pattern = re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])", re.IGNORECASE) if either else None

    def blanked(self, value: Any) -> Any:
        """Text or JSON. Keys are the program's own words, and stay."""
        if isinstance(value, dict):
            return {key: self.blanked(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.blanked(item) for item in value]
        return self._pattern.sub(ERASED, value) if self._pattern and isinstance(value, str) else value

    def blank(self, rows: QuerySet[Any], *fields: str) -> None:
        if self._pattern is None:
            return
        for pk, *values in list(rows.values_list("pk", *fields)):
            pairs = zip(fields, values, self.blanked(values), strict=True)
            if changes := {field: after for field, before, after in pairs if after != before}:
                rows.model.objects.filter(pk=pk).update(**changes)
