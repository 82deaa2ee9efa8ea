"""The answer form's keys, and what a plain post of it says."""

from django.http import QueryDict
from hypothesis import given, settings
from hypothesis import strategies as st

from concordance import BCC_PROTOCOL
from concordance.protocol import Protocol, Question
from frontend.answers import answer_fields, posted_answers
from tests.factories import ALL_ABSENT

KEYS_OF_THE_VIEWER_AND_THE_ROOM = set("ZRBCVDILFM0")


def protocol_of(criteria, sizes):
    questions = [Question(f"C{number}", criterion=True) for number in range(criteria)]
    for number, size in enumerate(sizes):
        levels = tuple(f"level {level}" for level in range(size))
        questions.append(Question(f"Q{number}") if size == 2 else Question(f"Q{number}", "nominal", levels))
    return Protocol(tuple(questions), diagnosis=questions[-1].key)


def all_keys(protocol):
    return [choice.keys for field in answer_fields(protocol) for choice in (*field.choices, field.cannot)]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, 63), st.lists(st.integers(1, 40), min_size=1, max_size=15))
def test_no_key_means_two_things(criteria, sizes):
    sequences = [keys for keys in all_keys(protocol_of(criteria, sizes)) if keys]
    beginnings = {keys[:length] for keys in sequences for length in range(1, len(keys))}
    assert len(set(sequences)) == len(sequences)
    assert not beginnings & set(sequences)
    assert not {keys[0] for keys in sequences} & KEYS_OF_THE_VIEWER_AND_THE_ROOM


def test_sixty_three_criteria_and_six_other_questions_all_have_keys():
    assert all(all_keys(protocol_of(63, [5, 3, 9, 2, 4, 8])))


def test_without_criteria_the_diagnosis_gets_the_digits():
    assert all_keys(protocol_of(0, [3])) == [("1",), ("2",), ("3",), ("U",)]


def test_a_post_has_absent_criteria_and_no_default_diagnosis():
    answers = posted_answers(BCC_PROTOCOL, QueryDict("answer-PN=1&answer-UL=1&answer-UL=?"))
    assert "BCC" not in answers
    assert {**answers, "BCC": 0} == {**ALL_ABSENT, "PN": 1, "UL": None}


def test_a_filled_form_posts_the_same_answers():
    protocol = protocol_of(3, [4, 2, 3])
    answers = {"C0": 1, "C1": 0, "C2": None, "Q0": "level 2", "Q1": 0, "Q2": None}
    post = QueryDict(mutable=True)
    for field in answer_fields(protocol, answers):
        post.setlist(field.name, [choice.value for choice in (*field.choices, field.cannot) if choice.checked])
    assert posted_answers(protocol, post) == answers
