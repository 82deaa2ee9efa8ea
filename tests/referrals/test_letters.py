"""What a letter says, and that its signer saw it."""

import pytest

from annotations.diagnoses.services import change_diagnosis
from annotations.referrals.services import opinions, photos, referring
from tests.factories import ALL_ABSENT, make_user
from tests.referrals.support import (
    api,
    approve,
    case_json,
    letter_text,
    news,
    page,
    photo,
    refer,
    referrer,
    reviewer,
    seen_by,
    sign,
    signing_form,
    steps,
)
from tests.writes.forms import form_on, forms_on, said

pytestmark = pytest.mark.django_db
CHECKLIST = dict.fromkeys(("APN", "BWV", "AVP", "IST", "IDG", "IBL", "REG"), 0)


@pytest.fixture(autouse=True)
def people(db):
    referrer(), reviewer()


def preview(referral, action="sign", **typed):
    return form_on(page(referral), action).send(**typed)


@pytest.mark.parametrize(
    ("typed", "words", "code", "diagnosis_class"),
    [
        ("seb K", "Seborrheic keratosis", "L82.1", "benign"),
        ("L57.0", "Actinic keratosis", "L57.0", "premalignant"),
        ("nodular BCC", "nodular BCC", "C44.91", "malignant"),
        ("Grover's disease", "Grover's disease", "", ""),
    ],
)
def test_an_opinion_needs_no_answers_and_its_case_gives_the_code(typed, words, code, diagnosis_class):
    referral = refer()
    assert api(referral, "reviewer", "opinions/", diagnosis=typed, outcome="treat").status_code == 201
    (opinion,) = case_json(referral, "referrer")["opinions"]
    assert (opinion["diagnosis"], opinion["code"], opinion["diagnosis_class"]) == (typed, code, diagnosis_class)
    assert (opinion["current"]["diagnosis"]["words"], opinion["answers"], opinion["protocol"]) == (words, {}, None)


def test_an_opinion_needs_a_diagnosis_or_the_answer_about_bcc():
    refused = api(referral := refer(), "reviewer", "opinions/", outcome="treat")
    assert (refused.status_code, refused.json()["detail"]) == (400, "Give a diagnosis.")
    assert api(referral, "reviewer", "opinions/", answers={"BCC": 1}, outcome="treat").json()["code"] == "C44.91"


def test_an_opinion_stores_the_groups_that_it_answered():
    answers = CHECKLIST | {"APN": 1, "IST": 1, "REG": None}
    opinion = api(refer(), "reviewer", "opinions/", diagnosis="melanoma", answers=answers, outcome="biopsy").json()
    assert [question["key"] for question in opinion["protocol"]["questions"]] == list(CHECKLIST)
    assert opinion["explanation"] == (
        "The seven-point checklist finds atypical pigment network and irregular streaks. The photos did not allow "
        "regression structures to be assessed. The seven-point score is at least 3, which suggests melanoma."
    )


@pytest.mark.parametrize(
    ("diagnosis", "answers", "said", "unsaid"),
    [
        ("", {"UL": 1, "AT": 1, "BCC": 1}, "shows ulceration and arborizing telangiectasia. There is no", "the same"),
        ("BCC", {}, "basal cell carcinoma all the same", "supports"),
        ("sBCC", {"PN": 1, "AT": 1}, "points to a melanocytic lesion", "supports"),
        ("BCC", {"PN": None, "AT": 1}, "did not allow pigment network", "no pigment network"),
        ("", dict.fromkeys(ALL_ABSENT) | {"BCC": 1}, "could not be assessed", "was seen"),
        ("Melanoma", {"UL": 1}, "Dermoscopy shows ulceration.", "asal cell"),
        ("BCC ruled out", {"UL": 1}, "Dermoscopy shows ulceration.", "In favour"),
        ("", {"PN": 1}, "does not exclude another skin cancer", "In favour"),
        ("Eczema", {}, "The rash spreads", "ermoscop"),
        ("Nevus", {"BCC": 1}, "Differential Basal cell carcinoma", "In favour"),
    ],
)
def test_findings_fit_the_diagnosis(diagnosis, answers, said, unsaid):
    sign(referral := refer(), answers=answers, diagnosis=diagnosis, outcome="clinic")
    text = letter_text(referral).partition("Teledermatology reply")[2]
    assert said in text
    assert unsaid not in text


def test_without_a_dermoscopic_photo_no_criterion_is_offered_or_reported():
    referral = refer(photos=[photo("overview")])
    assert ("Maple leaf" in page(referral).text, "Maple leaf" in page(refer()).text) == (False, True)
    assert sign(referral, answers={"BCC": 1}, outcome="biopsy").statement.findings == ""


