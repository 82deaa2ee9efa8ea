"""After unblinding, a rater sees where they differed."""

import pytest
from playwright.sync_api import expect

from annotations.consensus.services import decide
from annotations.studies.services import members, studies
from tests.browsing import assert_accessible
from tests.factories import add_member, client_for, make_study, make_user, read_all, run_jobs

URL = "/studies/bcc/differences/"
ANA = {1: {"PN": 1, "UL": None}, 2: {"PN": 1, "BCC": 0}, 3: {"BCC": 1}}


@pytest.fixture
def study(db):
    """Two raters say BCC and nothing else on three images. Ana says `ANA`."""
    study = make_study(pictures=3, method="majority")
    read_all(add_member(study, "ana"), lambda image: {"BCC": 1, **ANA[image.number]})
    for name in ("ben", "cai"):
        read_all(add_member(study, name), lambda image: {"BCC": 1})
    return study


def unblind(study):
    studies.unblind_study(study=study, actor=make_user("manager"))
    run_jobs()


def found(response):
    return [
        (image.number, [(one.question.key, one.own, one.consensus, one.agreeing, one.voters) for one in differences])
        for image, differences in response.context["cases"]
    ]


def test_it_stays_hidden_until_unblinding_even_from_a_manager_who_rates(study):
    add_member(study, "manager")
    run_jobs()
    for name in ("ana", "manager"):
        response = client_for(name).get(URL)
        assert response.status_code == 403
        assert b"image1" not in response.content


def test_differences_are_counted_and_the_image_with_most_comes_first(study):
    unblind(study)
    response = client_for("ana").get(URL)
    network = ("PN", "Present", "Absent", 2, 3)
    assert found(response) == [(2, [network, ("BCC", "No", "Yes", 2, 3)]), (1, [network])]
    tallies = {t.question.key: (t.compared, t.higher, t.lower) for t in response.context["tallies"]}
    assert (tallies["PN"], tallies["UL"], tallies["BCC"]) == ((3, 2, 0), (2, 0, 0), (3, 0, 1))
    assert [number for number, _ in found(client_for("ana").get(URL, {"question": "BCC"}))] == [2]


def test_an_adjudicators_decision_is_the_consensus(study):
    decide(image=study.images.get(number=1), question="PN", answer=1, reason="Faint", actor=make_user("manager"))
    unblind(study)
    assert [number for number, _ in found(client_for("ana").get(URL))] == [2]
    assert b"adjudicated" in client_for("ben").get(URL).content


def test_a_rater_without_readings_is_told_so(study):
    add_member(study, "dee")
    unblind(study)
    assert b"nothing to compare" in client_for("dee").get(URL).content


def test_the_columns_say_that_they_count_only_differences(study):
    unblind(study)
    page = client_for("ben").get(URL).text
    assert "You agreed with the consensus in every answer compared, on 3 images." in page
    assert "You no, consensus yes" in page
    assert "You said no" not in page


def test_an_empty_page_gives_its_true_cause(study):
    manager = make_user("manager")
    members.exclude_rater(member=study.members.get(name="cai"), reason="Left", actor=manager)
    studies.unblind_study(study=study, actor=manager)
    assert "has not been computed yet" in client_for("ana").get(URL).text
    run_jobs()
    assert "left your readings out" in client_for("cai").get(URL).text


@pytest.mark.browser
@pytest.mark.parametrize("large", [False, True])
def test_an_image_opens_in_the_viewer_beside_its_differences(page_for, study, large, monkeypatch):
    if large:
        monkeypatch.setattr("annotations.studies.size.MOST_IMAGES", 0.5)
    unblind(study)
    assert ("Comparing every image" in client_for("ana").get(URL).text) == large
    page = page_for("ana")
    page.goto(URL)
    assert_accessible(page)
    page.get_by_role("link", name="Enlarge image2").press("Enter")
    expect(page.locator("dialog img")).to_have_js_property("naturalWidth", 48)
    expect(page.locator("#enlarged")).to_contain_text("2 of 3 raters")
    assert_accessible(page)
