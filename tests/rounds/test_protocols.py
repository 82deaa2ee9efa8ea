"""Several answers, free text, confidence, conditions, and amended wording."""

import csv
import io
import json

import pytest

from annotations.errors import Conflict
from annotations.studies.services import images, studies
from concordance.errors import InputError
from concordance.protocol import Protocol
from concordance.protocol.shipped import SHIPPED
from concordance.protocol.wording import reworded
from tests import factories
from tests.commands import printed_by
from tests.releases.support import build, opened, readable, rows_of
from tests.rounds.support import Rater, add_reference, exported, fresh, manager
from tests.shared_data import shared
from tests.writes.forms import forms_on

pytestmark = pytest.mark.django_db
RICH = Protocol.from_dict(
    {
        "diagnosis": "BCC",
        "questions": [
            {
                "key": "colours",
                "kind": "several",
                "label": "Colours",
                "levels": ["Red", "Blue", "White"],
                "group": "Look",
            },
            {"key": "BCC", "confidence": True, "group": "Judge"},
            {
                "key": "subtype",
                "kind": "nominal",
                "levels": ["nodular", "superficial"],
                "only_if": {"question": "BCC", "answers": [1]},
            },
            {"key": "why", "kind": "text", "label": "Your reason"},
        ],
    }
)
NO = {"colours": [], "BCC": 0, "BCC_confidence": 2}
YES = {
    "colours": ["red", "White"],
    "BCC": 1,
    "BCC_confidence": 5,
    "subtype": "nodular",
    "why": "=Pearly, like lesion-7731",
}


def put(rater, answers, assignment=None):
    assignment = assignment or rater.next(1)["assignments"][0]
    return rater.client.put(f"/api/v1/assignments/{assignment['id']}/reading/", {"answers": answers}, format="json")


def test_a_protocol_is_read_back_as_it_was_stored():
    assert Protocol.from_dict(json.loads(json.dumps(RICH.to_dict()))) == RICH
    assert RICH.keys == ("colours_Red", "colours_Blue", "colours_White", "BCC", "subtype")


@pytest.mark.parametrize(
    ("questions", "cause"),
    [
        ([{"key": "a", "only_if": {"question": "b", "answers": [1]}}, {"key": "b"}], "only on an earlier question"),
        ([{"key": "a"}, {"key": "b", "only_if": {"question": "a", "answers": ["maybe"]}}], "no answer to a"),
        ([{"key": "a", "confidence": True}, {"key": "a_confidence"}], "Two questions have the key"),
        ([{"key": "a", "kind": "text"}], "not free text"),
        ([{"key": "a"}, {"key": "comment", "kind": "text"}], "needs another key"),
        ([{"key": "a", "kind": "several", "levels": ["x"]}], "at least two answers"),
    ],
)
def test_a_protocol_that_cannot_work_is_refused(questions, cause):
    with pytest.raises(InputError, match=cause):
        factories.make_study(protocol=Protocol.from_dict({"questions": questions}))


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({**NO, "subtype": "nodular"}, "subtype is asked only when BCC"),
        ({**YES, "subtype": ""}, "No answer to subtype"),
        ({**NO, "BCC_confidence": None}, "No answer to BCC_confidence"),
        ({**NO, "BCC_confidence": 9}, "Give 1 (a guess) to 5"),
        ({**NO, "BCC": None}, "BCC_confidence is asked only"),
        ({**NO, "colours": ["green"]}, "takes a list of: Red, Blue, White"),
        ({**NO, "BCC": [1]}, "not a list"),
    ],
)
def test_answers_that_do_not_fit_are_refused(answers, cause):
    response = put(Rater(factories.make_study(protocol=RICH, pictures=1), "ana"), answers)
    assert response.status_code == 400
    assert cause in response.text


def test_they_reach_exports_and_come_back_but_text_is_never_released(tmp_path):
    study = factories.make_study(protocol=RICH, pictures=1)
    factories.add_pictures(study, ["lesion-7731"])
    raters = [Rater(study, name) for name in ("ana", "bo", "cy")]
    for rater in raters:
        for assignment in rater.next()["assignments"]:
            assert put(rater, YES if rater is raters[0] else NO, assignment).status_code == 200
    row = exported(study)[0]
    assert [row[key] for key in RICH.every_key[:-1]] == ["1", "0", "1", "1", "5", "nodular", "'" + YES["why"]]
    factories.run_jobs()
    assert [(row["BCC"], row["subtype"]) for row in exported(study, "consensus")] == [("0", "")] * 2

    other = factories.make_study("other", protocol=RICH)
    table = factories.body(factories.client_for("manager").get("/api/v1/studies/bcc/readings.csv"))
    factories.import_labels(other, table)
    assert [[row[key] for key in RICH.every_key[:-1]] for row in exported(other)] == [
        [row[key] for key in RICH.every_key[:-1]] for row in exported(study)
    ]

    release = build(study)
    archive = opened(release)
    assert sorted(row["BCC_confidence"] for row in rows_of(release, "readings.csv")) == list("222255")
    assert not any(b"Pearly" in readable(archive.read(name)) for name in archive.namelist())
    archive.extractall(tmp_path)
    flags = ("--protocol", tmp_path / "protocol.json", "--settings-file", tmp_path / "settings.json", "--json")
    assert json.loads(printed_by("analyze", tmp_path / "readings.csv", *flags)) == json.loads(
        archive.read("statistics.json")
    )

    images.withdraw_images(study=study, images=[study.images.get(name="lesion-7731")], actor=None)
    assert "7731" not in json.dumps(exported(study))
    assert exported(study)[0]["BCC_confidence"] == "5"


