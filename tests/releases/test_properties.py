import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations.releases.published_snapshot import as_a_table_reads_back
from annotations.studies.snapshot import Snapshot
from concordance.labels import Labels, codeword
from concordance.tables import csv_chunks, read_labels
from tests.releases.scenes import PROTOCOL

IMAGES, PSEUDONYMS = ("b10", "=a", "b9", "B2"), {7: "R10", 8: "R2", 9: "R1"}
SLOTS = st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers(0, 2))
ANSWERS = st.just((-1,) * 4) | st.tuples(*(st.integers(-2, len(q.levels) - 1) for q in PROTOCOL.questions))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(SLOTS, ANSWERS, max_size=25))
def test_published_readings_are_exactly_what_their_table_reads_back_as(readings):
    readings = {**readings, (0, 0, 0): (1, 1, 1, 1)}
    slots, ids = np.array(list(readings), dtype=np.int32), np.arange(len(IMAGES))
    labels = Labels(PROTOCOL, IMAGES, ("ann", "bob", "cem"), *slots.T, np.array(list(readings.values()), np.int16))
    whole = Snapshot(None, labels, None, {}, list(PSEUDONYMS), ids, ids, ids, None, [], {})
    published = as_a_table_reads_back(whole, IMAGES, PSEUDONYMS)[0].labels
    columns = (published.image, published.rater, published.occasion, published.answers)
    rows = [
        (
            published.images[image],
            published.raters[rater],
            occasion,
            *(question.answers.text(code) for question, code in zip(PROTOCOL.questions, codes, strict=True)),
            codeword(PROTOCOL, codes),
        )
        for image, rater, occasion, codes in zip(*columns, strict=True)
    ]
    table = b"".join(csv_chunks([("image", "rater", "occasion", *PROTOCOL.keys, "codeword"), *rows]))
    np.testing.assert_equal(vars(read_labels(table, protocol=PROTOCOL).labels), vars(published))
    assert sum(published.occasion == 0) == sum(slot[2] == 0 and set(codes) != {-1} for slot, codes in readings.items())
