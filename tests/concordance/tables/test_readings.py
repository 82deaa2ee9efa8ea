import pytest

from concordance import BCC_PROTOCOL
from concordance.errors import InputError
from concordance.protocol import Protocol, Question
from concordance.tables import RESERVED_COLUMNS, is_reserved, read_labels
from tests.tables import answers, readings, table

BCC_TABLE = table("image,rater,BCC,AT,PN,UL,BO,MG,ML,SW", "a,D1,1,1,0,0,0,0,0,0")
EXPORT_HEADER = "image,rater,PN,codeword,occasion,revision,blind,surplus,seconds,submitted_at,flag,comment"


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        (table("image,rater,question,answer", "2,B,label,0", "1,A,label,1", "1,B,label,?", "2,A,label,"), "per answer"),
        (table("Image ID,Annotator,label", "2.JPG,B,0", "1.png,A,1", "1,B,?"), "per reading"),
        (table("worker,task,label", "B,2,0", "A,1,1", "B,1,?"), "per reading"),
        (table("item,rater,answer", "2,B,0", "1,A,1", "1,B,?"), "per reading"),
        (table("isic_id,B,age,A", "2,0,71,", "1,?,35,1"), "per rater"),
        (table("Pilot study", "A,B", "1,?", "", ",0"), "per rater"),
        (table(",A,B", "1,1,?", "2,,0"), "per rater"),
    ],
)
def test_every_layout_gives_the_same_readings_and_is_named(content, layout):
    read = read_labels(content)
    assert readings(read) == [("1", "A", 0, "1"), ("1", "B", 0, "?"), ("2", "B", 0, "0")]
    assert read.labels.protocol.keys == ("label",)
    assert f"{layout}: 3 readings of 2 images by 2 raters" in read.description


@pytest.mark.parametrize(
    "words", ["1/0", "yes/no", "TRUE/FALSE", "Present/absent", "1.0/0.0", "Y/n", "VERDADERO/FALSO"]
)
def test_binary_answers_may_be_spelled_in_any_usual_way(words):
    present, absent = words.split("/")
    read = read_labels(table("image,A,B", f"x,{present},{absent}", f"y,1,{absent}"))
    assert read.labels.protocol.questions == (Question("label", criterion=True),)
    assert read.labels.answers.ravel().tolist() == [1, 0, 1, 0]


def test_names_and_levels_are_in_natural_order():
    labels = read_labels(table("image,rater,grade", "i10,D10,10", "i9,D2,1", "i9,D10,2.0")).labels
    assert (labels.images, labels.raters) == (("i9", "i10"), ("D2", "D10"))
    assert labels.protocol.questions[0].levels == ("1", "2", "10")


def test_slips_of_case_make_no_new_rater_question_or_answer():
    read = read_labels(table("image,rater,question,answer", "a,Ana,dx,Nevus", "b,ana,DX,nevus.", "c,Ana,dx,Nevus"))
    assert readings(read) == [(image, "Ana", 0, "Nevus") for image in "abc"]
    assert "ana as Ana" in read.description


def test_a_rater_or_image_with_no_readings_is_still_named():
    labels = read_labels(table("image,A,B,C", "x,1,0,", "y,,,")).labels
    assert (labels.images, labels.raters, len(labels.image)) == (("x", "y"), ("A", "B", "C"), 2)


def test_answers_called_case_are_not_taken_for_a_header():
    assert read_labels(table("A,B", "case,control", "case,case")).labels.raters == ("A", "B")


def test_the_diagnosis_leaves_the_codeword():
    for options in ({"diagnosis": "bcc"}, {}):
        protocol = read_labels(BCC_TABLE, **options).labels.protocol
        assert (protocol.questions, protocol.diagnosis) == (BCC_PROTOCOL.questions, "BCC")
    for name in ("Dx", "bcc", "diagnosis"):
        protocol = read_labels(table(f"image,rater,dots,{name}", "a,A,0,1")).labels.protocol
        assert ([question.key for question in protocol.criteria], protocol.diagnosis) == (["dots"], name)


