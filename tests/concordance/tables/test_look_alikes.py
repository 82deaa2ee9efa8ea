"""Tables that would pass for another layout, and columns or rows that would pass for answers."""

import pytest

from concordance import BCC_PROTOCOL
from concordance.tables import (
    likely_purposes,
    propose_label_set,
    propose_labels,
    read_label_set,
    read_labels,
    read_metadata,
)
from tests.tables import answers, readings, table


def settled(content, *replies):
    """Read by the proposed mapping, with one of the offered choices for each question in turn."""
    proposal = propose_labels(content)
    for reply in replies:
        doubt = proposal.doubts[0]
        assert reply in [choice.value for choice in doubt.choices]
        proposal = propose_labels(content, mapping=proposal.mapping.settled(doubt.setting, reply).to_json())
    return proposal.require()


def asked(content, propose=propose_labels, **options):
    return [doubt.setting for doubt in propose(content, **options).doubts]


def beside_raters(title):
    return table(f"image,Ana,Luis,Eva,{title}", "a,1,0,1,0", "b,0,0,1,1", "c,1,1,1,0")


@pytest.mark.parametrize("title", ["Gold standard", "Reference standard", "True diagnosis", "Histología", "Biopsia"])
def test_true_answers_under_another_name_never_vote(title):
    read = read_labels(beside_raters(title))
    assert read.labels.raters == ("Ana", "Eva", "Luis")
    assert answers(read.truth) == {"a": ["0"], "b": ["1"], "c": ["0"]}


@pytest.mark.parametrize(
    "title", ["Final label", "Ground truth (biopsy)", "Path result", "target", "confidence", "include", "n_yes"]
)
def test_a_column_that_is_not_named_like_a_person_is_asked_about(title):
    assert settled(beside_raters(title), "ignored").labels.raters == ("Ana", "Eva", "Luis")


@pytest.mark.parametrize(
    "names",
    ["Dr Gold,Dr Lee,Path 1", "grade_Ana,grade_Luis,grade_Eva", "Expert,Expert 2,Expert 3", "R1,R2,R3", "1,2,3"],
)
def test_raters_with_such_words_in_their_names_are_still_raters(names):
    assert set(read_labels(table(f"image,{names}", "a,1,0,1", "b,0,0,1")).labels.raters) == set(names.split(","))


@pytest.mark.parametrize("title", ["Ana2", "Ana (repeat)"])
def test_a_second_read_is_no_other_rater(title):
    read = settled(table(f"image,Ana,Luis,{title}", "a,1,0,0"), {"role": "answer", "rater": "Ana", "round": "2"})
    assert readings(read) == [("a", "Ana", 0, "1"), ("a", "Ana", 1, "0"), ("a", "Luis", 0, "0")]


def test_r1_and_r2_may_be_rounds():
    read = settled(table("image,Ana_R1,Ana_R2,Luis_R1,Luis_R2", "a,1,0,0,1"), "column-per-rater-and-round")
    assert readings(read) == [("a", "Ana", 0, "1"), ("a", "Ana", 1, "0"), ("a", "Luis", 0, "0"), ("a", "Luis", 1, "1")]


def test_a_rater_who_lacks_a_question_leaves_the_others_questions():
    read = read_labels(table("image,Ana_network,Ana_ulcer,Luis_network", "a,1,0,0"))
    assert readings(read) == [("a", "Ana", 0, "1", "0"), ("a", "Luis", 0, "0", "")]


@pytest.mark.parametrize("corner", ["", "ID"])
def test_raters_down_the_side_are_not_taken_for_images(corner):
    labels = settled(table(f"{corner},L1,L2,L3", "Dr A,1,0,1", "Dr B,1,1,0"), "row-per-rater").labels
    assert (labels.images, labels.raters) == (("L1", "L2", "L3"), ("Dr A", "Dr B"))


@pytest.mark.parametrize(
    ("lines", "column"),
    [
        (["image,A,B", "a,M,malignant", "b,B,benign", "c,M,benign", "d,B,benign"], "b"),
        (["image,D1,D2,D3", "a,1,1,1", "b,0,0,2", "c,1,0,1", "d,0,0,2"], "d3"),
        (["No,A,B", "1,1,2", "2,2,2", "3,3,4", "4,4,4", "5,5,5"], "no"),
        (["image,rater,dots,correct", "a,A,1,1", "a,B,0,0"], "correct"),
        (["image,rater,dots,biopsy_BCC", "a,A,1,1", "a,B,0,1"], "biopsy_bcc"),
        (["image,rater,answer,diagnosis", "a,A,bcc,bcc", "a,B,nevus,bcc"], "diagnosis"),
    ],
)
def test_a_column_of_something_else_is_asked_about(lines, column):
    assert ("columns", column) in [(part, name.lower()) for part, name in asked(table(*lines))]


