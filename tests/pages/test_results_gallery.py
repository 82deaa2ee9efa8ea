import pytest

from annotations.consensus import result_chunks, selection
from annotations.consensus.services import decide
from annotations.studies.services import images, readings
from tests.factories import (
    ALL_ABSENT,
    add_member,
    client_for,
    import_labels,
    make_study,
    make_user,
    next_assignment,
    reconstructed_study,
    run_jobs,
)
from tests.pages.results_scenes import html, images_at, table, text

pytestmark = pytest.mark.django_db
GALLERY = "/studies/bcc/gallery/"
LABELS = """image,rater,PN,UL,BO,MG,ML,SW,AT,BCC
same,D1,0,1,1,0,0,0,1,1
same,D2,0,1,1,0,0,0,1,1
split,D1,1,0,0,0,0,?,0,0
split,D2,0,1,0,0,0,0,0,0
"""


@pytest.fixture
def study():
    study = make_study(pictures=1)
    import_labels(study, LABELS)
    split = study.images.get(name="split")
    decide(image=split, question="UL", answer=1, reason="A clear crust", actor=make_user("manager"))
    run_jobs()
    return study


def names(query="", **options):
    return [text(name) for name in html(GALLERY + query, **options).xpath("//*[@id='tiles']//h3")]


def test_a_tile_shows_every_codeword_and_the_final_consensus(study):
    unread, _same, split = html(GALLERY).get_element_by_id("tiles")
    words = {text(row[0]): text(row[1]) for row in split.find(".//tbody")}
    assert words == {"D1": "10000?0", "D2": "0100000", "Consensus": "-100000"}
    assert "No picture" in text(split)
    assert "Tie: PN Adjudicated: UL" in text(split)
    assert "No reading counts yet" in text(unread)
    assert client_for("manager").get(unread.find(".//img").get("src")).status_code == 200


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("?show=disagreement", ["split"]),
        ("?show=disagreement&question=SW", []),
        ("?show=tie", ["split"]),
        ("?show=tie&question=UL", []),
        ("?show=adjudicated", ["split"]),
        ("?show=unread", ["image1"]),
        ("?question=UL&answer=1", ["same", "split"]),
        ("?question=BCC&answer=0", ["split"]),
        ("?name=SAM", ["same"]),
        ("?name=%25", []),
        ("?page=nonsense", ["image1", "same", "split"]),
    ],
)
def test_filters(study, query, expected):
    assert names(query) == expected


def test_a_filter_that_means_nothing_is_refused_in_words(study):
    refusals = {
        "question=XX": "There is no question XX",
        "question=PN&answer=maybe": "maybe is not an answer to PN",
        "answer=1": "Choose the question",
        "a=rater:D9": "no rater D9",
        "a=rater:D1&show=tie": "Only a consensus",
        "show=differ": "needs two label sets",
        "least=many": "whole number",
    }
    for query, said in refusals.items():
        response = client_for("manager").get(f"{GALLERY}?{query}")
        assert (response.status_code, said in response.content.decode()) == (400, True), query


def test_an_images_page_has_every_answer_probability_and_comment(study):
    assignment = next_assignment(add_member(study, "D3"))
    readings.submit_reading(assignment=assignment, answers=ALL_ABSENT, comment="<b>Out of focus</b>")
    run_jobs()
    assert "D3 <b>Out of focus</b>" in text(html(GALLERY + "1/"))
    page = html(GALLERY + "3/")
    answers = table(page, "Each rater's answers")
    assert [text(cell) for cell in answers["Ulceration"]] == ["≠ absent", "present", "present Adjudicated"]
    assert text(answers["Spoke-wheel"][0]) == "cannot assess"
    methods = table(page, "Each method's answer")
    assert [text(methods[label][0]) for label in ("Pigment network", "Maple leaf")] == ["tie", "absent 1.000"]
    assert "A clear crust" in text(page)
    assert "no picture" in text(page)


def test_a_withdrawn_image_is_gone_before_the_results_catch_up(study):
    images.withdraw_images(study=study, images=study.images.filter(name="split"), actor=None)
    assert "split" not in names()
    assert client_for("manager").get(GALLERY + "3/").status_code == 404
    run_jobs()
    assert names() == ["image1", "same"]


def test_next_stays_among_the_filtered_images():
    reconstructed_study()
    first, second = html(GALLERY + "?question=SW&answer=1").xpath("//*[@id='tiles']/li/a/@href")[:2]
    assert html(first).xpath("//a[@rel='next']/@href") == [second]


def test_a_large_study_of_few_images_is_counted_at_once(monkeypatch):
    monkeypatch.setattr("annotations.studies.size.MOST_WORK", 0.5)
    reconstructed_study()
    assert images_at(GALLERY) == 204


def test_a_large_study_shows_its_first_images_at_once_and_then_counts_the_rest(monkeypatch):
    monkeypatch.setattr(result_chunks, "NUMBERS_PER_CHUNK", 204 // (selection.PARTS_AT_A_GLANCE + 2))
    monkeypatch.setattr("annotations.studies.size.MOST_IMAGES", 200)
    reconstructed_study()
    refresh = {"headers": {"X-Refresh": "1"}}
    page = html(GALLERY)
    assert ("Counting…" in text(page), page.get_element_by_id("live").get("data-version")) == (True, "")
    assert names()[0] == "lesion_001"
    assert names("?page=9") == []
    assert names("?page=9", **refresh)[-1] == "lesion_204"
    assert images_at(GALLERY) == 204

    compare = "/studies/bcc/results/compare/?a=rater:D1&b=rater:D2"
    assert "Comparing every image" in text(html(compare))
    assert "mean 0.8235" in text(html(compare, **refresh))
