import pytest

from concordance.errors import InputError
from concordance.protocol import Protocol, Question
from concordance.tables import read_label_set, read_label_set_pair

PREDICTED = b"image,SW,BCC,SW_answer,BCC_answer\nx,0.20,0.6,1,0\ny,0.10,0.9,0,1\n"
EXPERIMENT = (
    b"image,question,truth,a_probability,a_answer,b_probability,b_answer\nx,SW,1,0.2,1,0.6,0\ny,SW,,0.1,0,0.9,1\n"
)
PROTOCOL = Protocol((Question("SW"), Question("BCC")))


@pytest.mark.parametrize("protocol", [None, PROTOCOL])
def test_a_models_answers_come_before_its_probabilities(protocol):
    found = read_label_set(PREDICTED, protocol=protocol).label_set
    assert (found.protocol.keys, found.answers.tolist()) == (("SW", "BCC"), [[1, 0], [0, 1]])
    assert found.probability.ravel() == pytest.approx([0.2, 0.4, 0.9, 0.9])


def test_a_question_whose_name_ends_in_answer_stays_a_question():
    both = Protocol((Question("SW"), Question("SW_answer")))
    assert read_label_set(b"image,SW,SW_answer\nx,0,1\n", protocol=both).label_set.answers.tolist() == [[0, 1]]
    assert read_label_set(b"image,SW,SW_answer\nx,no,yes\n").label_set.protocol.keys == ("SW", "SW_answer")


def test_an_experiments_table_gives_model_a_first_and_model_b_second():
    a, b = read_label_set_pair(EXPERIMENT, EXPERIMENT)
    assert (a.label_set.answers.tolist(), b.label_set.answers.tolist()) == ([[1], [0]], [[0], [1]])
    assert "answers of model B" in b.description
    with pytest.raises(InputError, match="two models"):
        read_label_set(EXPERIMENT)
