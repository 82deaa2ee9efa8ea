"""No form can forget to act once, or to name what its author saw."""

import re
from collections import Counter
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.urls import resolve

from tests.access.test_routes import AREAS
from tests.factories import picture, upload
from tests.fuzzing.routes import open_routes, undone
from tests.shared_data import ROOT
from tests.writes.forms import forms_on

ADDS = "It only adds."
EDIT_FORM = "It renders an EditForm, which names what was seen."
OWN_LOGIN = "It acts on the sender's own login, and proves its right by a password, code or link."
ONE_ROW = "It removes one row, which never changes."

# For each form whose template has no `seen`, the reason. Otherwise use `Seen` or `EditForm` from frontend/writes.
WITHOUT_SEEN = {
    "ability/assessment.html": [ONE_ROW],
    "ability/assessments.html": [ADDS],
    "accounts/account.html": [EDIT_FORM, ADDS],
    "accounts/choose_password.html": [OWN_LOGIN],
    "accounts/code.html": [OWN_LOGIN],
    "accounts/forgotten.html": [ADDS],
    "accounts/give_up.html": [OWN_LOGIN],
    "accounts/login.html": [OWN_LOGIN],
    "accounts/people.html": [ADDS],
    "accounts/person.html": [EDIT_FORM],
    "accounts/rules.html": [EDIT_FORM],
    "accounts/second_factor.html": [OWN_LOGIN],
    "accounts/second_factor_setup.html": [OWN_LOGIN],
    "accounts/setup.html": [ADDS],
    "accounts/tokens.html": [ONE_ROW],
    "base.html": [OWN_LOGIN],
    "classifiers/experiments.html": [ADDS],
    "clinic/case/inform.html": [ADDS],
    "clinic/diagnosis.html": [EDIT_FORM],
    "clinic/due_times.html": [EDIT_FORM],
    "clinic/next.html": ["It takes whichever case is next."],
    "clinic/refer.html": [ADDS],
    "clinic/samples.html": [ADDS],
    "components/languages.html": ["It sets the sender's own language, whatever that was."],
    "managing/copy_study.html": [ADDS],
    "managing/overview.html": ["It reminds whoever has something to read by then."],
    "managing/examples.html": [ADDS, ONE_ROW],
    "managing/held.html": [ONE_ROW, ONE_ROW],
    "managing/image.html": [ADDS, "Withdrawn consent holds, whatever else has changed."],
    "managing/imports/list.html": [ADDS],
    "managing/join.html": [ADDS],
    "managing/look_warning.html": [ADDS],
    "managing/member.html": [EDIT_FORM],
    "managing/new_study.html": [ADDS],
    "managing/protocol.html": [ADDS, "It is refused once anyone has drawn."],
    "managing/team.html": [ONE_ROW, ADDS, ADDS],
    "regions/import.html": [ADDS],
    "results/compare.html": [ADDS, ONE_ROW],
}
TYPED = {"text": "Typed", "reason": "Typed", "name": "Typed", "title": "Typed", "first_name": "Typed", "years": "9"}
TYPED |= {
    "outcome": "reassure",
    "priority": "soon",
    "result": "bcc",
    "answer-BCC": "0",
    "diagnosis": "nevus",
    "urgent": "5",
}
LOOKS = {"sessions.Session", "accounts.Receipt", "accounts.AuditEvent", "referrals.Notification", "referrals.FollowUp"}


def post_forms():
    for path in sorted(path for package in ("frontend", "annotations") for path in (ROOT / package).rglob("*.html")):
        for form in re.findall(r"<form\b.*?</form>", path.read_text(), re.DOTALL):
            if re.search(r"method=.?post", form, re.IGNORECASE):
                yield path.as_posix().rpartition("/templates/")[2], form


def test_every_form_has_its_key():
    assert [name for name, form in post_forms() if "{% csrf_token %}" not in form] == []


def test_every_form_names_what_was_seen_or_has_a_reason_not_to():
    without = Counter(name for name, form in post_forms() if not re.search(r"{{ [\w.]*seen[\w.]* }}", form))
    assert {name: forms for name, forms in without.items() if forms > len(WITHOUT_SEEN.get(name, ()))} == {}


def stored(but=()):
    models = [model for model in apps.get_models() if model._meta.label not in but]
    return {model._meta.label: repr(rows_of(model)) for model in models}


def rows_of(model):
    """PostgreSQL gives binary fields as memoryviews, which print as their address."""
    rows = model._base_manager.order_by("pk").values_list()
    return [[bytes(cell) if isinstance(cell, memoryview) else cell for cell in row] for row in rows]


def filled(form):
    files = {name: upload("a.png", picture(0)) for name in form.files}
    return {name: value for name, value in TYPED.items() if name in form.names} | files


@pytest.mark.django_db
@pytest.mark.parametrize("area", AREAS)
def test_every_form_of_every_page_acts_once_and_refuses_what_was_not_seen(area):
    tried = set()
    for route, address, data, client in open_routes(area):
        if route.method != "GET" or route.name.startswith("api:"):
            continue
        page = client.get(address, data())
        for form in forms_on(page) if not page.streaming and page.content and "html" in page["Content-Type"] else ():
            name = (resolve(urlsplit(form.address).path).view_name, form.data.get("action"), form.data.get("move"))
            if name in tried:
                continue
            tried.add(name)
            assert form.data["_once"], name
            with undone(client):
                form.send(**filled(form))
                before = stored(but={"sessions.Session", "accounts.Receipt"} if acted() else LOOKS)
                form.send(**filled(form))
                assert before.items() <= stored().items(), name
            if "_seen" in form.data:
                with undone(client):
                    before = stored(but=LOOKS)
                    form.send(**filled(form), _seen="- something else")
                    assert before == stored(but=LOOKS), name
    assert tried


def acted():
    """A refused form leaves no receipt. It is tried afresh, and that look may be audited."""
    return apps.get_model("accounts.Receipt").objects.exists()
