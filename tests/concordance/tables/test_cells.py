import pytest

from concordance.errors import InputError
from concordance.labels import CANNOT_ASSESS, UNANSWERED
from concordance.protocol import Question
from concordance.tables import image_key, natural_key

PN = Question("PN")
GRADE = Question("grade", "ordinal", ("1", "2", "High"))


@pytest.mark.parametrize(
    ("name", "key"),
    [
        (" a.JPG ", "a"),
        ("a.b.tiff", "a.b"),
        ("1.2.840", "1.2.840"),
        ("e\u0301.dcm", "é"),
        (".png", ".png"),
        ("a.jpg.png", "a"),
    ],
)
def test_an_image_key_is_the_name_less_its_extension(name, key):
    assert image_key(name) == image_key(key) == key


def test_natural_order_counts_and_ignores_case():
    assert sorted(["D10", "d3", "D2", "10", "9", "²"], key=natural_key) == ["9", "10", "D2", "d3", "D10", "²"]


def test_json_and_text_values_give_codes():
    assert [PN.answers.parse(value) for value in (1, True, " Yes", 1.0, 0, False, "absent")] == [1, 1, 1, 1, 0, 0, 0]
    assert [GRADE.answers.parse(value) for value in (1, "2.0", "high")] == [0, 1, 2]
    assert [PN.answers.parse(value) for value in (None, "?", "")] == [CANNOT_ASSESS, CANNOT_ASSESS, UNANSWERED]


@pytest.mark.parametrize(("question", "value"), [(PN, 2), (PN, 0.5), (PN, [1]), (PN, {}), (GRADE, 0), (GRADE, True)])
def test_a_wrong_answer_names_the_question(question, value):
    with pytest.raises(InputError, match=f"not an answer to {question.key}"):
        question.answers.parse(value)


@pytest.mark.parametrize("question", [PN, GRADE, Question("odd", "nominal", ("a", "A", "no", "NA"))])
def test_answer_text_is_the_inverse(question):
    codes = [CANNOT_ASSESS, UNANSWERED, *range(len(question.levels))]
    assert [question.answers.parse(question.answers.text(code)) for code in codes] == codes
