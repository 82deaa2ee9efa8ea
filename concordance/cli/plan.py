"""The images and raters that a study needs."""

from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any, cast

from concordance.cli.output import print_json, print_text
from concordance.cli.readers import add_rating_options, read_ratings, write_plot
from concordance.cli.table_reading import REFERENCE, add_table_flags, reading_tables
from concordance.planning.pilots import pilot_variances
from concordance.planning.plans import AIMS, AucDifference, KappaInterval, KappaTest, plan
from concordance.readers.obuchowski_rockette import Variances
from concordance.report.planning import plan_section, plot
from concordance.report.svg import figure_svg
from concordance.to_json import to_json


def add_arguments(parser: ArgumentParser) -> None:
    aims = parser.add_subparsers(dest="aim", required=True)
    interval = aims.add_parser(KappaInterval.name, help="For kappa's interval to lie within two limits.")
    test = aims.add_parser(KappaTest.name, help="To tell kappa from a lower value.")
    auc = aims.add_parser(AucDifference.name, help="To find a difference in AUC between two rounds.")
    for own in (interval, test):
        own.add_argument("--kappa", type=float, required=True, help="The kappa that you expect.")
        own.add_argument("--prevalence", type=float, required=True, help="The share of yes, from 0.01 to 0.99.")
    interval.add_argument("--lower", type=float, required=True, help="The lowest that the interval may reach.")
    interval.add_argument("--upper", type=float, required=True, help="The highest.")
    test.add_argument("--null", type=float, required=True, help="The kappa to rule out.")
    auc.add_argument("--effect", type=float, required=True, help="The difference in AUC that matters.")
    pilot = auc.add_mutually_exclusive_group(required=True)
    pilot.add_argument("--pilot", metavar="LABELS", help="A pilot with two rounds, as `readers` takes it.")
    names = ("CASES", "ROUND_X_READER", "ERROR", "COV1", "COV2", "COV3")
    pilot.add_argument("--variances", nargs=len(names), metavar=names, type=float, help="Or a pilot's figures.")
    add_rating_options(auc)
    add_table_flags(auc, REFERENCE, "how to read the reference")
    for own in (test, auc):
        own.add_argument("--power", type=float, default=0.8, help="Default: 0.8.")
    for own in (interval, test, auc):
        own.add_argument("--raters", type=int, required=True, help="How many read every image.")
        own.add_argument("--images", type=int, help="Also say what this many would reach.")
        own.add_argument("--alpha", type=float, default=0.05, help="Two-sided. Default: 0.05.")
        own.add_argument("--plot", metavar="OUT.svg", type=Path, help="Write the plot here.")
        own.add_argument("--json", action="store_true", help="Print every figure as JSON.")


def run(options: dict[str, Any]) -> None:
    remarks = []
    if options.get("variances"):
        cases, *variances = options["variances"]
        options["pilot"] = Variances(int(cases) if cases.is_integer() else 0, *variances)
    elif options.get("pilot"):
        with reading_tables(options) as tables:
            table = read_ratings(tables, options["pilot"], options)
        if options["dry_run"]:
            return
        options["pilot"], remarks = pilot_variances(table), tables.descriptions
    kind = cast(Any, AIMS[options["aim"]])
    found = plan(kind(**{each.name: options[each.name] for each in fields(kind)}), options["raters"], options["images"])
    if options["plot"]:
        write_plot(options["plot"], figure_svg(plot(found)))
    if options["json"]:
        print_json(remarks, to_json(found))
    else:
        print_text(remarks, [plan_section(found)])
