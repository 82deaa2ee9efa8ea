"""Readers' accuracy and the comparison of rounds, from a table of ratings."""

from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from concordance.cli.output import print_json, print_text
from concordance.cli.table_flags import TableFlags
from concordance.cli.table_reading import FIRST, REFERENCE, Tables, add_table_flags, reading_tables
from concordance.errors import InputError
from concordance.readers.accuracy import analyze_readers
from concordance.readers.from_tables import predicted, ratings_of, with_reference
from concordance.readers.grouping import group_by
from concordance.readers.ratings import Ratings, Reads
from concordance.readers.results import ReaderStudy, Subgroups
from concordance.readers.subgroups import accuracy_by
from concordance.report.readers.accuracy import readers_document, roc
from concordance.report.readers.subgroups import subgroups_section
from concordance.report.svg import figure_svg
from concordance.tables import propose_label_set
from concordance.tables.files import naming
from concordance.tables.ratings import RatingTable, Wanted, propose_ratings
from concordance.to_json import to_json

MODEL = TableFlags("model-")


def add_rating_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--truth-column", metavar="NAME", help="The true answers. Default: truth, reference or the like."
    )
    parser.add_argument(
        "--reference", metavar="FILE", help="Or a table of the true answers, with a row for each image."
    )
    parser.add_argument("--question", metavar="Q", help="The column of ratings, if there are several.")
    parser.add_argument(
        "--positive",
        metavar="ANSWER",
        action="append",
        default=[],
        help="An answer that is positive, such as melanoma. Repeat it for more.",
    )


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("labels", metavar="LABELS", help="A row for each image, rater and round, with the truth.")
    add_rating_options(parser)
    parser.add_argument("--threshold", metavar="N", type=float, help="A rating of N or more is a positive call.")
    parser.add_argument("--model", metavar="FILE", action="append", default=[], help="A model's predictions.")
    parser.add_argument("--by", metavar="COLUMN", action="append", default=[], help="A field of the cases or raters.")
    parser.add_argument(
        "--cut", metavar="N", type=float, help="Where a field of numbers is split. Default: its median."
    )
    parser.add_argument("--plot", metavar="OUT.svg", type=Path, help="Write the ROC curves here.")
    parser.add_argument("--json", action="store_true", help="Print every figure as JSON.")
    add_table_flags(parser, MODEL, "how to read a model's predictions")
    REFERENCE.add_to(parser, "how to read the reference")


def read_ratings(tables: Tables, path: str, options: dict[str, Any]) -> RatingTable:
    wanted = Wanted(options["truth_column"], options["question"], options["positive"], options.get("by", ()))
    if not options["reference"]:
        return tables.read(path, FIRST, propose_ratings, wanted=wanted)
    if options["truth_column"]:
        raise InputError("Give either --truth-column or --reference.")
    table = tables.read(path, FIRST, propose_ratings, wanted=replace(wanted, has_truth=False))
    known = {name: name for name in table.images}
    found = tables.read(options["reference"], REFERENCE, propose_label_set, known_images=known).label_set
    with naming(options["reference"]):
        return with_reference(table, found, options["positive"])


def run(options: dict[str, Any]) -> None:
    with reading_tables(options) as tables:
        table = read_ratings(tables, options["labels"], options)
        models = _models(tables, table, options)
    if options["dry_run"]:
        return
    ratings = replace(ratings_of(table, options["threshold"]), models=models)
    study, remarks = analyze_readers(ratings), tables.descriptions
    subgroups = _subgroups(table, ratings, study, options["cut"])
    if not ratings.has_calls:
        remarks.append("For sensitivity and specificity, say with --threshold from which rating a call is positive.")
    if options["plot"]:
        write_plot(options["plot"], figure_svg(roc(study)))
    if options["json"]:
        print_json(remarks, {**to_json(study), "subgroups": to_json(subgroups)})
    else:
        print_text(
            remarks, [*readers_document(study), *(subgroups_section(each, {}, each.field) for each in subgroups)]
        )


def write_plot(path: Path, svg: str) -> None:
    if path.suffix.lower() != ".svg":
        raise InputError(f"--plot writes SVG, so {path.name} needs a name that ends in .svg.")
    path.write_text(svg, encoding="utf-8")


def _models(tables: Tables, table: RatingTable, options: dict[str, Any]) -> dict[str, Reads]:
    known, models = {name: name for name in table.images}, {}
    for path in options["model"]:
        found = tables.read(path, MODEL, propose_label_set, known_images=known).label_set
        with naming(path):
            models[path if Path(path).stem in models else Path(path).stem] = predicted(
                found, table, options["positive"]
            )
    return models


def _subgroups(table: RatingTable, ratings: Ratings, study: ReaderStudy, cut: float | None) -> list[Subgroups]:
    found = []
    for fields, raters in ((table.of_images, None), (table.of_raters, table.raters)):
        for name, values in fields.items():
            grouping = group_by(name, values, cut=cut)
            splits = list(accuracy_by(ratings, grouping, study.measures, raters))
            found.append(Subgroups(name, raters is not None, grouping.unknown, grouping.left_out, splits))
    return found