@pytest.mark.parametrize("title", ["id", ""])
def test_row_numbers_do_not_part_the_readings_of_one_image(title):
    content = table(f"{title},pic,rater,answer", "1,p,A,1", "2,p,B,0", "3,q,A,1", "4,q,B,1")
    assert readings(settled(content, "image"))[:2] == [("p", "A", 0, "1"), ("p", "B", 0, "0")]


@pytest.mark.parametrize(
    "content",
    [table("Ana,Luis,n", "yes,yes,40", "yes,no,5", "no,yes,3", "no,no,52"), table(",yes,no", "yes,40,5", "no,3,52")],
)
def test_a_table_of_totals_is_not_read_as_a_few_images(content):
    assert "write a row for each image" in propose_labels(content).doubts[0].cause


@pytest.mark.parametrize(
    ("at", "row"), [(1, "Years in practice,10,5"), (4, "% positive,67%,33%"), (4, "Media,.67,.33")]
)
def test_a_summary_row_is_no_image(at, row):
    lines = ["image,Ana,Luis", "p1,1,0", "p2,0,0", "p3,1,1"]
    content = table(*lines[:at], row, *lines[at:])
    assert readings(settled(content, {"read": False, "text": row.split(",")[0]})) == readings(
        read_labels(table(*lines))
    )


def test_a_range_that_a_spreadsheet_made_a_date_is_asked_about():
    assert asked(table("image,A,B", "a,1-2,02-Jan", "b,3-4,3-4")) == [("values", "label", "02-Jan")]


def test_spanish_headers_are_read_as_the_english_ones():
    read = read_labels(
        table("Imagen;Dermatologo;Pregunta;Respuesta;Fecha;Observaciones", "a;Ana;red;Sí;1/2/26;", "a;Luis;red;No;;ojo")
    )
    assert (readings(read), read.comments) == ([("a", "Ana", 0, "1"), ("a", "Luis", 0, "0")], ("", "ojo"))
    reference = read_label_set(table("Imagen,Archivo,Biopsia", "a,1.jpg,CBC"), protocol=BCC_PROTOCOL)
    assert answers(reference.label_set)["a"][-1] == "1"
    details = read_metadata(table("Imagen,Edad,Sexo,Localización", "a,50,Mujer,cara")).rows["a"]
    assert (details.age, details.sex, details.site) == (50, "female", "cara")


@pytest.mark.parametrize("title", ["Hospital number", "Initials", "Teléfono", "Nº historia", "Medical record"])
def test_what_may_identify_a_patient_is_not_kept(title):
    assert read_metadata(table(f"image,clinic,{title}", "a,North,123")).rows["a"].fields == {"clinic": "North"}


@pytest.mark.parametrize("titles", [("diagnosis", "Histopathological diagnosis"), ("y_true", "y_pred")])
def test_of_two_diagnoses_that_differ_neither_is_the_default(titles):
    content = table(f"image,{','.join(titles)}", "a,bcc,nevus", "b,bcc,bcc")
    assert asked(content, propose_label_set, protocol=BCC_PROTOCOL) == [("columns", title) for title in titles]


def test_a_biopsy_is_asked_about_only_if_it_contradicts_the_column_of_the_question():
    agreeing = table("image,BCC,biopsy", "a,1,bcc", "b,0,nevus", "c,1,pending")
    assert asked(agreeing, propose_label_set, protocol=BCC_PROTOCOL) == []
    content = table("image,BCC,biopsy", "a,1,nevus", "b,0,nevus")
    assert asked(content, propose_label_set, protocol=BCC_PROTOCOL) == [("columns", "BCC"), ("columns", "biopsy")]
    mapping = {"columns": {"BCC": "ignored", "biopsy": {"role": "answer", "question": "BCC"}}}
    assert read_label_set(content, protocol=BCC_PROTOCOL, mapping=mapping).label_set.answers[:, -1].tolist() == [0, 0]


def label_studio(*cells):
    rows = ['{},{},p.jpg,"{}"'.format(at, at, cell.replace('"', '""')) for at, cell in enumerate(cells, 1)]
    return table("annotation_id,annotator,image,grade", *rows)


