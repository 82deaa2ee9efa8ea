"""What `analyze` and `compare` share on the command line."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence

from annotations.commands import PlainCommand
from annotations.consensus.management.summaries import paragraph
from annotations.table_flags import read_json
from concordance.bcc import BCC_PROTOCOL
from concordance.protocol import Protocol
from concordance.tables.files import naming


class TableCommand(PlainCommand):
    """Reads tables, and prints how it read them and a result, as text or as JSON."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--diagnosis", metavar="Q", help="The diagnosis, which is kept out of the codeword.")
        parser.add_argument("--protocol", metavar="FILE", help="A protocol as JSON, or bcc. By default it is inferred.")
        parser.add_argument("--json", action="store_true", help="Print every figure as JSON.")

    def print_json(self, descriptions: Sequence[str], result: object) -> None:
        self.stderr.write("\n".join(descriptions), style_func=str)
        self.stdout.write(json.dumps(result, allow_nan=False, indent=2))

    def print_text(self, descriptions: Sequence[str], summary: str) -> None:
        self.print_plain("\n\n".join([*map(paragraph, descriptions), summary]))


def load_protocol(name: str | None) -> Protocol | None:
    if name is None:
        return None
    if name.lower() == "bcc":
        return BCC_PROTOCOL
    with naming(name):
        return Protocol.from_dict(read_json(name, "A protocol"))
