"""What the commands print. Results go to standard output, and remarks to standard error."""

import json
import sys
from collections.abc import Sequence

from concordance.report.section import Section
from concordance.report.text import document_text, paragraph

# Output that Windows redirects to a file lacks these.
SPELLED_OUT = {"κ": "kappa", "χ²": "chi-square", "θ": "theta", "▼": "v", "–": "-", "“": '"', "”": '"', "±": "+/-"}


def say(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    for symbol, spelled in SPELLED_OUT.items():
        if symbol.encode(encoding, "replace").decode(encoding) != symbol:
            text = text.replace(symbol, spelled)
    print(text.encode(encoding, "replace").decode(encoding).removesuffix("\n"))


def remark(text: str) -> None:
    print(text, file=sys.stderr)


def print_json(descriptions: Sequence[str], result: object) -> None:
    remark("\n".join(descriptions))
    print(json.dumps(result, allow_nan=False, indent=2))


def print_text(descriptions: Sequence[str], document: Sequence[Section]) -> None:
    say("\n\n".join([*map(paragraph, descriptions), document_text(document)]))
