"""Small studies written out by hand, and the shared ones."""

import csv
from functools import cache

import numpy as np

from concordance import BCC_PROTOCOL, Labels, LabelSet, Protocol, Question, analyze, read_label_set, read_labels
from tests.shared_data import shared

CODES = {"-": -1, "?": -2}
BINARY = Question("Q", criterion=True)


def scale(kind, levels):
    return Question("Q", kind, tuple(levels))


def codes(text):
    return [CODES[symbol] if symbol in CODES else int(symbol) for symbol in text]


def study(question=BINARY, repeats=None, **raters):
    """Each rater's answers are a string with a symbol per image: a level's number, `?`, or `-` for unread."""
    names = list(raters)
    rows = [
        (image, names.index(name), occasion, code)
        for occasion, readings in enumerate([raters, repeats or {}])
        for name, text in readings.items()
        for image, code in enumerate(codes(text))
        if code != -1
    ]
    image, rater, occasion, answer = np.array(rows, dtype=np.int32).reshape(-1, 4).T
    images = tuple(f"image{number}" for number in range(max(map(len, raters.values()), default=0)))
    return Labels(Protocol((question,)), images, tuple(names), image, rater, occasion, answer[:, None].astype(np.int16))


def label_set(text, question=BINARY):
    images = tuple(f"image{number}" for number in range(len(text)))
    return LabelSet(Protocol((question,)), images, np.array(codes(text), dtype=np.int16)[:, None])


def result(labels, **options):
    return analyze(labels, **options).questions["Q"]


def shared_rows(name):
    return list(csv.DictReader(shared(name).read_text().splitlines()))


@cache
def shared_analysis(name):
    return analyze(read_labels(shared(name), repeats=True).labels, pool_repeats=True)


@cache
def reconstructed():
    labels = read_labels(shared("bcc-concordance/labels.csv"), protocol=BCC_PROTOCOL).labels
    return analyze(labels, reference=read_label_set(shared("bcc-concordance/biopsy.csv")).label_set)
