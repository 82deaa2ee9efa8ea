"""Apply a trained classifier to a folder, with no server or database."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from concordance.cli.output import remark, say
from concordance.cli.workbench import workbench
from concordance.errors import InputError
from concordance.learning.classifier import Classifier
from concordance.learning.folders import predict_folder
from concordance.learning.settings import NOTICE
from concordance.tables import csv_chunks


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a folder from train, or a downloaded ZIP")
    parser.add_argument("images", type=Path, metavar="IMAGES_DIR")
    parser.add_argument("--out", type=Path, required=True, metavar="OUT.csv")
    parser.add_argument("--backbone", help="where the model's backbone is, if it has moved")


def run(options: dict[str, Any]) -> None:
    model, images, out, backbone = (options[name] for name in ("model", "images", "out", "backbone"))
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name the file to write.")
    classifier = Classifier.load(model)
    out.parent.mkdir(parents=True, exist_ok=True)
    with workbench() as bench:
        rows = predict_folder(classifier, classifier.backbone(backbone), images, bench)
    out.write_bytes(b"".join(csv_chunks(rows)))
    for reason in classifier.card["skipped"].values():
        remark(f"Not in this model: {reason}")
    say(f"Wrote {len(rows) - 1:,} rows to {out}. {NOTICE}")
