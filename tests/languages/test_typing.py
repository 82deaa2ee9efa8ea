"""What a Spanish doctor types, and the tables that they bring."""

import re

import pytest
from django import forms
from django.utils import translation
from playwright.sync_api import expect

from annotations.referrals.models import Referral
from concordance.protocol import Question
from concordance.protocol.shipped import SHIPPED
from concordance.tables.purposes import likely_purposes
from frontend.number_fields import DecimalNumber
from tests import factories
from tests.referrals.support import referrer
from tests.rounds.support import exported

BCC = SHIPPED["bcc"].protocol


def test_a_decimal_has_a_point_or_a_comma_and_is_refused_if_it_may_be_thousands():
    size = DecimalNumber(max_value=2000, required=False)
    assert [size.clean(text) for text in ("4,5", " 4.5", "2,125", "0,125", "")] == [4.5, 4.5, 2.125, 0.125, None]
    with pytest.raises(forms.ValidationError, match=r'"1,250" could be 1\.250 or 1250'):
        size.clean("1,250")
    with pytest.raises(forms.ValidationError, match=r'"-1,250" could be -1\.250 or -1250'):
        size.clean("-1,250")
    assert DecimalNumber(min_value=-10).clean("-1,250") == -1.25


@pytest.mark.parametrize(("language", "taken"), [("en-gb", ["1.250", "1250", "1,25"]), ("es", ["1250", "1,25"])])
def test_a_rater_cannot_type_what_may_be_thousands_in_their_language(language, taken):
    with translation.override(language):
        pattern = Question("area", "number").answers.entry.pattern
    assert [text for text in ("1,250", "1.250", "1250", "1,25") if re.fullmatch(pattern, text)] == taken


@pytest.mark.parametrize(
    ("table", "purpose"),
    [
        ("Imagen;Evaluador;PN;BCC\na;Ana;1;0\nb;Ana;0;1\n", "labels"),
        ("Imagen;Dermatólogo;PN;BCC\na;Ana;1;0\nb;Ana;0;1\n", "labels"),
        ("image,dermatologist,diagnosis\na,Ana,bcc\na,Bea,bcc\n", "labels"),
        ("image,doctor,biopsy\na,Ana,bcc\nb,Ana,nevus\n", "reference"),
    ],
)
def test_doctors_opinions_are_not_taken_for_biopsy_results(table, purpose):
    assert likely_purposes(table.encode(), BCC)[0] == purpose


@pytest.mark.django_db
def test_a_table_may_use_the_words_that_spanish_pages_show():
    study = factories.make_study()
    header = "Imagen;Evaluador;Retículo pigmentado;Ulceración;Carcinoma basocelular\n"
    factories.import_labels(study, header + "a;Ana;sí;No valorable;no\n")
    assert [(row["rater"], row["PN"], row["UL"], row["BCC"]) for row in exported(study)] == [("Ana", "1", "?", "0")]


@pytest.mark.django_db
def test_each_of_ham10000s_answers_can_be_imported_as_spanish_pages_show_it():
    study = factories.make_study(protocol=SHIPPED["ham10000"].protocol)
    question = study.protocol.questions[0]
    with translation.override("es"):
        shown = [question.answers.label(code) for code in question.answers.choices]
    assert set(shown) & set(question.levels) == {"Melanoma", "Dermatofibroma"}
    rows = "".join(f"case{number};Ana;{word}\n" for number, word in enumerate(shown))
    factories.import_labels(study, f"image;rater;{question.key}\n{rows}")
    assert [row[question.key] for row in exported(study)] == list(question.levels)


def test_two_answers_never_read_alike():
    answers = Question("dx", "nominal", ("Skin tag", "Acrocordón", "Scar")).answers
    with translation.override("es"):
        assert [answers.label(code) for code in answers.choices] == ["Skin tag", "Acrocordón", "Cicatriz"]


def test_a_typed_comma_reaches_the_referral_and_a_change_of_language_asks_first(page_for):
    page = page_for(referrer(language="es"))
    page.goto("/clinic/refer/")
    page.locator("[type=file]").first.set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": factories.picture()}
    )
    page.get_by_label("Seudónimo").fill("P-1")
    page.get_by_label("Localización").select_option("cheek")
    page.get_by_label("Historia clínica").fill("Crece.")
    page.get_by_label("Tamaño, mm").press_sequentially("4,5")

    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    page.get_by_role("button", name="English").click()
    assert ["se pierde" in message for message in asked] == [True]

    page.get_by_role("button", name="Enviar la derivación").click()
    expect(page.get_by_role("heading", name="P-1")).to_be_visible()
    assert Referral.objects.get().size_mm == 4.5
