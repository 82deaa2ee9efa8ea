"""Two label sets side by side, with no server or database."""

from argparse import ArgumentParser
from typing import Any

from concordance.agreement.comparison import compare
from concordance.cli.output import print_json, print_text
from concordance.cli.table_flags import TableFlags
from concordance.cli.table_options import add_shared_options, load_protocol
from concordance.cli.table_reading import FIRST, add_table_flags, reading_tables
from concordance.report.comparison import comparison_document
from concordance.tables import TableMapping
from concordance.tables.pairs import in_common_terms, propose_pair

SECOND = TableFlags("b-")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("a", metavar="A.csv", help="A column per question, or image,question,answer.")
    parser.add_argument("b", metavar="B.csv", help="The other set, in either layout.")
    parser.add_argument("--question", metavar="NAME", help="Compare only this question.")
    add_shared_options(parser)
    add_table_flags(parser, SECOND, "how to read B")


def run(options: dict[str, Any]) -> None:
    protocol = load_protocol(options["protocol"])
    picked = TableMapping(question=options["question"] or "")
    mappings = [picked.over(flags.mapping(options)) for flags in (FIRST, SECOND)]
    with reading_tables(options) as tables:
        first, second = propose_pair(options["a"], options["b"], protocol=protocol, mappings=mappings)
        a, b = tables.take(options["a"], FIRST, first), tables.take(options["b"], SECOND, second)
    if options["dry_run"]:
        return
    a, b = in_common_terms(a, b, respell=protocol is None, diagnosis=options["diagnosis"])
    comparison = compare(a.label_set, b.label_set)
    descriptions = [f"A is {options['a']}: {a.description}", f"B is {options['b']}: {b.description}"]
    if options["json"]:
        print_json(descriptions, comparison.to_dict())
    else:
        print_text(descriptions, comparison_document(comparison))
