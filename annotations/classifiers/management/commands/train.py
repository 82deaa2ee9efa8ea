from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from annotations.classifiers.learning.folders import train_from_files
from annotations.classifiers.learning.grouping import propose_training_table
from annotations.classifiers.learning.settings import Settings, site_backbone
from annotations.classifiers.management.terminal import workbench
from annotations.commands import PlainCommand
from annotations.table_reading import FIRST, add_table_flags, reading_tables
from concordance.errors import InputError


class Command(PlainCommand):
    help = "Train an image classifier on a folder of images and a table of their labels."

    def add_arguments(self, parser: ArgumentParser) -> None:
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

    def handle(self, *args: Any, images: Path, labels: Path, groups: str | None, out: Path, **options: Any) -> None:
        if any(path.is_file() for path in (out, *out.parents)):
            raise InputError(f"A model is written as a folder, but a file is in the way of {out}.")
        settings = Settings(options["backbone"], options["seed"], options["colour"], not options["hard_targets"])
        with reading_tables(options, self.print_plain) as tables:
            table = tables.read(labels, FIRST, propose_training_table, group_column=groups)
        if options["dry_run"]:
            return
        with workbench(self) as bench:
            classifier = train_from_files(
                images, labels, table, settings, bench, group_column=groups, diagnosis=options["diagnosis"]
            )
        classifier.save(out)

        card = classifier.card
        for reason in card["skipped"].values():
            self.stderr.write(f"Left out: {reason}", style_func=str)
        self.stdout.write(f"Trained on {card['data']['images']:,} images. Cross-validated AUC (95% interval):")
        width = max(map(len, card["questions"]))
        for key, question in card["questions"].items():
            auc = question["validation_auc"]
            self.stdout.write(
                f"  {key:{width}}  {auc['value']:.3f} ({auc['ci'][0]:.3f} to {auc['ci'][1]:.3f})"
                f"  {question['positives']:,} positive, {question['negatives']:,} negative"
                + (", with colour" if question["colour"] else "")
            )
        self.stdout.write(f"Wrote {out}. {card['notice']}")
