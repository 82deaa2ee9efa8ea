"""A reply goes out in its referrer's language."""

import pytest
from django.utils import translation

from annotations.accounts.models import User
from annotations.referrals.services import opinions, priorities, referring
from tests.factories import ALL_ABSENT, client_for
from tests.languages.spanish import english_on, in_spanish, words_on
from tests.referrals.support import approve, case_json, letter_text, page, photo, refer, referrer, reviewer, sign
from tests.writes.forms import form_on

pytestmark = pytest.mark.django_db


def referred_in_spanish():
    with translation.override("es"):
        given = {"patient": "P-1", "body_site": "cheek", "side": "left", "history": "Crece.", "size_mm": 4.5}
        return referring.refer(actor=referrer(language="es"), photos=[photo()], **given).referral


def test_an_english_reviewer_sees_and_signs_the_spanish_letter():
    reviewer()
    referral = referred_in_spanish()
    case = page(referral)
    assert "Cheek, left" in words_on(case)
    answers = {"groups": "bcc", "answer-AT": "1"}
    preview = form_on(case, "sign").send(diagnosis="BCC", outcome="biopsy", advice="Citamos nosotros.", **answers)
    shown = words_on(preview)
    assert "The letter is in the referrer's language (Español)" in shown
    assert "dermoscopy shows arborizing telangiectasia" in shown
    approve(preview)

    letter = letter_text(referral)
    for words in (
        "Carcinoma basocelular (CIE-10 C44.91)",
        "Mejilla, lado izquierdo",
        "Biopsiar o extirpar",
        "la dermatoscopia muestra telangiectasias arboriformes",
        "El paciente no recibe cita",
        "4,5",
    ):
        assert (words in shown, words in letter) == (True, True), words
    assert english_on(page(referral, "referrer", "reply/").text) == set()
    assert case_json(referral)["site"] == "Cheek, left"


def test_a_spanish_reviewer_answers_an_english_referrer_in_english():
    referral = refer()
    with translation.override("es"):
        sign(referral, diagnosis="queratosis seborreica")
    assert "Seborrheic keratosis (ICD-10 L82.1)" in letter_text(referral)
    assert "The lesion grows, changes" in words_on(in_spanish("reviewer").get(f"/clinic/cases/{referral.pk}/reply/"))


def test_a_signed_letter_and_its_correction_keep_their_language():
    referral = referred_in_spanish()
    opinion = sign(referral, diagnosis="nevus")
    User.objects.filter(username="referrer").update(language="en-gb")
    assert "Respuesta de teledermatología" in letter_text(referral)
    opinions.add_addendum(referral=referral, actor=reviewer(), text="Revisado.", diagnosis="melanoma", outcome="biopsy")
    letter = letter_text(referral)
    assert "Urgente: se sospecha un cáncer." in letter
    assert "El paciente no tiene cita en dos semanas" in letter
    assert opinion.letters.count() == 2
    assert case_json(referral)["opinions"][0]["current"]["language"] == "es"


def test_a_change_of_language_before_signing_shows_the_letter_again():
    reviewer()
    referral = refer()
    preview = form_on(page(referral), "sign").send(diagnosis="lipoma", outcome="reassure")
    User.objects.filter(username="referrer").update(language="es")
    assert "Nothing was signed" in words_on(approve(preview))
    assert not referral.letters.exists()


def test_opinions_in_two_languages_do_not_differ():
    referral = referred_in_spanish()
    sign(referral, diagnosis="seborrheic keratosis", ask=["second"])
    User.objects.filter(username="referrer").update(language="en-gb")
    sign(referral, "second", diagnosis="queratosis seborreica", answers=ALL_ABSENT)
    assert case_json(referral)["state"] == "answered"


def test_the_timeline_is_stored_in_english_and_shown_to_each_in_their_own_words():
    referral = referred_in_spanish()
    with translation.override("es"):
        priorities.change_priority(referral=referral, actor=referrer(), priority="urgent", reason="Sangra.")
        referring.add_information(referral=referral, actor=referrer(), photos=[photo()])
    details = ["Routine", "Routine → Urgent", "New photos: 1"]
    assert list(referral.events.order_by("pk").values_list("detail", flat=True)) == details
    reviewer()
    assert all(detail in words_on(page(referral)) for detail in details)
    assert all(words in words_on(page(referral, "referrer")) for words in ("Ordinario → Urgente", "Fotos nuevas: 1"))


def test_a_biopsy_is_searched_for_and_recorded_in_spanish():
    referral = referred_in_spanish()
    sign(referral, diagnosis="nevus")
    case = page(referral, "referrer")
    assert "Carcinoma espinocelular" in case.text
    form_on(case, "biopsy").send(result="Carcinoma espinocelular")
    assert "no sospechaba: Carcinoma espinocelular" in words_on(page(referral, "referrer"))
    assert "not suspect: Squamous cell carcinoma" in words_on(
        client_for("reviewer").get(f"/clinic/cases/{referral.pk}/")
    )