def test_the_letter_is_shown_first_and_goes_with_the_findings_as_edited():
    shown = preview(referral := refer(), diagnosis="bcc", outcome="biopsy", advice="Excise.", **{"answer-AT": "1"})
    assert "dermoscopy shows arborizing telangiectasia" in shown.text
    assert steps(referral) == ["submitted"]
    approve(shown, findings="A pearly papule.", return_advice="It bleeds.")
    assert "Advice Excise. Refer back if It bleeds. Findings A pearly papule. Signed by" in letter_text(referral)
    assert referral.opinions.get().answers == ALL_ABSENT | {"AT": 1, "BCC": 1}


def test_edits_outlast_a_return_to_the_form_unless_the_opinion_changes():
    shown = preview(refer(), diagnosis="nevus", outcome="reassure")
    back = next(form for form in forms_on(shown) if "edit" in form.data).send(findings="Evenly brown.")
    assert signing_form(form_on(back, "sign").send(advice="Leave it.")).data["findings"] == "Evenly brown."
    changed = form_on(back, "sign").send(diagnosis="melanoma", outcome="biopsy")
    assert (signing_form(changed).data["findings"], "Evenly brown." in said(changed)) == ("", True)


def test_a_blank_where_the_patient_should_return_is_not_filled_unseen():
    again = approve(preview(referral := refer(), diagnosis="nevus", outcome="reassure"), return_advice=" ")
    assert ("Nothing was signed" in said(again), steps(referral)) == (True, ["submitted"])


def test_a_letter_that_an_edit_of_the_list_changed_is_shown_again():
    shown = preview(referral := refer(), diagnosis="nevus", outcome="reassure")
    change_diagnosis(actor=make_user("admin", admin=True), key="nevus", code="D22.5")
    again = approve(shown)
    assert ("The letter has changed" in said(again), steps(referral)) == (True, ["submitted"])
    approve(again)
    change_diagnosis(actor=make_user("admin"), key="nevus", code="D22.9", name="Mole")
    assert "Melanocytic nevus (ICD-10 D22.5)" in letter_text(referral)


@pytest.mark.parametrize(
    "given",
    [
        {"diagnosis": "Suspected melanoma"},
        {"diagnosis": "nevus", "differential": ["BCC"]},
        {"diagnosis": "angiosarcoma"},
        {"diagnosis": "Paget's disease", "diagnosis_class": "malignant"},
        {"answers": {"BCC": 1}},
    ],
)
def test_a_script_confirms_reassurance_about_a_cancer(given):
    refused = api(referral := refer(), "reviewer", "opinions/", outcome="reassure", **given)
    assert (refused.status_code, "`confirmed`" in refused.json()["detail"], steps(referral)) == (
        409,
        True,
        ["submitted"],
    )
    assert api(referral, "reviewer", "opinions/", outcome="reassure", confirmed=True, **given).status_code == 201


@pytest.mark.parametrize(
    ("typed", "caution"),
    [
        ({"diagnosis": "Suspected melanoma", "outcome": "reassure"}, "but the plan is to reassure"),
        ({"diagnosis": "SCC", "outcome": "monitor"}, "not a biopsy or a visit"),
        ({"diagnosis": "MELTUMP", "outcome": "reassure"}, "diagnosis is uncertain"),
        ({"diagnosis": "nevus", "outcome": "reassure", "differential": "mela"}, "“mela” in the differential"),
        ({"diagnosis": "nevus", "outcome": "reassure", "advice": "Cannot exclude melanoma."}, "advice mentions"),
        ({"diagnosis": "nevus", "outcome": "reassure", "answer-AT": "1"}, "point to basal cell"),
        ({"diagnosis": "BCC", "outcome": "biopsy"}, "who arranges"),
        ({"diagnosis": "nevus", "outcome": "reassure", "answer-APN": "1", "answer-BWV": "1"}, "score is 4"),
    ],
)
def test_a_page_asks_before_a_letter_contradicts_itself(typed, caution):
    unticked = signing_form(preview(referral := refer(), **typed)).send()
    assert (caution in said(unticked), steps(referral)) == (True, ["submitted"])
    approve(unticked)
    assert steps(referral)[-1] == "answered"


def test_a_page_asks_the_class_of_words_outside_the_list():
    unanswered = approve(preview(referral := refer(), diagnosis="Paget's disease", outcome="reassure"))
    assert "Which class is it?" in unanswered.text
    malignant = approve(unanswered, diagnosis_class="malignant")
    assert ("the plan is to reassure" in said(malignant), steps(referral)) == (True, ["submitted"])
    approve(malignant)
    assert case_json(referral)["opinions"][0]["diagnosis_class"] == "malignant"


