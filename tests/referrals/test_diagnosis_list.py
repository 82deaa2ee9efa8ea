"""An admin's edits of the list, and where they show."""

import pytest

from annotations.diagnoses.selectors import using_site_list
from annotations.referrals import study_references
from annotations.referrals.services import biopsies
from concordance.protocol import Protocol, Question
from concordance.protocol.shipped.bcc import BCC_PROTOCOL
from concordance.tables.diagnoses import diagnosis_code
from tests.factories import client_for, make_study, make_user, upload
from tests.referrals.support import page, refer, referrer, reviewer, sign
from tests.writes.forms import form_on, said

pytestmark = pytest.mark.django_db
PAGET = {"name": "Paget's disease", "synonyms": ["EMPD"], "code": "c4499", "diagnosis_class": "malignant"}


def admin():
    return client_for(make_user("admin", admin=True))


def add(**given):
    return admin().post("/api/v1/diagnoses/", PAGET | given, format="json")


def change(key, **given):
    return admin().patch(f"/api/v1/diagnoses/{key}/", given, format="json")


def test_an_added_diagnosis_serves_opinions_biopsies_and_tables():
    study = make_study()

    def import_reference():
        table = upload("biopsy.csv", b"image,diagnosis\na,EMPD\nb,BCC\n")
        return admin().post(f"/api/v1/studies/{study.slug}/reference/", {"file": table}, format="multipart")

    assert "EMPD" in import_reference().json()["detail"]
    assert add(urgent=True).json()["code"] == "C44.99"
    assert import_reference().status_code in (200, 201)
    opinion = sign(referral := refer(), diagnosis="empd", outcome="biopsy")
    assert (opinion.statement.diagnosis.words, referral.priority) == ("Paget's disease", "urgent")
    assert biopsies.record_biopsy(referral=referral, actor=referrer(), result="EMPD").code == "C44.99"


@pytest.mark.parametrize(("name", "code"), [("Superficial BCC", 1), ("Giant BCC", None)])
def test_an_added_kind_of_bcc_is_never_read_as_not_bcc(name, code):
    assert add(name=name, synonyms=[]).status_code == 201
    with using_site_list():
        assert diagnosis_code(BCC_PROTOCOL.question("BCC"), name) == code


def test_a_renamed_or_retired_diagnosis_is_still_recognised():
    reviewer()
    assert change("bcc", name="Basaliom", synonyms=[], retired=True).json()["synonyms"] == ["Basal cell carcinoma"]
    assert "Basaliom" not in page(referral := refer()).text
    assert sign(referral, answers={"BCC": 1}).statement.diagnosis.name == "Basaliom"


@pytest.mark.parametrize(
    ("refused", "cause"),
    [
        (lambda: add(synonyms=["naevus"]), "already means Melanocytic nevus"),
        (lambda: change("nevus", synonyms=["nodular melanoma"]), "already means Melanoma"),
        (lambda: add(code="44.9"), "not an ICD-10 code"),
        (lambda: add(name="???"), "needs a word"),
        (lambda: add(name="Paget+"), "has a sign"),
        (lambda: add(within="nothing"), "kind only of another"),
        (lambda: add(diagnosis_class="benign", urgent=True), "can be urgent"),
        (lambda: add(name="Nodular melanoma"), "always malignant and urgent"),
        (lambda: change("melanoma", urgent=False), "always malignant and urgent"),
        (lambda: change("bcc", diagnosis_class="benign"), "stays malignant"),
        (lambda: change("blue_nevus", within="bcc"), "cannot be changed"),
    ],
)
def test_an_edit_that_would_mislead_is_refused(refused, cause):
    assert cause in refused().json()["detail"]


def test_two_admins_edit_on_the_page():
    first, second = (form_on(admin().get("/clinic/diagnoses/wart/")) for _ in range(2))
    first.send(code="B07.8")
    assert "B07.8" in said(second.send(synonyms="wart\r\nverruga"))
    form_on(admin().get("/clinic/diagnoses/new/")).send(**PAGET | {"synonyms": "EMPD\r\n\r\n"})
    assert "EMPD" in client_for(reviewer()).get("/clinic/diagnoses/").text


def test_a_biopsy_says_nothing_to_a_question_about_something_else():
    sign(referral := refer())
    biopsy = biopsies.record_biopsy(referral=referral, actor=referrer(), result="bcc")
    assert study_references.references(Protocol((Question("excise"),), diagnosis="excise"), [biopsy]) == {
        referral.pk: {}
    }


def nominal(*levels):
    return Question("dx", kind="nominal", levels=levels)


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        (
            Question("BCC"),
            {"sBCC": "1", "Bowen": "0", "other_malignant": "0", "basosquamous": None, "inconclusive": None},
        ),
        (Question("mel", label="Melanoma"), {"LMM": "1", "lentigo maligna": None, "other_malignant": "0"}),
        (Question("MCC", label="Merkel cell carcinoma"), {"other_malignant": None, "other_benign": "0"}),
        (Question("malignant"), {"scc": "1", "other_malignant": "1", "eczema": "0", "AK": None}),
        (nominal("mel", "nv", "bkl", "akiec"), {"blue nevus": "nv", "SK": "bkl", "Bowen": "akiec", "bcc": None}),
        (nominal("BCC", "nevus", "other"), {"nBCC": "BCC", "lipoma": "other"}),
        (nominal("benign", "malignant"), {"lipoma": "benign", "DFSP": "malignant", "KA": None}),
    ],
)
def test_a_coded_biopsy_answers_what_a_study_asks(question, answers):
    sign(referral := refer())
    protocol, found = Protocol((question,), diagnosis=question.key), {}
    for result in answers:
        biopsy = biopsies.record_biopsy(referral=referral, actor=referrer(), result=result)
        found[result] = study_references.references(protocol, [biopsy])[referral.pk][question.key]
    assert found == answers
