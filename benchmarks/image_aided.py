"""The image-aided consensus on HAM10000, with votes drawn from those of the ISIC 2018 reader study.

    python -m benchmarks.image_aided [votes] [adaptive] [features]

The diagnoses are used only to score. A tie earns a share of the credit.
"""

import csv
import sys
import time
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.classifier import IMAGES, load
from benchmarks.ground_truth_accuracy import score_posteriors
from concordance.labels import Labels
from concordance.learning.backbone import Backbone
from concordance.learning.features import RECIPE, extract, open_picture
from concordance.learning.picture_aid import evidence_for, picture_components
from concordance.protocol import Protocol, Question
from concordance.truth.adaptive import readings_wanted
from concordance.truth.inference import infer

SEEDS = range(5)
PANEL = 6
EVERYONE = 0.15  # the default share of images that the whole panel reads
DESIGNS = ((1, 0.55), (1, 0.7), (2, 0.95))  # readings at least, and certainty; the last are the defaults


@cache
def ham10000():
    """The protocol, and by image: its name, lesion, true code, components, and the code of every vote that it got."""
    rows, features = load("ham10000", "metadata.csv")
    head, *counts = csv.reader((IMAGES / "ham10000" / "votes.csv").read_text().splitlines())
    votes = {name: np.repeat(np.arange(len(row)), list(map(int, row))) for name, *row in counts}
    names, lesions = (tuple(row[column] for row in rows) for column in ("image_id", "lesion_id"))
    truth = np.array([head[1:].index(row["dx"]) for row in rows])
    protocol = Protocol((Question("dx", "nominal", tuple(head[1:])),))
    return protocol, names, lesions, truth, picture_components([features]), [votes.get(name, []) for name in names]


def drawn(seed, wanted):
    """The first `wanted` of each image's votes, in this seed's order. Nobody knows who cast them."""
    protocol, names, *_, votes = ham10000()
    rng = np.random.default_rng(seed)
    own = [
        rng.permutation(each)[:count] for each, count in zip(votes, np.broadcast_to(wanted, len(names)), strict=True)
    ]
    image = np.repeat(np.arange(len(names), dtype=np.int32), list(map(len, own)))
    rater = np.concatenate([np.arange(len(each), dtype=np.int32) for each in own])
    raters = tuple(f"(vote {number + 1})" for number in range(rater.max() + 1))
    return Labels(protocol, names, raters, image, rater, 0 * image, np.concatenate(own).astype(np.int16)[:, None])


def aided(labels, order=slice(None)):
    _protocol, names, lesions, _truth, components, _votes = ham10000()
    pictures = evidence_for(labels, np.arange(len(names)), components[order], lesions)
    return infer(labels, "image-aided", pictures=pictures), pictures["dx"].worth


def scored(consensus):
    return score_posteriors(consensus.posteriors[0], ham10000()[3])


def votes():
    print("votes  majority  auto  image-aided (SD)  shuffled  worth  calibration error: auto  image-aided")
    for count in (1, 2, 3, 4, 6, 8):
        found = []
        for seed in SEEDS:
            labels = drawn(seed, count)
            consensus, worth = aided(labels)
            shuffled, _worth = aided(labels, np.random.default_rng(seed).permutation(len(labels.images)))
            scores = list(map(scored, (infer(labels, "majority"), infer(labels), consensus, shuffled)))
            found.append(
                [*(each.accuracy for each in scores), worth, *(each.calibration_error for each in scores[1:3])]
            )
        mean, spread = np.mean(found, axis=0), np.std(found, axis=0)
        line = "{:5} {:9.3f} {:5.3f} {:8.3f} ({:.3f}) {:9.3f} {:6.1f} {:24.3f} {:12.3f}"
        print(line.format(count, *mean[:3], spread[2], *mean[3:]), flush=True)
    print("Targets: at three votes, 5 points over the majority; shuffled, within half a point of auto")


def replay(seed, least, certainty):
    """The product's rule, with at most the panel's readings."""
    wanted = np.where(np.random.default_rng([seed, 1]).random(len(ham10000()[1])) < EVERYONE, PANEL, least)
    while True:
        labels = drawn(seed, wanted)
        consensus, _worth = aided(labels)
        more = readings_wanted(labels, consensus.status, consensus.probability, least=least, enough=certainty).clip(
            max=PANEL
        )
        if (more <= wanted).all():
            return len(labels.image) / len(drawn(seed, PANEL).image), scored(consensus).accuracy
        wanted = np.maximum(wanted, more)


def adaptive():
    whole = np.mean([scored(infer(drawn(seed, PANEL), "majority")).accuracy for seed in SEEDS])
    print(f"The majority of {PANEL} votes: {whole:.3f}. Target: that accuracy with at most half the readings")
    for least, certainty in DESIGNS:
        share, accuracy = np.mean([replay(seed, least, certainty) for seed in SEEDS], axis=0)
        print(
            f"{least} at least, certain at {certainty:.0%}: {share:.0%} of the readings, accuracy {accuracy:.3f}",
            flush=True,
        )


def features():
    backbone, seconds = Backbone(), dict.fromkeys((1, RECIPE), 0.0)
    files = sorted((IMAGES / "ham10000" / "images").iterdir())[:20]
    extract(open_picture(files[0].read_bytes()), backbone)  # loads the network
    for file in files:
        for recipe in seconds:
            started = time.process_time()
            extract(open_picture(file.read_bytes()), backbone, recipe)
            seconds[recipe] += (time.process_time() - started) / len(files)
    old, new = seconds.values()
    print(f"Features: {new:.2f} CPU s an image, against {old:.2f} for four views: {new / old:.2f}× (target 0.5)")


if __name__ == "__main__":
    parts = {"votes": votes, "adaptive": adaptive, "features": features}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