@pytest.mark.parametrize("when", ["while writing", "while reading the letter"])
def test_what_arrives_before_the_signature_needs_a_confirmation(when):
    form, typed = form_on(page(referral := refer()), "sign"), {"diagnosis": "nevus", "outcome": "reassure"}
    shown = form.send(**typed)
    referring.add_information(referral=referral, actor=referrer(), text="Wrong patient's photo.", photos=[photo()])
    again = signing_form(form.send(**typed) if when == "while writing" else shown).send()
    assert "Information added (New photos: 1): “Wrong patient's photo.”" in said(again)
    assert "signed" not in steps(referral)
    approve(again)
    assert "Wrong patient's photo." in letter_text(referral).partition("History given")[2]


def test_a_correction_replaces_the_reply_whole_and_supersedes_it():
    sign(referral := refer(), diagnosis="nevus", advice="No treatment is needed.", findings="Evenly brown.")
    shown = preview(referral, "addendum", diagnosis="BCC", outcome="biopsy", text="On reflection.", urgent="on")
    assert "still has your earlier advice" in said(shown)
    approve(
        preview(referral, "addendum", diagnosis="BCC", outcome="biopsy", text="I erred.", advice="Excise.", urgent="on")
    )
    current, earlier = letter_text(referral), letter_text(referral, "?version=1")
    assert "Plan Biopsy or excise (urgent) Advice Excise." in current
    assert [words for words in ("No treatment", "Evenly brown", "do not act") if words in current] == []
    assert "Superseded Version 1" in current
    assert earlier.index("Superseded: do not act") < earlier.index("No treatment is needed.")
    assert (news("referrer"), case_json(referral)["priority"]) == (["answered", "replaced_urgent"], "urgent")


@pytest.mark.parametrize(
    ("given", "advice", "findings"),
    [
        ({}, "Leave it.\n\nRecall.", "Flat."),
        ({"diagnosis": "mole"}, "Leave it.\n\nRecall.", "Flat."),
        ({"outcome": "monitor"}, "Recall.", "Flat."),
        ({"diagnosis": "AK"}, "Recall.", ""),
        ({"advice": "Measure it."}, "Measure it.", "Flat."),
    ],
)
def test_a_scripts_addendum_carries_over_only_what_still_fits(given, advice, findings):
    sign(referral := refer(), diagnosis="nevus", advice="Leave it.", findings="Flat.")
    assert [api(referral, "reviewer", "addenda/", text="Recall.", **given).status_code for _ in range(2)] == [201, 201]
    current, first = (letter["statement"] for letter in case_json(referral)["letters"])
    assert (current["advice"], current["findings"], first["advice"]) == (advice, findings, "Leave it.")


def test_a_letter_keeps_what_was_signed_and_says_what_has_changed_since():
    sign(referral := refer(patient="AB-1", photos=[photo(), photo()]), diagnosis="nevus")
    first = referral.photos.earliest("pk")
    assert f"photos/{first.pk}/" in page(referral, "referrer", "reply/").text
    referring.correct_details(referral=referral, actor=referrer(), patient="AB-2")
    photos.set_photo_aside(photo=first, actor=referrer(), reason="Another patient's.")
    referring.add_information(referral=referral, actor=referrer(), text="It has doubled.")
    top, _, rest = letter_text(referral).partition("Teledermatology reply")
    signed, _, annex = rest.partition("Not part of the signed letter")
    assert "Details corrected after this letter was signed. Patient pseudonym: AB-1 → AB-2" in top
    assert "It has doubled." in said(page(referral))
    assert "Photo retracted after this letter was signed." in top
    assert ("Patient AB-1" in signed, "doubled" in signed, "doubled" in annex) == (True, False, True)
    assert "/photos/" not in page(referral, "referrer", "reply/").text


def test_a_blind_colleagues_letter_holds_nothing_written_after_the_reply():
    sign(referral := refer(priority="urgent"), ask=["second"], diagnosis="nevus")
    referring.add_information(referral=referral, actor=referrer(), text="Telltale")
    opinions.add_addendum(referral=referral, actor=reviewer(), text="Telltale")
    shown = form_on(page(referral, "second"), "sign").send(diagnosis="eczema", outcome="treat")
    assert ("Telltale" in shown.text, "nevus" in shown.text) == (False, False)
    approve(shown)
    assert seen_by("second", referral).own_opinion.blind


def test_a_script_can_see_its_letter_first():
    found = api(
        referral := refer(), "reviewer", "preview/", diagnosis="nevus", differential=["SK, melanoma"], outcome="biopsy"
    ).json()
    assert ([each["key"] for each in found["differential"]], found["cancer_suspected"]) == (
        ["seborrheic_keratosis", "melanoma"],
        True,
    )
    assert steps(referral) == ["submitted"]
