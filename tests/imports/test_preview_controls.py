"""What the preview's controls show of a proposal, and the mapping that they send back."""

import pytest
from django.conf import settings

from annotations.studies.imports import Preview
from concordance.errors import InputError
from concordance.tables.doubts import Choice, Doubt
from concordance.tables.mapping import Column, Row, TableMapping
from concordance.tables.preview import Proposal, ShownColumn, ShownQuestion, ShownValue
from frontend.managing.imports.controls import changed_settings
from frontend.managing.imports.sections import Sections
from tests.factories import add_member, make_study

pytestmark = pytest.mark.django_db

MEANINGS = (Choice("1", "Yes"), Choice("0", "No"), Choice("", "Not answered"))
COLUMNS = {"image": Column("image"), "Ash\nPN": Column("answer", question="PN", rater="Ash")}


@pytest.fixture
def study():
    study = make_study()
    add_member(study, "rita")
    return study


def doubtful():
    return Proposal(
        TableMapping(columns=COLUMNS, header_rows=(2,), rows={3: Row(False, "Which?")}, unlisted="absent"),
        form="A workbook.",
        sheets={"Data": True, "Notes": False},
        columns=[*(ShownColumn(name, "A", column) for name, column in COLUMNS.items()), ShownColumn("x", "C", None)],
        questions=[ShownQuestion("PN", "Network", MEANINGS, (ShownValue("y", 3, "1"), ShownValue("-1", 1, None)))],
        images={"scans/A1.jpg": "A1", "gone": ""},
        raters={"Rita": "rita", "Ash": "Ash"},
        doubts=[
            Doubt(("values", "PN", "-1"), "What is -1?", MEANINGS),
            Doubt(("columns", "x"), "What is x?", (Choice({"role": "answer", "question": "UL"}, "Ulceration"),)),
            Doubt(("rater",), "Whose are they?", ()),
        ],
    )


def controls_of(study, proposal):
    shown = Sections(study, "labels", Preview(proposal, TableMapping()))
    rows = [row for part in (*shown.values, shown.raters, shown.images) for row in part.rows if row.control]
    of_columns = [control for head in shown.columns for control in head.controls]
    return [*shown.questions, *shown.file, *of_columns, *(row.control for row in rows)]


def sent(study, changes):
    posted = {}
    for control in controls_of(study, doubtful()):
        typed = changes.get(control.setting)
        values = {label: value for value, label in control.options}
        posted[control.name] = control.shown if typed is None else values.get(typed, typed)
    mapping = TableMapping()
    for setting, value in changed_settings(posted):
        mapping = mapping.settled(setting, value)
    return mapping.to_json()


def test_an_untouched_form_answers_no_question_and_chooses_nothing(study):
    assert sent(study, {}) == {}
    shown = [control.setting for control in controls_of(study, doubtful())]
    assert len(shown) == len(set(shown))


def test_each_correction_becomes_its_setting(study):
    changes = {
        ("values", "PN", "-1"): "Not answered",
        ("values", "PN", "y"): "No",
        ("columns", "x"): "Ulceration",
        ("columns", "Ash\nPN", "rater"): " Birch ",
        ("rater",): "Cedar",
        ("sheets", "Notes"): "Read it",
        ("rows", "3"): "Read it",
        ("raters", "Ash"): "rita",
        ("raters", "Rita"): "Leave them out",
        ("images", "scans/A1.jpg"): "",
    }
    assert sent(study, changes) == {
        "values": {"PN": {"-1": "", "y": "0"}},
        "columns": {
            "x": {"role": "answer", "question": "UL"},
            "Ash\nPN": {"role": "answer", "question": "PN", "rater": "Birch"},
        },
        "rater": "Cedar",
        "sheets": {"Notes": True},
        "rows": {"3": {"read": True, "text": "Which?"}},
        "raters": {"Ash": "rita", "Rita": ""},
        "images": {"scans/A1.jpg": ""},
    }


@pytest.mark.parametrize(
    ("role", "column"), [("Not read", "ignored"), ("True answer", {"role": "truth", "question": "PN"})]
)
def test_a_column_with_a_new_role_keeps_only_what_that_can_use(study, role, column):
    assert sent(study, {("columns", "Ash\nPN", "role"): role}) == {"columns": {"Ash\nPN": column}}


@pytest.mark.parametrize("text", ["{", "[1]", '"maybe"'])
def test_a_value_that_was_not_offered_is_refused(study, text):
    with pytest.raises(InputError):
        sent(study, {("unlisted",): text})


def test_the_largest_preview_can_still_be_sent(study):
    names = [f"n{number}" for number in range(3000)]
    column = Column("answer", question="PN", rater="a", image="b", round="1")
    values = tuple(ShownValue(name, 1, "1") for name in names)
    same = dict(zip(names, names, strict=True))
    proposal = Proposal(
        TableMapping(rows=dict.fromkeys(range(1, 3000), Row(False)), questions=same, rounds=same),
        sheets=dict.fromkeys(names, True),
        columns=[ShownColumn(name, "A", column) for name in names],
        questions=[ShownQuestion(name, name, MEANINGS, values) for name in names[:60]],
        images=same,
        raters=same,
        doubts=[Doubt(("values", "PN", name), name, MEANINGS) for name in names[:1000]],
    )
    assert 4000 < len(controls_of(study, proposal)) < settings.DATA_UPLOAD_MAX_NUMBER_FIELDS - 10