def test_an_ordinal_scale_gives_the_order_and_the_unused_levels():
    read = read_labels(table("A,B", "high,Low", "low,low"), question="grade", ordinal={"Grade": ["low", "mid", "high"]})
    assert read.labels.protocol.questions == (Question("grade", "ordinal", ("low", "mid", "high")),)
    assert read.labels.answers.ravel().tolist() == [2, 0, 0, 0]


def test_a_protocol_matches_questions_by_key_or_label():
    read = read_labels(table("image,rater,pn,MAPLE LEAF", "a,D1,yes,no"), protocol=BCC_PROTOCOL)
    assert read.labels.protocol is BCC_PROTOCOL
    assert readings(read) == [("a", "D1", 0, "1", "", "", "", "0", "", "", "")]


def test_a_protocol_may_have_answers_that_otherwise_mean_missing():
    protocol = Protocol((Question("margin", "nominal", ("clear", "NA")),))
    assert readings(read_labels(table("A,B", "na,clear"), protocol=protocol))[0] == ("1", "A", 0, "NA")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table("image,rater,PN,XX", "a,D1,1,1"), r"Row 1, column D \(XX\) is no question"),
        (table("image,rater,question,answer", "a,D1,PN,1", "a,D1,XX,1"), r"Row 3, column C \(question\)"),
        (table("image,rater,PN", "a,D1,1", "b,D1,7", "c,D1,2"), r'Row 3, column C \(PN\): "7" is not an answer to PN'),
        (table("image,rater,PN,Pigment network", "a,D1,1,1"), r"column D .* repeats column C \(PN\)"),
        (table("image,PN,UL", "a,1,1"), "No column names the raters"),
        (table("image,D1,D2", "a,1,1"), "does not say which question"),
    ],
)
def test_what_is_outside_the_protocol_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_labels(content, protocol=BCC_PROTOCOL)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table("image,rater,question,answer", "a,A,PN,1", "a,A,UL,1", "a.jpg,A,PN,1"), "Rows 2 and 4 .* question PN"),
        (table("image,rater,PN", "a,A,1", "", "a,A,0"), "Rows 2 and 4 both hold image a, rater A"),
        (table("image,rater,PN,occasion", "a,A,1,1", "a,A,0,1"), "Rows 2 and 3"),
        (table("image,rater,PN,occasion", "a,A,1,pre", "a,A,0,post"), "Row 2, .* which read came first"),
        (table("image,who,PN", "a,A,1", "a,B,0"), r"column B \(who\) .* may name the raters"),
        (table("image,A,B", "a,1,1", "a,0,1"), "Rows 2 and 3 .* read as a column per rater"),
        (table("image,rater,PN", "a,A,1", ",B,0"), r"Row 3, column A \(image\): the image is blank"),
        (table("image,rater,PN", "a,,1"), "Row 2, column B .* the rater is blank"),
        (table("image,rater,PN,pn", "a,A,1,1"), "repeats column C"),
        (table("image,A,A", "a,1,1"), "repeats column B"),
        (table("rater,PN", "A,1"), "No column names the images"),
        (table("image,question,answer", "a,PN,1"), "No column names the raters"),
        (table("image,rater,question,reply", "a,A,PN,1"), "no answer column"),
        (table("1,0,1", "0,0,1", "1,1,0"), "Row 1 holds answers, not a header"),
        (table("Bild,A,B", *(f"x{row},1,0" for row in range(9))), r"column A \(Bild\) does not look like a rater"),
        (table("A,B", "0,1", "2,-"), r'Row 3, column B \(B\): "-" is unlike the other answers'),
        (table("A,B", "nevus,#REF!"), "#REF!"),
        (table("A,B", *["yes,no"] * 50, "yse,no"), 'Row 52, .*"yse"'),
        (BCC_TABLE + b"\nb,D1,1,11,0,0,0,0,0,0", r'Row 3, column D \(AT\): "11"'),
        (table("image,rater,text", *(f"i{row},A,word{row}" for row in range(201))), "201 different answers"),
        (table("image,rater,PN", f"{'a' * 256},A,1"), "too long for a name"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_labels(content)


def test_repeats_follow_file_order_for_each_question():
    content = table("image,rater,question,answer", "a,A,PN,1", "a,A,PN,0", "a,A,UL,0", "a,B,PN,1")
    expected = [("a", "A", 0, "1", "0"), ("a", "A", 1, "0", ""), ("a", "B", 0, "1", "")]
    assert readings(read_labels(content, repeats=True)) == expected


@pytest.mark.parametrize("occasions", ["0 1", "2 10", "T2 T10", "2024-09-30 2024-10-01"])
def test_an_occasion_column_orders_repeats_with_no_flag(occasions):
    first, second = occasions.split()
    content = table("image,rater,PN,occasion", f"a,A,0,{second}", f"a,A,1,{first}", f"b,A,1,{second}")
    assert readings(read_labels(content)) == [("a", "A", 0, "1"), ("a", "A", 1, "0"), ("b", "A", 0, "1")]


def test_the_readings_export_reads_back_with_its_comments():
    read = read_labels(table(EXPORT_HEADER, "b,A,1,1,0,2,1,0,3.5,2026-01-01,,'=odd", "a,A,0,0,0,1,0,0,2,,,"))
    assert readings(read) == [("a", "A", 0, "0"), ("b", "A", 0, "1")]
    assert read.comments == ("", "=odd")
    assert "not blind, and read all the same: 1 row" in read.description


def test_a_flagged_reading_in_an_export_gives_no_vote_and_nor_does_its_repeat():
    header = "image,rater,PN,occasion,submitted_at,flag"
    read = read_labels(table(header, "a,A,0,1,,blurred", "a,A,1,2,,", "a,B,1,1,,", "a,B,0,2,,dark"))
    assert readings(read) == [("a", "B", 0, "1")]
    assert "flagged the image: 3 rows" in read.description


@pytest.mark.parametrize(
    ("first", "second", "empty", "reason"),
    [("1.0", "2.0", "", "blurred"), ("1", "2", "NA", "blurred"), ("1", "2", "", "N/A")],
)
def test_flags_are_read_from_an_export_that_pandas_or_r_saved_again(first, second, empty, reason):
    rows = f"a,A,0,{first},,{reason},0", f"a,A,0,{second},,{empty},0", f"a,B,1,{first},,{empty},1"
    read = read_labels(table("image,rater,PN,occasion,submitted_at,flag,counted", *rows))
    assert readings(read) == [("a", "B", 0, "1")]


def test_keys_that_exports_use_are_reserved():
    assert set(EXPORT_HEADER.split(",")) - RESERVED_COLUMNS == {"PN"}
    assert all(map(is_reserved, ["Submitted At", "PN_probability", "question", "split"]))
    assert not any(map(is_reserved, [*BCC_PROTOCOL.keys, "diagnosis", "label", "confidence"]))


def test_a_truth_column_is_no_rater_and_may_add_a_level():
    read = read_labels(table("GT,A,B", "2,1,0", ",0,0"), truth_column="gt")
    assert read.labels.raters == ("A", "B")
    assert read.labels.protocol.questions[0].levels == ("0", "1", "2")
    assert answers(read.truth) == {"1": ["2"], "2": [""]}


def test_a_truth_column_answers_the_diagnosis_and_must_agree_with_itself():
    rows = "image,rater,PN,BCC,biopsy", "a,A,1,1,0", "a,B,1,1,"
    assert answers(read_labels(table(*rows), diagnosis="BCC", truth_column="biopsy").truth) == {"a": ["", "0"]}
    with pytest.raises(InputError, match="Rows 2 and 4 give different values for image a"):
        read_labels(table(*rows, "a,C,1,1,1"), diagnosis="BCC", truth_column="biopsy")
