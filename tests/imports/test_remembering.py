"""Which of an earlier import's choices are laid on the next table."""

import pytest

from annotations.studies.imports import mappings
from annotations.studies.imports.purposes import Options
from annotations.studies.models import Import
from concordance.tables.preview import Proposal
from tests.factories import make_study
from tests.imports.support import undo

pytestmark = pytest.mark.django_db

CODES = {"values": {"BCC": {"9": ""}}}


class Signed:
    """A purpose whose tables are only their signature."""

    key = "labels"

    @staticmethod
    def propose(study, data, mapping, options):
        return Proposal(mapping, signature=data.decode())


def earlier(study, chosen, purpose="labels"):
    return Import.objects.create(study=study, purpose=purpose, signature="same", chosen=chosen, mapping=chosen)


def used(study, signature=b"same", mapping=None):
    return mappings.attempt(study, Signed, signature, mapping, Options()).chosen.to_json()


def answer(**parts):
    return {"role": "answer", **parts}


def test_only_the_same_purpose_and_columns_get_it_and_only_until_it_is_undone():
    study = make_study()
    earlier(study, CODES, "reference")
    earlier(make_study("other"), CODES)
    assert used(study) == {}
    record = earlier(study, CODES)
    assert (used(study), used(study, b"other"), used(study, mapping={})) == (CODES, {}, {})
    undo(record)
    assert used(study) == {}


@pytest.mark.parametrize(
    "chosen",
    [
        {"encoding": "cp1250", "separator": ";", "scale": "percent", "question": "PN", "rater": "Ash"},
        {"columns": {"PN": answer(question="PN", rater="Ash"), "UL": answer(question="UL", rater="Ash")}},
        {"columns": {"Ash": answer(question="PN", rater="Ash"), "Birch": answer(question="PN", rater="Birch")}},
        {"columns": {"Answer": answer(question="PN")}},
    ],
    ids=["settings", "one rater", "one question of several raters", "one question under a vague header"],
)
def test_what_may_differ_in_the_next_file_is_not_remembered(chosen):
    study = make_study()
    earlier(study, chosen | CODES)
    assert used(study) == CODES


def test_what_a_header_stands_for_is_remembered():
    study, chosen = make_study(), {"columns": {"Reticular": answer(question="PN"), "Desk": "ignored"}}
    earlier(study, chosen)
    assert used(study) == chosen
