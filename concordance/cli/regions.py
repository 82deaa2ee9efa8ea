"""Agreement on drawn regions, and consensus masks, with no server or database."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import numpy as np

from concordance.agreement.coefficients import fleiss_kappa
from concordance.agreement.stances import Splits
from concordance.cli.output import print_json, print_text
from concordance.intervals import Estimate
from concordance.regions.agreement import Located, region_agreement
from concordance.regions.files.found import FoundMarks
from concordance.regions.files.png import file_name, mask_png
from concordance.regions.files.reading import FORMATS, read_marks
from concordance.regions.overlay import METHODS, Overlay
from concordance.report.regions import regions_section
from concordance.text import counted
from concordance.to_json import to_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("marks", metavar="MARKS", type=Path, help=f"A folder, ZIP or JSON file. {FORMATS}")
    parser.add_argument("--method", choices=METHODS, default="majority", help="Of the masks that --masks writes.")
    parser.add_argument("--masks", metavar="DIR", type=Path, help="Write each consensus as DIR/IMAGE/QUESTION.png.")
    parser.add_argument("--json", action="store_true", help="Print JSON, with each pair, rater and image.")


def run(options: dict[str, Any]) -> None:
    found, method = read_marks(options["marks"]), options["method"]
    located, questions = [], found.questions
    for image, raters in sorted(found.marks.items()):
        for question in questions:
            masks = {rater: own[question] for rater, own in raters.items() if question in own and own[question].area}
            if masks:
                overlay = Overlay(masks)
                located.append(Located(image, question, overlay.overlap()))
                if options["masks"]:
                    path = options["masks"] / file_name(image) / f"{file_name(question)}.png"
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(mask_png(overlay.consensus(method)))
    agreement = region_agreement(located, dict(zip(questions, questions, strict=True)))
    presence = {question: _presence(found, question) for question in questions}
    remarks = [found.description]
    if options["masks"]:
        remarks.append(f"Wrote {counted(len(located), 'mask')} to {options['masks']}.")
    if method == "staple" and (few := sum(each.overlap.staple_pixels is None for each in located)):
        remarks.append(f"The majority stands in for STAPLE in {counted(few, 'mask')}, with fewer than three raters.")
    if not options["json"]:
        print_text(remarks, [regions_section(agreement, presence)])
        return
    result = to_json(agreement)
    for question, kappa in presence.items():
        result["questions"][question]["presence_kappa"] = kappa.to_dict()
    print_json(remarks, {"method": method, **result, "images": [each.to_dict() for each in located]})


def _presence(found: FoundMarks, question: str) -> Estimate:
    votes = [
        [
            question in own and own[question].area > 0
            for own in raters.values()
            if question in own or found.unlisted_is_absent
        ]
        for raters in found.marks.values()
    ]
    counts = np.array([[len(each) - sum(each), sum(each)] for each in votes if each], float)
    splits, images = np.unique(counts, axis=0, return_counts=True)
    return fleiss_kappa(Splits(splits, images.astype(float)))
