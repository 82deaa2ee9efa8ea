"""Short ways to set a scene in the clinic. People are given by username."""

from datetime import timedelta

import lxml.html
from django.db.models import F

from annotations.referrals import selectors
from annotations.referrals.models import FollowUp, Referral
from annotations.referrals.services import biopsies, opinions, photos, referring, research
from annotations.studies.selectors import access_to
from tests.factories import ALL_ABSENT, client_for, make_user, picture
from tests.writes.forms import forms_on


def referrer(name="referrer", **options):
    return make_user(name, clinic_role="referrer", **options)


def reviewer(name="reviewer", **options):
    return make_user(name, clinic_role="reviewer", **options)


def photo(kind="dermoscopic", content=None):
    return photos.NewPhoto("photo.png", lambda: picture() if content is None else content, kind)


def refer(by="referrer", site="Left cheek", **given):
    usual = {"patient": "P-1", "site_words": site, "history": "Growing for a year.", "photos": [photo()]}
    return referring.refer(actor=referrer(by), **{**usual, **given}).referral


def sign(referral, by="reviewer", *, ask=(), answers=None, **given):
    """Everything is absent but what `answers` names."""
    return opinions.sign_opinion(
        referral=referral,
        actor=reviewer(by),
        answers={**ALL_ABSENT, **(answers or {})},
        colleagues=[reviewer(name) for name in ask],
        **{"outcome": "reassure", "confirmed": True, **given},
    )


def answered(result=None, **given):
    """A case with a reply and, given its result, a biopsy."""
    referral = refer(**given)
    sign(referral)
    if result:
        biopsies.record_biopsy(referral=referral, actor=reviewer(), result=result)
    return referral


def draw(study, size=100, **options):
    return research.draw_sample(access=access_to(make_user("admin", admin=True), study.slug), size=size, **options)


def seen_by(name, referral):
    return selectors.case_for(make_user(name), referral.pk)


def steps(referral):
    return list(referral.events.order_by("pk").values_list("step", flat=True))


def news(name):
    return list(selectors.notifications_for(make_user(name)).order_by("pk").values_list("news", flat=True))


def let_pass(referral, **time):
    """As if this much time had gone by."""
    moments = ("created_at", "due_at", "waiting_since", "claimed_until", "answered_at")
    Referral.objects.filter(pk=referral.pk).update(**{name: F(name) - timedelta(**time) for name in moments})
    FollowUp.objects.filter(referral=referral).update(remind_at=F("remind_at") - timedelta(**time))
    referral.refresh_from_db()


def page(referral, name="reviewer", path=""):
    return client_for(name).get(f"/clinic/cases/{referral.pk}/{path}")


def api(referral, name, route="", method="post", **body):
    return getattr(client_for(name), method)(f"/api/v1/referrals/{referral.pk}/{route}", body, format="json")


def case_json(referral, name="reviewer"):
    return api(referral, name, method="get").json()


def letter_text(referral, query=""):
    return " ".join(lxml.html.fromstring(page(referral, "referrer", f"reply/{query}").text).text_content().split())


def approve(preview, **typed):
    """Tick every caution beside the letter, and sign."""
    cautions = lxml.html.fromstring(preview.text).xpath("//input[@name='confirm']/@value")
    return signing_form(preview).send(confirm=cautions, **typed)


def signing_form(preview):
    (form,) = (form for form in forms_on(preview) if "letter" in form.data)
    del form.data["edit"]
    return form
