"""What the commands print. Results go to standard output, and remarks to standard error."""

import json
import sys
from collections.abc import Sequence

from concordance.cli.summaries import paragraph


def say(text: str) -> None:
    # Output that Windows redirects to a file has no κ.
    encoding = sys.stdout.encoding or "utf-8"
    if not "κ".encode(encoding, "ignore"):
        text = text.replace("κ", "kappa")
    print(text.encode(encoding, "replace").decode(encoding).removesuffix("\n"))


def remark(text: str) -> None:
    print(text, file=sys.stderr)


def print_json(descriptions: Sequence[str], result: object) -> None:
    remark("\n".join(descriptions))
    print(json.dumps(result, allow_nan=False, indent=2))


def print_text(descriptions: Sequence[str], summary: str) -> None:
    say("\n\n".join([*map(paragraph, descriptions), summary]))
