"""A study with a number question, through the API and the pages."""

import json
import re
import shlex

import lxml.html
import pytest

from annotations.classifiers.plans import Plan
from annotations.errors import Conflict
from annotations.studies.models import Study
from annotations.studies.services import studies
from concordance import InputError, Protocol, Question, read_label_set, read_labels
from tests.commands import printed_by
from tests.factories import (
    add_member,
    add_predictions,
    body,
    client_for,
    make_study,
    make_user,
    next_assignment,
    run_jobs,
)
from tests.imports.support import S, bring, known
from tests.releases.support import build, opened, rows_of
from tests.writes.forms import form_on

SIZE = Question("size", "number", label="Diameter", settings={"unit": "mm", "min": 0})
MIXED = Protocol((Question("UL", criterion=True), SIZE, Question("BCC")), diagnosis="BCC")
SIZES = {
    "image1": ("1.1", "2.2", "?"),
    "image2": ("4", "19", "5"),
    "image3": ("0", "0", "0"),
    "image4": ("7.125", "", ""),
}
PAGES = "/studies/bcc/"


def read_study(protocol=MIXED, **settings):
    study = make_study(protocol=protocol, pictures=4, **settings)
    extra = [key for key in protocol.keys if key != "size"]
    rows = [
        ",".join([image, f"Dr{rater}", size, *[str(int(image > "image2" or rater == 2))] * len(extra)])
        for image, sizes in SIZES.items()
        for rater, size in enumerate(sizes)
    ]
    bring(study, "labels", "\n".join([",".join(["image,rater,size", *extra]), *rows]))
    bring(study, "reference", "image,size\nimage1,2\nimage2,4.5\n")
    run_jobs()
    return study


@pytest.fixture
def study(db):
    return read_study()


def words_on(address):
    page = client_for("manager").get(address)
    assert page.status_code == 200, address
    return " ".join(lxml.html.fromstring(body(page).decode()).text_content().split())


def test_the_api_takes_and_gives_a_number(db):
    study = make_study(protocol=MIXED, pictures=1)
    address = f"/api/v1/assignments/{next_assignment(add_member(study, 'ana')).pk}/reading/"

    def put(size):
        return client_for("ana").put(address, {"answers": {"UL": 0, "BCC": 1, "size": size}}, format="json")

    assert [put(size).json()["answers"]["size"] for size in (0, None, "4,5", 0.1 + 0.2)] == [0, None, 4.5, 0.1 + 0.2]
    assert [put(size).status_code for size in (-1, "1,250", "", True, "big")] == [400] * 5


@pytest.mark.parametrize("extension", ["csv", "xlsx", "json"])
def test_exports_read_back(study, extension):
    readings, consensus = (
        body(client_for("manager").get(f"{S}{name}.{extension}")) for name in ("readings", "consensus")
    )
    codes = read_labels(readings, protocol=MIXED).labels.answers[:, 1]
    assert list(map(SIZE.answers.text, codes)) == [size for sizes in SIZES.values() for size in sizes]
    codes = read_label_set(consensus, protocol=MIXED).label_set.answers[:, 1]
    assert list(map(SIZE.answers.value, codes)) == [1.65, 5, 0, 7.125]
    assert b"size_probability" not in consensus


@pytest.mark.parametrize("protocol", [MIXED, Protocol((SIZE,))], ids=["mixed", "alone"])
def test_every_page_opens_and_the_results_show_the_icc(db, protocol):
    study = read_study(protocol)
    build(study)
    own = f"results/questions/{protocol.index('size') + 1}/"
    others = [
        "",
        "results/questions/",
        "results/pairs/",
        "results/raters/",
        "results/raters/?rater=Dr0",
        "results/compare/",
    ]
    others += ["results/compare/?a=rater:Dr0&b=rater:Dr1", "gallery/", "design/", "design/protocol/", "images/1/"]
    for address in [*others, "publish/", "publish/releases/1/", "ability/"]:
        words_on(PAGES + address)
    assert client_for("manager").get(PAGES + "publish/figures.zip").status_code == 200
    for address in ("results/", own, "publish/report/"):
        words = words_on(PAGES + address)
        assert "Diameter: ICC(2,1)" in words, address
        assert protocol is MIXED or not re.search("kappa|κ|Dawid|codeword", words), re.findall(
            ".{60}(?:kappa|κ|Dawid|codeword).{40}", words
        )
    assert "Shrout and Fleiss" in words
    for link in set(re.findall(r'href="([^"]*gallery/\?[^"]*)"', client_for("manager").get(PAGES + own).text)):
        words_on(link.replace("&amp;", "&"))
    assert "1.65 mm" in words_on(PAGES + "gallery/?question=size")
    image = words_on(PAGES + "gallery/1/")
    assert "1.65 mm" in image
    assert "Median" in image
    assert "nan" not in image.split()
    assert client_for("manager").get(S + "agreement/").json()["questions"]["size"]["icc"]["n"] == 3


