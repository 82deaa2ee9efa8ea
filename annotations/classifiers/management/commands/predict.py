from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotations.classifiers.learning.classifier import Classifier
from annotations.classifiers.learning.folders import predict_folder
from annotations.classifiers.learning.settings import NOTICE
from annotations.classifiers.management.terminal import workbench
from annotations.commands import PlainCommand
from concordance.errors import InputError
from concordance.tables import csv_chunks


class Command(PlainCommand):
    help = "Write a model's probabilities and answers for every image in a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", type=Path, metavar="MODEL", help="a folder from train, or a downloaded ZIP")
        parser.add_argument("images", type=Path, metavar="IMAGES_DIR")
        parser.add_argument("--out", type=Path, required=True, metavar="OUT.csv")
        parser.add_argument("--backbone", help="where the model's backbone is, if it has moved")

    def handle(self, *args: Any, model: Path, images: Path, out: Path, backbone: str | None, **options: Any) -> None:
        if out.is_dir():
            raise InputError(f"{out} is a folder. Name the file to write.")
        classifier = Classifier.load(model)
        out.parent.mkdir(parents=True, exist_ok=True)
        with workbench(self) as bench:
            rows = predict_folder(classifier, classifier.backbone(backbone), images, bench)
        out.write_bytes(b"".join(csv_chunks(rows)))
        for reason in classifier.card["skipped"].values():
            self.stderr.write(f"Not in this model: {reason}", style_func=str)
        self.stdout.write(f"Wrote {len(rows) - 1:,} rows to {out}. {NOTICE}")
