"""The options that `analyze`, `compare` and `ability` share."""

from argparse import ArgumentParser

from concordance.cli.table_flags import read_json
from concordance.protocol import Protocol
from concordance.protocol.conditions import check_conditions
from concordance.protocol.shipped import SHIPPED
from concordance.tables.files import naming


def add_shared_options(parser: ArgumentParser) -> None:
    parser.add_argument("--diagnosis", metavar="Q", help="The diagnosis, which is kept out of the codeword.")
    parser.add_argument(
        "--protocol", metavar="FILE", help=f"A protocol as JSON, or {', '.join(SHIPPED)}. By default it is inferred."
    )
    parser.add_argument("--json", action="store_true", help="Print every figure as JSON.")


def load_protocol(name: str | None) -> Protocol | None:
    if name is None:
        return None
    if name.lower() in SHIPPED:
        return SHIPPED[name.lower()].protocol
    with naming(name):
        protocol = Protocol.from_dict(read_json(name, "A protocol"))
        check_conditions(protocol)
    return protocol
