import io
from contextlib import suppress
from functools import partial

from hypothesis import given, settings
from hypothesis import strategies as st

from concordance import BCC_PROTOCOL
from concordance.errors import InputError
from concordance.tables import csv_chunks, read_label_set, read_label_set_pair, read_labels, read_metadata, write_xlsx
from tests.tables import readings, workbook

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)

READERS = [
    read_labels,
    partial(read_labels, repeats=True, truth_column="GT"),
    partial(read_labels, protocol=BCC_PROTOCOL, question="BCC"),
    partial(read_labels, diagnosis="BCC", ordinal={"PN": ["0", "1", "2"]}),
    read_label_set,
    partial(read_label_set, protocol=BCC_PROTOCOL, keep=["lesion"]),
    partial(read_label_set, protocol=BCC_PROTOCOL, new_answers=True),
    lambda content: read_label_set_pair(content, b"image,BCC,pn\na,1,x\nb,0,Y")[0],
    read_metadata,
]
HEADERS = "rater question answer occasion comment GT PN BCC dx lesion age sex probability PN_probability _ A".split()  # noqa: SIM905
VALUES = ["", "0", "1", "1", "2", "?", "a", "A", "b.jpg", "PN", "bcc", "0.5", "1e999", "NA", "yes", ".", "# x", "total"]
STARTS = [[], ["image"], ["image", "rater"], ["image", "question", "answer"], ["image", "rater", "question", "answer"]]
WORKBOOK = workbook(Labels=[["image", "rater", "PN"], ["a", "A", 1]])


@st.composite
def near_tables(draw):
    header = draw(st.sampled_from(STARTS)) + draw(st.lists(st.sampled_from([*HEADERS, ""]), max_size=3))
    cell = st.sampled_from(VALUES) | st.sampled_from(VALUES[:4]) | st.text(max_size=3)
    rows = draw(st.lists(st.lists(cell, min_size=max(len(header) - 1, 0), max_size=len(header)), max_size=5))
    return b"".join(csv_chunks([header, *rows]))


@st.composite
def damaged_workbooks(draw):
    at = draw(st.integers(4, len(WORKBOOK) - 1))
    return WORKBOOK[:at] + draw(st.binary(min_size=1, max_size=1)) + WORKBOOK[at + 1 :]


def read_or_refuse(content, readers):
    for read in readers:
        with suppress(InputError):
            assert read(content).description


@quick
@given(st.binary(max_size=200) | st.text(max_size=80).map(str.encode) | damaged_workbooks())
def test_any_bytes_give_a_result_or_a_plain_refusal(content):
    read_or_refuse(content, [read_labels, read_label_set, read_metadata])


@settings(quick, max_examples=400)
@given(near_tables())
def test_any_jumble_of_known_headers_gives_a_result_or_a_plain_refusal(content):
    read_or_refuse(content, READERS)


@quick
@given(
    st.dictionaries(
        st.tuples(st.sampled_from(["i1", "i2", "i10"]), st.sampled_from("ABC"), st.sampled_from(["PN", "dx", "q"])),
        st.sampled_from(["?", "w", "W", "z"]),
        min_size=1,
    ),
    st.randoms(),
)
def test_row_order_changes_nothing(cells, random):
    header, rows = ("image", "rater", "question", "answer"), [(*key, answer) for key, answer in cells.items()]
    ordered = read_labels(b"".join(csv_chunks([header, *rows])))
    random.shuffle(rows)
    shuffled = read_labels(b"".join(csv_chunks([header, *rows])))
    assert (shuffled.labels.protocol, readings(shuffled)) == (ordered.labels.protocol, readings(ordered))
    assert (shuffled.labels.answers != -1).sum() == len(cells)


@settings(quick, max_examples=60)
@given(st.text("='+-@\",;# 1xé<", min_size=1, max_size=6).map(str.strip).filter(bool))
def test_any_name_or_comment_survives_export_and_import(text):
    rows, file = [["image", "rater", "PN", "comment"], [text, text, 1, text]], io.BytesIO()
    write_xlsx(rows, file, "Readings")
    for content in b"".join(csv_chunks(rows)), file.getvalue():
        read = read_labels(content)
        assert (readings(read), read.comments) == ([(text, text, 0, "1")], (text,))