def test_a_table_may_list_the_several_answers_in_one_cell():
    study = factories.make_study(protocol=RICH)
    factories.import_labels(study, "image,rater,Colours,BCC,BCC_confidence\na,bo,red; Blue,1,sure\nb,bo,none,0,\n")
    assert [[row[key] for key in (*RICH.keys[:3], "BCC_confidence")] for row in exported(study)] == [
        ["1", "1", "0", "4"],
        ["0", "0", "0", ""],
    ]


def test_the_protocol_page_saves_it_unchanged_and_takes_a_condition_in_words():
    study, client = factories.make_study(protocol=RICH), factories.client_for("manager")
    form = next(each for each in forms_on(client.get("/studies/bcc/design/protocol/")) if "form-0-key" in each.data)
    form.send(**{"form-3-only_if": "bcc", "form-3-only_if_answers": "No"})
    saved = fresh(study).protocol
    assert saved.texts[0].only_if.to_dict() == {"question": "BCC", "answers": ["0"]}
    assert [(q.key, q.group, q.only_if, q.confidence, q.part_of) for q in saved.questions] == [
        (q.key, q.group, q.only_if, q.confidence, q.part_of) for q in RICH.questions
    ]


def test_wording_can_be_amended_mid_study_and_the_report_tells_of_it():
    study = factories.make_study(pictures=2)
    ana, client = Rater(study, "ana"), factories.client_for("manager")
    before = ana.next()
    ana.put(before["assignments"][0], {"PN": 1})
    form = next(each for each in forms_on(client.get("/studies/bcc/design/wording/")) if "label:PN" in each.data)
    form.send(**{"definition:PN": "A brown <net>."})
    assert fresh(study).protocol.question("PN").definition == "A brown <net>."
    assert ana.next()["setup"] != before["setup"]
    assert exported(study)[0]["PN"] == "1"
    report = client.get("/studies/bcc/publish/report/", follow=True).text
    assert (
        "when 1 reading was stored, the wording was amended: the definition of PN from "
        "“A grid of brown lines around paler holes.” to “A brown &lt;net&gt;.”" in report
    )
    changed = reworded(study.protocol, {("PN", "label"): "Net"}).to_dict()
    changed["questions"][-1]["confidence"] = True
    with pytest.raises(Conflict, match="frozen"):
        studies.set_protocol(study=study, protocol=Protocol.from_dict(changed), actor=manager())


def test_ham10000s_own_table_gives_references_under_its_protocol():
    rows = list(csv.DictReader(io.StringIO(shared("images/ham10000/metadata.csv").read_text())))
    study = factories.make_study(protocol=SHIPPED["ham10000"].protocol)
    one_of_each = {row["dx"]: row["image_id"] for row in rows}
    factories.add_pictures(study, one_of_each.values())
    add_reference(study, "image,dx\n" + "".join(f"{image},{dx}\n" for dx, image in one_of_each.items()))
    assert {image.references.get().answers["diagnosis"] for image in study.images.all()} == set(
        study.protocol.questions[0].levels
    )


def test_an_amendment_cannot_give_two_questions_one_name():
    study = factories.make_study(pictures=1)
    Rater(study, "ana").read_all()
    twice = reworded(study.protocol, {("PN", "label"): study.protocol.questions[1].title.upper()})
    with pytest.raises(InputError, match="could not tell them apart"):
        studies.set_protocol(study=fresh(study), protocol=twice, actor=manager())


def test_a_condition_names_one_of_several_answers():
    study, client = factories.make_study(protocol=RICH), factories.client_for("manager")
    form = next(each for each in forms_on(client.get("/studies/bcc/design/protocol/")) if "form-2-only_if" in each.data)
    form.send(**{"form-2-only_if": "Colours", "form-2-only_if_answers": "blue"})
    assert fresh(study).protocol.question("subtype").only_if.question == "colours_Blue"


def test_a_table_gives_no_vote_on_a_question_that_did_not_arise():
    nests = {"key": "nests", "criterion": True, "only_if": {"question": "BCC", "answers": [1]}}
    study = factories.make_study(protocol=Protocol.from_dict({"questions": [{"key": "BCC"}, nests]}), pictures=2)

    def stored_after(table):
        factories.import_labels(fresh(study), table)
        return [(row["BCC"], row["nests"]) for row in exported(study)]

    assert stored_after("image,rater,BCC,nests\nimage1,ana,0,0\nimage2,ana,1,1\n") == [("0", ""), ("1", "1")]
    with pytest.raises(InputError, match="ana answers nests on image1, but it is asked only when BCC"):
        stored_after("image,rater,BCC,nests\nimage1,ana,0,1\n")
    with pytest.raises(Conflict, match="do not call for nests"):
        stored_after("image,rater,nests\nimage1,ana,1\nimage2,ana,0\n")
    assert stored_after("image,rater,BCC\nimage2,ana,0\n") == [("0", ""), ("0", "")]
