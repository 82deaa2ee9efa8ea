"""Train a classifier from a folder and a table, with no server or database."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from concordance.cli.output import remark, say
from concordance.cli.table_reading import FIRST, add_table_flags, reading_tables
from concordance.cli.workbench import workbench
from concordance.errors import InputError
from concordance.from_json import from_json
from concordance.learning.folders import train_from_files
from concordance.learning.grouping import propose_training_table
from concordance.learning.results import Measures
from concordance.learning.settings import Settings, site_backbone
from concordance.report.learning import training
from concordance.report.text import table_text
from concordance.text import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("images", type=Path, metavar="IMAGES_DIR")
    parser.add_argument("labels", type=Path, metavar="LABELS.csv", help="one answer per image and question")
    parser.add_argument(
        "--groups", metavar="COLUMN", help="what validation never divides, besides the lesion and patient"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the folder to write")
    parser.add_argument("--diagnosis", metavar="Q", help="a question with several answers, to learn each of them")
    parser.add_argument("--backbone", default=site_backbone(), help="a name on the model hub, or a folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--colour", action=BooleanOptionalAction, help="colour and texture features; by default, validation decides"
    )
    parser.add_argument("--hard-targets", action="store_true", help="ignore the table's probabilities")
    add_table_flags(parser)


def run(options: dict[str, Any]) -> None:
    images, labels, groups, out = (options[name] for name in ("images", "labels", "groups", "out"))
    if any(path.is_file() for path in (out, *out.parents)):
        raise InputError(f"A model is written as a folder, but a file is in the way of {out}.")
    settings = Settings(options["backbone"], options["seed"], options["colour"], not options["hard_targets"])
    with reading_tables(options) as tables:
        table = tables.read(labels, FIRST, propose_training_table, group_column=groups)
    if options["dry_run"]:
        return
    with workbench() as bench:
        classifier = train_from_files(
            images, labels, table, settings, bench, group_column=groups, diagnosis=options["diagnosis"]
        )
    classifier.save(out)

    card = classifier.card
    for reason in card["skipped"].values():
        remark(f"Left out: {reason}")
    say(f"Trained on {counted(card['data']['images'], 'image')}.")
    keys = {key: key for key in classifier.protocol.keys}
    say(table_text(training(from_json(Measures, card), keys)))
    say(f"Wrote {out}. {card['notice']}")
