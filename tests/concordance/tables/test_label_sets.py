import numpy as np
import pytest

from concordance import BCC_PROTOCOL
from concordance.errors import InputError
from concordance.protocol import Protocol, Question
from concordance.tables import read_label_set, read_label_set_pair
from tests.tables import answers, table

GRADES = Protocol((Question("grade", "nominal", ("low", "high")),))


def biopsies(*lines):
    label_set = read_label_set(table(*lines), protocol=BCC_PROTOCOL).label_set
    assert label_set.protocol is BCC_PROTOCOL
    return [texts[-1] for texts in answers(label_set).values()]


@pytest.mark.parametrize(
    "content",
    [
        table("image,PN,UL", "b.jpg,0,", "a.jpg,yes,?", "a,1,"),
        table("image,question,answer", "b,PN,0", "a,UL,?", "a,PN,1"),
        table(
            "image,question,answer,probability,status", "a,PN,1,0.9,inferred", "a,UL,?,,", "b,PN,0,1,", "b,UL,,0.5,tie"
        ),
        table(
            "image,PN,UL,codeword,readings,PN_probability,PN_status,PN_source,method,revision,lesion,patient,split",
            "a,1,?,1?,3,0.9,inferred,model,auto,7,L1,P1,train",
            "b,0,,0-,1,1.0,single,model,auto,7,L2,P1,test",
        ),
    ],
)
def test_each_layout_and_export_gives_the_same_answers(content):
    label_set = read_label_set(content).label_set
    assert answers(label_set) == {"a": ["1", "?"], "b": ["0", ""]}
    assert label_set.probability is None or label_set.probability[:, 0].tolist() == [0.9, 1.0]


@pytest.mark.parametrize(
    "content",
    [
        table("image,PN", "a,0.25", "b,0.5", "c,1", "d,"),
        table("image;PN", "a;0,25", "b;0,5", "c;1", "d;"),
        table("image,PN_probability", "a,25%", "b,5e-1", "c,100%", "d,NA"),
    ],
)
def test_probabilities_are_cut_at_a_half_and_kept(content):
    read = read_label_set(content)
    assert answers(read.label_set) == {"a": ["0"], "b": ["1"], "c": ["1"], "d": [""]}
    np.testing.assert_array_equal(read.label_set.probability[:, 0], [0.75, 0.5, 1, np.nan])
    assert "0.5 or more as present: PN" in read.description


def test_a_biopsy_table_may_name_its_diagnoses():
    assert biopsies("image,BCC", "a,1", "b,no") == biopsies("image,biopsy", "a,positive", "b,negative") == ["1", "0"]
    named = ["Basal cell carcinoma", "nodular BCC", "bcc", "Nevus", "non-BCC", "pending", "inconclusive"]
    rows = [f"i{row},{name}" for row, name in enumerate(named)]
    assert biopsies("image,Diagnosis", *rows) == ["1", "1", "1", "0", "0", "", "?"]


@pytest.mark.parametrize("name", ["BCC or trichoepithelioma", "BCC?", "basosquamous carcinoma", "basal cel carcinoma"])
def test_a_diagnosis_that_may_or_may_not_be_bcc_is_refused(name):
    with pytest.raises(InputError, match=r"Row 3, column B \(dx\): It is not clear"):
        biopsies("image,dx", "a,BCC", f"b,{name}")


def test_names_are_not_all_read_as_absent_when_none_is_the_diagnosis():
    with pytest.raises(InputError, match="It is not clear"):
        biopsies("image,dx", "a,malignant", "b,benign")


def test_what_a_protocol_lacks_is_passed_over_and_named():
    read = read_label_set(table("image,Grade,lab", "a,HIGH,x"), protocol=GRADES)
    assert answers(read.label_set) == {"a": ["high"]}
    assert "passed over: lab" in read.description
    assert answers(read_label_set(table("image,truth", "a,low"), protocol=GRADES).label_set) == {"a": ["low"]}


def test_new_answers_widen_a_nominal_question_only_when_allowed():
    protocol = Protocol((Question("dx", "nominal", ("BCC", "nevus")),))
    content = table("image,dx", "a,bcc", "b,melanoma")
    assert answers(read_label_set(content, protocol=protocol, new_answers=True).label_set)["b"] == ["melanoma"]
    with pytest.raises(InputError, match=r'Row 3, .*"melanoma"'):
        read_label_set(content, protocol=protocol)


def test_an_unknown_word_is_a_new_answer_only_if_the_mapping_says_so():
    content, options = table("image,grade", "a,low", "b,mid"), {"protocol": GRADES, "new_answers": True}
    with pytest.raises(InputError, match=r'Row 3, .*"mid"'):
        read_label_set(content, **options)
    read = read_label_set(content, mapping={"values": {"grade": {"mid": "mid"}}}, **options)
    assert answers(read.label_set)["b"] == ["mid"]


def test_a_question_is_picked_or_named():
    assert read_label_set(table("image,PN,UL", "a,1,0"), question="ul").label_set.protocol.keys == ("UL",)
    assert read_label_set(table("image,answer", "a,1"), question="BCC").label_set.protocol.keys == ("BCC",)


def test_kept_columns_are_text_per_image_and_no_questions():
    read = read_label_set(table("image,Clinic,PN", "b,007,1", "a,,0"), keep=["clinic"])
    assert (read.kept, read.label_set.protocol.keys) == ({"clinic": ("", "007")}, ("PN",))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (table("image,PN", "a,1", "a.png,0"), {}, "Rows 2 and 3 give different values for image a"),
        (table("image,rater,PN", "a,A,1", "a,B,1"), {}, "names several raters"),
        (table("PN,UL", "1,0"), {}, "No column names the images"),
        (
            table("image,PN", "a,0.2", "b,0.7", "c,1.4"),
            {"mapping": {"scale": "fraction"}},
            'Row 4, .*"1.4" is not a probability',
        ),
        (table("image,colour", "a,red"), {"protocol": BCC_PROTOCOL}, "colour. may hold the answers"),
        (table("image,BCC", "a,"), {"protocol": BCC_PROTOCOL}, "no answers"),
        (table("image,grade", "a,1", "b,2"), {"protocol": GRADES, "new_answers": True}, "Row 2"),
        (table("image,PN", "a,1"), {"keep": ["lesion"]}, 'no column "lesion"'),
    ],
)
def test_faults_are_named(content, options, message):
    with pytest.raises(InputError, match=message):
        read_label_set(content, **options)


def test_a_pair_agrees_on_the_spelling_of_questions_and_answers():
    a, b = read_label_set_pair(
        table("image,PN,dx,crust,scale", "x,1,Nevus,yes,1", "y,0,Melanoma,maybe,0"),
        table("image,Pigment network,DX,Crust,scale,UL", "x,1,nevus,1,Yes,1", "y,0,wart,0,unsure,1"),
    )
    assert b.label_set.protocol.keys == (*a.label_set.protocol.keys, "UL")
    assert answers(a.label_set)["x"] == answers(b.label_set)["x"][:4] == ["1", "Nevus", "1", "1"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_pair_meets_predictions_of_bcc_with_named_diagnoses(step):
    pair = read_label_set_pair(*[table("image,BCC", "x,0.9", "y,0.2"), table("image_id,dx", "x,bcc", "y,nv")][::step])
    assert [answers(read.label_set) for read in pair] == [{"x": ["1"], "y": ["0"]}] * 2
