"""A random study, in any shape and with any mess, is read as its own labels or raises a question."""

import random
from collections import Counter

import pytest

from concordance.tables import image_key, propose_labels, read_labels
from tests.concordance.tables import shapes
from tests.concordance.tables.shapes import SHAPES
from tests.tables import readings

SEEDS = range(24)
each_shape = pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.__name__)


def written(shape, seed, *, messy):
    rng = random.Random(f"{shape.__name__} {seed}")
    study = shapes.simulate(rng, SHAPES[shape], messy=messy)
    content = shape(study)
    if shape is shapes.present_only:  # it cannot speak of an image or a rater that it never lists
        images, raters = ({row[at] for row in content} for at in (0, 1))
        study.answers = {key: text for key, text in study.answers.items() if key[0] in images and key[1] in raters}
    if not isinstance(content, bytes):
        content = shapes.as_csv(shapes.with_strays(rng, content) if messy and seed % 3 else content)
    return study, content


def same_labels(study, read, shape):
    keys = read.labels.protocol.keys
    found = [
        (image, rater, key, text)
        for image, rater, _, *texts in readings(read)
        for key, text in zip(keys, texts, strict=True)
        if text
    ]
    expected = [(image_key(image), rater, key, text) for (image, rater, key), text in study.answers.items()]
    if shape is shapes.vote_counts:
        return Counter((image, text) for image, _, _, text in found) == Counter(
            (image, text) for image, _, _, text in expected
        )
    return sorted(found) == sorted(expected)


@each_shape
@pytest.mark.parametrize("messy", [False, True], ids=["clean", "messy"])
def test_a_study_comes_back_as_it_was_or_as_a_question(shape, messy):
    for seed in SEEDS:
        study, content = written(shape, seed, messy=messy)
        proposal = propose_labels(content, protocol=study.protocol if seed % 2 else None)
        if not proposal.doubts:
            assert same_labels(study, proposal.require(), shape), (seed, proposal.table.description)


@pytest.mark.parametrize("shape", [shapes.row_per_answer, shapes.row_per_reading, shapes.column_per_rater])
def test_a_clean_table_in_a_plain_layout_raises_no_question(shape):
    for seed in SEEDS:
        study, content = written(shape, seed, messy=False)
        assert same_labels(study, read_labels(content, protocol=study.protocol if seed % 2 else None), shape), seed


def reply(doubt, shape, study):
    """As someone who knows the study would answer."""
    part, name = doubt.setting[0], doubt.setting[-1]
    if part == "columns":
        return "several" if name == "features" else "ignored"
    layout = {"qualtrics": "row_per_rater", "two_header_rows": "column_per_rater_and_question"}.get(
        shape.__name__, shape.__name__
    )
    replies = {
        "values": "" if name == study.code else name,
        "layout": layout.replace("_", "-"),
        "sheets_are": shape.__name__.removeprefix("sheet_per_"),
        "unlisted": "all-absent" if shape is shapes.present_only else "missing",
    }
    return replies[part]


@each_shape
def test_true_replies_settle_every_question_and_the_saved_mapping_reads_the_same(shape):
    for seed in SEEDS:
        study, content = written(shape, seed, messy=seed % 4 > 0)
        protocol = study.protocol if seed % 2 else None
        proposal = propose_labels(content, protocol=protocol)
        for _ in range(6):
            mapping = proposal.mapping
            for doubt in proposal.doubts:
                mapping = mapping.settled(doubt.setting, reply(doubt, shape, study))
            proposal = propose_labels(content, protocol=protocol, mapping=mapping.to_json())
            if not proposal.doubts:
                break
        assert same_labels(study, proposal.require(), shape), (seed, proposal.table.description)
        assert same_labels(study, read_labels(content, protocol=protocol, mapping=proposal.mapping.to_json()), shape)
