import pytest

from annotations.errors import Conflict
from annotations.studies.models import PendingDetails
from annotations.studies.selectors import reference_of
from annotations.studies.services import details, images, studies
from concordance.protocol import Protocol, Question
from tests.factories import add_member, add_pictures, client_for, make_study, make_user, picture
from tests.writes.forms import form_on, said

pytestmark = pytest.mark.django_db
DESIGN = "/studies/bcc/design/"
LEVELS = ("naevus", "bcc", "melanoma")


def protocol(*levels, key="dx"):
    criteria = (Question("A", criterion=True, label="Net"), Question("B", criterion=True, label="Ulcer"))
    return Protocol((*criteria, Question(key, "nominal", levels, label="Diagnosis")), diagnosis=key)


@pytest.fixture
def study():
    study = make_study(protocol=protocol(*LEVELS), pictures=1, steering_question="dx")
    results = {"image1": {"A": "1", "dx": "naevus"}, "later": {"B": "0", "dx": "bcc"}}
    details.set_references(study=study, references=results, actor=None)
    images.add_example(study=study, question="A", data=picture(), actor=make_user("manager"))
    return study


def results(study):
    return reference_of(study.images.get(name="image1")), PendingDetails.objects.get().reference


def edit(**typed):
    form = form_on(client_for("manager").get(DESIGN + "protocol/"))
    answer = form.send(**{f"form-{name[1]}-{name[3:]}": value for name, value in typed.items()})
    return form.client.get(answer["Location"]) if answer.status_code == 302 else answer


def test_everything_follows_a_renamed_column_and_answer(study):
    page = edit(q0_key="NET", q0_label="Network", q2_key="histology", q2_levels="nevus\r\ncarcinoma\r\nmelanoma")
    assert "said “naevus” now say “nevus”: 1" in said(page)
    study.refresh_from_db()
    assert (study.examples.get().question, study.steering_question) == ("NET", "histology")
    assert results(study)[0] == {"NET": "1", "histology": "nevus"}
    add_pictures(study, ["later"])
    assert reference_of(study.images.get(name="later")) == {"B": "0", "histology": "carcinoma"}


def test_two_columns_can_trade_names(study):
    edit(q0_key="B", q1_key="A")
    assert results(study) == ({"B": "1", "dx": "naevus"}, {"A": "0", "dx": "bcc"})
    assert study.examples.get().question == "B"


def test_a_question_does_not_inherit_from_the_removed_one_whose_column_it_takes(study):
    edit(q0_DELETE="on", q1_key="A")
    assert results(study) == ({"dx": "naevus"}, {"A": "0", "dx": "bcc"})
    assert not study.examples.exists()


def test_a_script_renames_a_column_by_keeping_its_name(study):
    changed = protocol(*LEVELS, key="histology").to_dict()
    assert client_for("manager").patch("/api/v1/studies/bcc/", {"protocol": changed}).status_code == 200
    assert results(study) == ({"A": "1", "histology": "naevus"}, {"B": "0", "histology": "bcc"})


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (("melanoma", "bcc", "naevus"), ("naevus", "bcc")),
        (("BCC", "Naevus"), ("Naevus", "BCC")),
        (("scc", "naevus", "bcc", "melanoma"), ("naevus", "bcc")),
        (("mole", "bcc", "melanoma", "scc"), ("mole", "bcc")),
    ],
)
def test_an_answer_is_followed_when_moved_or_edited_in_place(study, levels, expected):
    studies.set_protocol(study=study, protocol=protocol(*levels), actor=make_user("manager"))
    assert tuple(answers["dx"] for answers in results(study)) == expected


@pytest.mark.parametrize("levels", [("bcc", "melanoma"), ("bcc", "melanoma", "scc"), ("a", "b", "bcc", "melanoma")])
def test_no_biopsy_vanishes_or_is_guessed_at(study, levels):
    before = results(study)
    with pytest.raises(Conflict, match="naevus"):
        studies.set_protocol(study=study, protocol=protocol(*levels), actor=make_user("manager"))
    study.refresh_from_db()
    assert (study.protocol, results(study)) == (protocol(*LEVELS), before)


@pytest.mark.parametrize("typed", ["", "0", "many"])
def test_only_a_number_that_is_shown_can_stop_a_save(typed):
    study = make_study(mode="adaptive", readings_per_image=3)
    form = form_on(client_for("manager").get(DESIGN))
    assert "Readings per image:" in said(form.send(mode="fixed", readings_per_image=typed))
    form.send(mode="everyone", readings_per_image=typed, certainty_percent=typed)
    study.refresh_from_db()
    assert (study.mode, study.readings_per_image, study.certainty_percent) == ("everyone", 3, 95)


def test_design_says_when_there_are_too_few_raters():
    study, client = make_study(), client_for("manager")
    add_member(study, "ana")
    add_member(study, "ben")
    assert not said(client.get(DESIGN))
    form_on(client.get(DESIGN)).send(mode="fixed", readings_per_image=3)
    assert "Each image needs 3 readings, but the study has 2 raters" in said(client.get(DESIGN))
    add_member(study, "cai")
    assert not said(client.get(DESIGN))


def test_any_title_gets_a_free_short_name():
    client = client_for(make_user("manager", creates_studies=True))
    titles = ("基底細胞癌", "Меланома", "New", "Pilot", "Pilot")
    made = [form_on(client.get("/studies/new/")).send(title=title)["Location"] for title in titles]
    assert [address.split("/")[2] for address in made] == ["study", "study-2", "new-2", "pilot", "pilot-2"]


def test_a_blind_rater_is_not_told_the_repeat_settings():
    add_member(make_study(repeat_percent=10), "ana")
    for name, told in (("ana", False), ("manager", True)):
        client = client_for(name)
        shown = client.get("/api/v1/studies/bcc/").json(), *client.get("/api/v1/studies/").json()["results"]
        assert ["repeat_percent" in study for study in shown] == [told] * 2
