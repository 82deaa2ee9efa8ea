from django.apps import apps
from django.db import models
from django.test.utils import isolate_apps
from hypothesis import given
from hypothesis import strategies as st

from annotations.images.models import ImageFile
from annotations.studies.erasure import registry
from annotations.studies.erasure.mentions import ERASED, Mentions
from annotations.studies.models import Case, Study


def without_a_rule(candidates):
    """Those that lead to a study or a picture, by however many steps. A row can name an image by its number alone."""
    reached = {Study, ImageFile}
    while more := {
        model
        for model in candidates
        if model not in reached and any(field.related_model in reached for field in model._meta.concrete_fields)
    }:
        reached |= more
    return reached - registry.declared


def test_every_model_that_leads_to_an_image_has_an_erasure_rule():
    missing = without_a_rule(apps.get_models(include_auto_created=True))
    assert not missing, "Declare each in its app's erasure.py; see annotations/studies/erasure/registry.py."


@isolate_apps("annotations.studies")
def test_a_new_model_is_noticed():
    class Mark(models.Model):
        image = models.ForeignKey(Case, models.DO_NOTHING, related_name="+")

        class Meta:
            app_label = "studies"

        def __str__(self):
            return "mark"

    assert without_a_rule([*apps.get_models(), Mark]) == {Mark}


def test_a_mention_is_a_whole_name_in_any_case():
    mentions = Mentions(["image1", "P-77 (b)", "2024", "ab"])
    text = "IMAGE1.jpg, image1_copy, image10, p-77 (b), seen in 2024 by ab"
    assert mentions.blanked({"k": [text, 1]}) == {"k": ["[…].jpg, […]_copy, image10, […], seen in 2024 by ab", 1]}


@given(st.text(min_size=5), st.text(), st.text())
def test_blanking_never_lengthens_a_text(name, before, after):
    text = f"{before} {name} {after}"
    blanked = Mentions([name]).blanked(text)
    assert ERASED in blanked
    assert len(blanked) < len(text)