def test_numbers_are_adjudicated_last_widest_first_with_any_number(study):
    add_member(study, "judge", "adjudicator")
    pages = [client_for("judge").get(PAGES + "adjudicate/", {"skip": skip}) for skip in range(6)]
    queue = [(page.context["dispute"].question.key, page.context["dispute"].image.name) for page in pages]
    assert queue[4:] == [("size", "image2"), ("size", "image1")]
    assert "probable" not in pages[4].text
    form = form_on(pages[4], "decide", to=PAGES + "adjudicate/?skip=4&image=2&question=size")
    assert "is not an answer to size" in form.send(typed="-3", reason="Measured again").text
    assert form.send(typed="4,75", reason="Measured again").status_code == 302
    decided = json.loads(body(client_for("manager").get(S + "consensus.json")))["consensus"][1]
    assert (decided["answers"]["size"], decided["size_status"]) == (4.75, "adjudicated")
    assert "4.75 mm" in words_on(PAGES + "gallery/2/")


def test_a_release_describes_the_number_and_shows_its_changes(study):
    release = build(study)
    assert [row["size"] for row in rows_of(release, "consensus.csv")] == ["1.65", "5", "0", "7.125"]
    assert [row["size"] for row in rows_of(release, "reference.csv")] == ["2", "4.5"]
    records = json.loads(opened(release).read("croissant.json"))["recordSet"]
    field = next(field for field in records[0]["field"] if field["@id"] == "consensus/size")
    assert (field["dataType"], field["description"]) == ("sc:Float", "Diameter: a number of 0 or more, in mm.")
    assert "median" in opened(release).read("README.md").decode()
    bring(study, "labels", "image,rater,size\nimage2,Dr2,6\n")
    build(study)
    assert "5 mm" in words_on(PAGES + "publish/releases/2/")


def test_a_reference_is_typed_and_holds_up_a_change_of_unit(db):
    study = make_study(protocol=MIXED, pictures=1)
    form = form_on(client_for("manager").get(PAGES + "images/1/"), "reference")
    assert "is not an answer to size" in form.send(q1="big").text
    form.send(q1="4,50")
    assert known(study, "reference") == {"image1": {"size": "4.5"}}

    def set_size(key, **settings):
        protocol = Protocol((Question(key, "number", label="Diameter", settings=settings),))
        studies.set_protocol(study=Study.objects.get(), protocol=protocol, actor=make_user("manager"))

    for settings in ({"unit": "cm"}, {"unit": "mm", "max": 4}):
        with pytest.raises(Conflict, match=r"4\.5"):
            set_size("size", **settings)
    set_size("diameter", unit="mm")
    assert known(study, "reference") == {"image1": {"diameter": "4.5"}}


def test_predictions_pass_it_over_and_it_cannot_steer(study):
    actor = make_user("manager")
    stored = add_predictions(study=study, name="m", data=b"image,BCC,size\nimage1,1,3.5\n", actor=actor)
    assert [key for key, _levels in stored.questions] == ["BCC"]
    assert "passed over: size" in stored.description
    with pytest.raises(InputError, match="passed over: size"):
        add_predictions(study=study, name="n", data=b"image,size\nimage1,3.5\n", actor=actor)
    with pytest.raises(InputError, match="cannot steer"):
        studies.update_study(study=study, actor=actor, steering_question="size")


def test_a_release_is_reproduced_though_it_holds_numbers_that_look_like_codes(db, tmp_path, monkeypatch):
    study = make_study(protocol=Protocol((Question("size", "number"),)), pictures=3)
    rows = "image,rater,size\nimage1,A,1\nimage1,B,99\nimage2,A,-1\nimage2,B,2\nimage3,A,3\nimage3,B,4\n"
    as_written = {"values": {"size": {text: text for text in ("99", "-1", "999")}}}
    bring(study, "labels", rows, mapping=as_written)
    bring(study, "reference", "image,size\nimage1,999\nimage2,2\n", mapping=as_written)
    opened(build(study)).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    command = re.search("^dermconsensus (.*)", (tmp_path / "README.md").read_text(), re.MULTILINE)[1]
    again, stored = (
        json.loads(printed_by(*shlex.split(command))),
        json.loads((tmp_path / "statistics.json").read_text()),
    )
    assert again["questions"] == stored["questions"]


@pytest.mark.parametrize("protocol", [MIXED, Protocol((SIZE,))], ids=["mixed", "alone"])
def test_no_page_speaks_of_a_number_as_of_votes(db, protocol):
    study = read_study(protocol)
    rater = words_on(PAGES + "results/raters/?rater=Dr1")
    assert "Diameter: each rater against the mean of the others" in rater
    assert "They can be compared with other raters on too few" not in rater
    assert "No such pair" not in words_on(PAGES + "results/pairs/")
    assert re.search(r"One reading\s*Median\s*Adjudicated", words_on(PAGES + "publish/report/"))
    build(study)
    bring(study, "labels", "image,rater,size\nimage2,Dr2,6\n")
    build(study)
    assert "6 mm (median)" in words_on(PAGES + "publish/releases/2/")


def test_numbers_alone_cannot_be_read_adaptively_or_learned(db):
    study = read_study(Protocol((SIZE,)))
    with pytest.raises(InputError, match="Adaptive reading needs"):
        studies.update_study(study=study, actor=make_user("manager"), mode="adaptive")
    with pytest.raises(InputError, match="A model learns only"):
        Plan("auto", "majority").check(study)