def test_a_record_of_one_value_is_that_value():
    read = read_labels(label_studio('[{"rating": 4}]', '[{"rating": 3}]'))
    assert readings(read) == [("p", "1", 0, "4"), ("p", "2", 0, "3")]


def test_records_are_not_cut_at_their_commas_into_questions():
    assert asked(label_studio('[{"x": 4, "y": 2}]', '[{"x": 3, "y": 2}]')) == [("columns", "grade")]


def test_a_redcap_record_may_be_a_respondent():
    content = table("record_id,form_timestamp,les1,les2", "1,2026-01-01 10:00,1,0", "2,2026-01-01 11:00,1,1")
    assert settled(content, "rater", "row-per-rater").labels.images == ("les1", "les2")


def test_redcap_events_may_be_the_raters():
    content = table("record_id,redcap_event_name,dots,veil", "1,ana_arm_1,1,0", "1,luis_arm_1,1,1")
    assert readings(settled(content, "rater")) == [("1", "ana_arm_1", 0, "1", "0"), ("1", "luis_arm_1", 0, "1", "1")]


def test_a_surveys_question_about_the_respondent_is_no_image():
    content = table(
        "StartDate,ResponseId,Q1,Q2,Q3",
        "Start Date,Response ID,Are you a dermatologist?,Is pic01 a BCC?,Is pic02 a BCC?",
        ",".join(['"{""ImportId"":""x""}"'] * 5),
        "2026-01-01,R_a,Yes,No,Yes",
    )
    assert readings(settled(content, "ignored")) == [("pic01", "R_a", 0, "0"), ("pic02", "R_a", 0, "1")]


def test_a_forms_respondents_go_by_their_names_and_not_their_times():
    content = table("Timestamp,Your name,Image 1,Image 2,Image 3", "1/2/2026 10:00,Ana,Yes,No,No")
    assert read_labels(content).labels.raters == ("Ana",)


def test_true_answers_on_a_shifted_scale_are_asked_about():
    protocol = read_labels(table("image,Ana,Luis", "a,1,2", "b,2,2")).labels.protocol
    options = {"protocol": protocol, "new_answers": True}
    reference = table("image,truth", "a,0", "b,1")
    assert sorted(asked(reference, propose_label_set, **options)) == [("values", "label", text) for text in "01"]
    read = read_label_set(reference, mapping={"values": {"label": {"0": "1", "1": "2"}}}, **options)
    assert answers(read.label_set) == {"a": ["1"], "b": ["2"]}
    assert answers(read_label_set(table("image,truth", "a,1", "b,3"), **options).label_set) == {"a": ["1"], "b": ["3"]}
    beside = table("image,Ana,Luis,truth", "a,1,2,0", "b,2,2,1")
    assert asked(beside) == [("values", "label", "0")]
    assert answers(settled(beside, "2").truth) == {"a": ["2"], "b": ["1"]}


def test_plus_beside_minus_is_present_and_absent():
    assert readings(read_labels(table("image,Ana,Luis", "a,+,-"))) == [("a", "Ana", 0, "1"), ("a", "Luis", 0, "0")]


def test_the_images_of_a_rater_who_is_left_out_go_too():
    content = table("image,rater,PN,truth", "a,Trial,0,0", "b,Ash,1,1", "b,Trial,0,1")
    read = read_labels(content, mapping={"raters": {"Trial": ""}})
    assert (read.labels.images, readings(read), answers(read.truth)) == (("b",), [("b", "Ash", 0, "1")], {"b": ["1"]})


def test_counts_of_votes_are_proposed_as_labels_and_one_hot_truth_as_a_reference():
    assert likely_purposes(table("image,nevus,bcc", "a,3,0", "b,1,2"), BCC_PROTOCOL) == ("labels",)
    assert likely_purposes(table("image,nevus,bcc", "a,1,0", "b,0,1"), BCC_PROTOCOL) == ("reference",)


def test_an_unnumbered_image_with_a_time_or_a_probability_of_its_own_is_no_summary():
    content = table("image,rater,PN,seconds", "p1,A,1,3.5", "p2,A,0,4", "practice,A,1,9.2")
    assert read_labels(content).labels.images == ("p1", "p2", "practice")
    assert read_label_set(table("image,BCC", "p1,0.2", "p2,0.9", "scar,0.4")).label_set.images == ("p1", "p2", "scar")


def test_a_header_alone_is_refused_before_any_question():
    proposal = propose_labels(table("hello"), protocol=BCC_PROTOCOL)
    assert (proposal.doubts, str(proposal.error)) == ((), "The table has a header but no answers.")
