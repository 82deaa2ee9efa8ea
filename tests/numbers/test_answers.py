"""A number between text, JSON and its code, alone and in a table."""

import subprocess
import sys

import numpy as np
import pytest

from concordance import CANNOT_ASSESS, UNANSWERED, InputError, Protocol, Question, read_label_set, read_labels
from concordance.tables import propose_labels

ANY = Question.from_dict({"key": "size", "kind": "number"})
SIZE = Question("size", "number", settings={"unit": "mm", "min": 0, "max": 200})


def values(question, codes):
    return [question.answers.value(code) for code in codes]


def test_a_key_and_the_kind_are_enough_and_settings_come_back():
    assert Question("size", "number") == ANY
    assert SIZE.to_dict().items() >= {"kind": "number", "unit": "mm", "min": 0, "max": 200, "criterion": False}.items()
    assert Question.from_dict(SIZE.to_dict()) == SIZE


def test_a_protocol_loads_no_scipy():
    code = (
        "import sys, concordance; concordance.Question('a', 'number').answers.parse(1); print('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"


@pytest.mark.parametrize(
    "extra", [{"min": 5, "max": 5}, {"min": "low"}, {"max": True}, {"unit": 5}, {"levels": ["a"]}, {"criterion": True}]
)
def test_a_senseless_question_is_refused(extra):
    with pytest.raises(InputError, match="Question size"):
        Question.from_dict({"key": "size", "kind": "number", **extra})


def test_a_number_cannot_be_the_diagnosis():
    with pytest.raises(InputError, match="must be a choice"):
        Protocol((ANY,), diagnosis="size")


def test_no_number_is_rounded_and_codes_keep_their_order():
    rng = np.random.default_rng(0)
    numbers = sorted(
        [0, 0.1 + 0.2, 1e15, -1e15, 1e-100, *(rng.normal(size=500) * 10.0 ** rng.integers(-20, 14, 500)).tolist()]
    )
    codes = [ANY.answers.parse(number) for number in numbers]
    assert values(ANY, codes) == numbers
    assert codes == sorted(codes)
    assert 0 <= codes[0] < codes[-1] < 2**63
    assert [ANY.answers.code_of(ANY.answers.text(code)) for code in codes] == codes


def test_zero_is_an_answer():
    zero, *others = (ANY.answers.parse(each) for each in (0, "-0.0", None, "?", "", "NA"))
    assert others == [zero, CANNOT_ASSESS, CANNOT_ASSESS, UNANSWERED, UNANSWERED]
    assert (ANY.answers.value(zero), ANY.answers.text(zero)) == (0, "0")


def test_spellings():
    given = ["4,5", "4.50", " 4.5 mm", "45e-1", ",5", "0,125", "1,250", "1.250"]
    assert values(SIZE, map(SIZE.answers.parse, given)) == [4.5, 4.5, 4.5, 4.5, 0.5, 0.125, 1.25, 1.25]


@pytest.mark.parametrize(
    "text",
    [
        "1,250",
        "-12,500",
        "1,250.5",
        "1.250,5",
        "1 250",
        "4 mm",
        "4-5",
        "<5",
        "4²",
        "inf",
        "1e999",
        True,
        "0." + "1" * 25,
    ],
)
def test_what_is_unclear_is_refused(text):
    with pytest.raises(InputError):
        ANY.answers.parse(text)


@pytest.mark.parametrize("text", ["-1", "200.1", "4 cm"])
def test_limits_and_the_unit_are_kept(text):
    with pytest.raises(InputError, match="a number from 0 to 200, in mm"):
        SIZE.answers.parse(text)


def column(*cells):
    return ("image;rater;size\n" + "".join(f"i{at};Ana;{cell}\n" for at, cell in enumerate(cells))).encode()


def test_a_column_of_decimal_commas_explains_an_unclear_one():
    labels = read_labels(column("1,250", "12,5", "0", "?"), protocol=Protocol((ANY,))).labels
    assert values(ANY, labels.answers[:, 0]) == [1.25, 12.5, 0, None]


@pytest.mark.parametrize(
    ("cells", "meaning", "first"),
    [
        (["1,250", "12.5"], "1250", 1250),
        (["999", "4", "7"], "999", 999),
        (["-1", "4"], "?", None),
        (["big", "4"], "?", None),
    ],
)
def test_a_doubtful_cell_is_asked_about(cells, meaning, first):
    (doubt,) = propose_labels(column(*cells), protocol=Protocol((ANY,))).doubts
    assert meaning in [choice.value for choice in doubt.choices]
    mapping = {"values": {"size": {cells[0]: meaning}}}
    labels = read_labels(column(*cells), protocol=Protocol((ANY,)), mapping=mapping).labels
    assert ANY.answers.value(labels.answers[0, 0]) == first


@pytest.mark.parametrize("decimals", [0, 3])
@pytest.mark.parametrize("layout", ["rows", "long", "raters"])
def test_thousands_of_different_values_in_each_layout(layout, decimals):
    rng = np.random.default_rng(1)
    table = (rng.uniform(5, 60, (1500, 1)) + rng.normal(size=(1500, 3))).round(decimals)
    cells = [(f"i{image:04}", "ABC"[rater], f"{value:g}") for (image, rater), value in np.ndenumerate(table)]
    lines = {
        "rows": ["image,rater,size", *map(",".join, cells)],
        "long": ["image,rater,question,answer", *(f"{image},{rater},size,{value}" for image, rater, value in cells)],
        "raters": ["image,A,B,C", *(f"i{at:04}," + ",".join(f"{x:g}" for x in row) for at, row in enumerate(table))],
    }[layout]
    labels = read_labels("\n".join(lines).encode(), protocol=Protocol((ANY,))).labels
    assert values(ANY, labels.answers[:, 0]) == table.ravel().tolist()


def test_a_reference_between_0_and_1_is_no_probability():
    found = read_label_set(b"image,size\na,0.2\nb,0.75\nc,1\n", protocol=Protocol((ANY,))).label_set
    assert (values(ANY, found.answers[:, 0]), found.probability) == ([0.2, 0.75, 1], None)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1.1", "2.2", "4", "5", "8,5", "?"], "number"),
        ([f"{at / 7:.2f}" for at in range(300)] * 3, "number"),
        (["0", "0.5", "1", "1.5", "2"] * 4, "nominal"),
        (["172.9", "173.3", "216.9", "702.0", "702.1"] * 9, "nominal"),
        ([str(at) for at in range(1, 41)], "nominal"),
    ],
    ids=["few measured", "many measured", "half grades", "ICD-9", "classes"],
)
def test_without_a_protocol_only_plain_measurements_are_numbers(cells, kind):
    assert read_labels(column(*cells)).labels.protocol.question("size").kind == kind


def test_a_word_among_measurements_is_asked_about_and_does_not_make_them_nominal():
    (doubt,) = propose_labels(column("1.1", "2.2", "3.3", "4.4", "5.5", "about 6")).doubts
    assert doubt.setting == ("values", "size", "about 6")
