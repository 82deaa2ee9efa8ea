import pytest

from annotations.accounts import second_factor, services
from annotations.accounts.models import AuditEvent
from annotations.referrals.selectors import notifications_for, target_hours
from annotations.studies.services import members, studies
from tests.accounts.support import set_up_app, sign_in, signed_in
from tests.factories import add_member, at_once, client_for, make_study, make_user
from tests.referrals.support import refer, reviewer
from tests.writes.forms import form_on, said

pytestmark = pytest.mark.django_db
DESIGN = "/studies/bcc/design/"


def opened(address, action=None, by="manager"):
    return form_on(client_for(by).get(address), action)


@pytest.fixture
def admin():
    return make_user("admin", admin=True)


def test_two_managers_in_design_lose_nothing():
    study = make_study(instructions="Look.\nThen answer.", certainty_percent=97.1234567)
    first, second = opened(DESIGN), opened(DESIGN)
    first.send(mode="fixed", readings_per_image=3, viewer_tools=None, anchor="on")
    refused = second.send(title="Mine")
    study.refresh_from_db()
    assert study.title == "Study bcc"
    assert "“Readings per image” is now “3”" in said(refused)
    assert "“A fixed number of readings per image”" in said(refused)
    assert "contrast” is now unticked" in said(refused)
    assert form_on(refused).send().status_code == 302
    study.refresh_from_db()
    assert (study.title, study.mode, study.readings_per_image) == ("Mine", "fixed", 3)
    assert (study.viewer_tools, study.anchor, study.certainty_percent) == (False, True, 97.1234567)
    assert AuditEvent.objects.filter(action="study.settings").latest("pk").detail == {"title": ["Study bcc", "Mine"]}


def test_a_typing_error_does_not_hide_the_change():
    study = make_study()
    form = opened(DESIGN)
    studies.update_study(study=study, actor=None, repeat_percent=10)
    refused = form_on(form.send(title="")).send(title="Mine")
    assert "is now “10”" in said(refused)


def test_where_both_changed_a_field_the_author_keeps_theirs_and_reads_the_other():
    study = make_study()
    form = opened(DESIGN)
    studies.update_study(study=study, actor=None, title="<b>Theirs</b>")
    refused = form.send(title="Mine")
    assert "&lt;b&gt;Theirs" in refused.text
    assert form_on(refused).data["title"] == "Mine"


def test_a_client_that_names_nothing_still_saves():
    study = make_study()
    assert opened(DESIGN).send(title="By script", _seen=None, _once=None).status_code == 302
    study.refresh_from_db()
    assert study.title == "By script"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("page", ["design", "person", "due times", "rules"])
def test_of_two_saves_at_once_one_is_stored(page, admin):
    make_study()
    address, action, field, values = {
        "design": (DESIGN, None, "title", ("One", "Two")),
        "person": (f"/people/{make_user('ana').pk}/", "save", "first_name", ("One", "Two")),
        "due times": ("/clinic/due-times/", None, "urgent", ("1", "2")),
        "rules": ("/people/sign-in/", None, "second_factor", ("admins", "everyone")),
    }[page]
    client = sign_in("admin")
    set_up_app(client)
    forms = [form_on(client.get(address), action).in_another_thread() for _ in values]
    answers = at_once(*(lambda f=f, v=v: f.send(**{field: v}) for f, v in zip(forms, values, strict=True)))
    statuses = [answer.status_code for answer in answers]
    assert sorted(statuses) == [200, 302]
    assert form_on(client.get(address), action).data[field] == values[statuses.index(302)]


def test_a_user_who_was_turned_off_stays_off(admin):
    ana = make_user("ana")
    login, tab = client_for(ana), opened(f"/people/{ana.pk}/", "save", admin)
    opened(f"/people/{ana.pk}/", "save", admin).send(is_active=None)
    refused = tab.send(first_name="Ana")
    assert "“May sign in” is now unticked" in said(refused)
    form_on(refused, "save").send()
    ana.refresh_from_db()
    assert (ana.first_name, ana.is_active) == ("Ana", False)
    assert not signed_in(login)


def test_an_old_tab_does_not_reset_a_new_app(admin):
    ana = make_user("ana")
    set_up_app(sign_in("ana"))
    tab = opened(f"/people/{ana.pk}/", "second-factor", admin)
    second_factor.turn_off(user=ana, actor=admin)
    set_up_app(sign_in("ana"))
    assert "anew" in said(tab.client.get(tab.send()["Location"]))
    ana.refresh_from_db()
    assert ana.second_factor_since


def test_ones_own_profile_keeps_an_admins_correction():
    ana = make_user("ana")
    tab = opened("/account/", "profile", ana)
    services.update_user(user=ana, actor=None, email="ana@clinic.example")
    form_on(tab.send(years=7), "profile").send()
    ana.refresh_from_db()
    assert (ana.email, ana.years) == ("ana@clinic.example", 7)


def test_a_role_that_was_taken_away_does_not_come_back():
    member = add_member(make_study(), "ben", "manager")
    tab = opened(f"/studies/bcc/team/{member.pk}/", "save")
    members.update_member(member=member, actor=make_user("manager"), is_manager=False)
    form_on(tab.send(years=12), "save").send()
    member.refresh_from_db()
    assert (member.years, member.is_manager) == (12, False)


def test_a_colleagues_reason_for_an_exclusion_is_not_replaced_unseen():
    member = add_member(make_study(), "ben")
    tab = opened(f"/studies/bcc/team/{member.pk}/", "exclude")
    members.exclude_rater(member=member, actor=make_user("manager"), reason="Left")
    refused = tab.send(reason="Guessed")
    assert "now excluded: “Left”" in said(refused)
    member.refresh_from_db()
    assert member.excluded_reason == "Left"
    form_on(refused, "exclude").send()
    member.refresh_from_db()
    assert member.excluded_reason == "Guessed"


def test_two_admins_keep_each_others_due_times(admin):
    first, second = (opened("/clinic/due-times/", by=admin) for _ in range(2))
    first.send(urgent=4)
    form_on(second.send(routine=200)).send()
    assert target_hours() == {"urgent": 4, "soon": 72, "routine": 200}


def test_two_managers_edit_the_questions_and_lose_nothing():
    study = make_study()
    first, second = opened(DESIGN + "protocol/"), opened(DESIGN + "protocol/")
    first.send(**{"form-0-definition": "A brown net.", "form-2-key": "NEST", "form-3-DELETE": "on", "form-6-ORDER": 0})
    added = {"form-TOTAL_FORMS": 9, "form-8-key": "SC", "form-8-label": "Scale", "form-8-kind": "criterion"}
    refused = second.send(**{"form-1-label": "Ulcer", "form-4-DELETE": "on", **added})
    assert "A brown net." in said(refused)
    study.refresh_from_db()
    assert study.protocol.question("UL").label == "Ulceration"
    form_on(refused).send()
    study.refresh_from_db()
    assert study.protocol.keys == ("AT", "PN", "UL", "NEST", "SW", "BCC", "SC")
    assert (study.protocol.question("PN").definition, study.protocol.question("UL").label) == ("A brown net.", "Ulcer")


def test_news_that_was_not_shown_is_not_marked_read():
    user, _ = reviewer(), refer()
    tab = opened("/clinic/notifications/", by=user)
    urgent = refer(priority="urgent")
    page = tab.client.get(tab.send().url)
    assert f"news of case {urgent.pk}" in said(page)
    assert notifications_for(user).filter(read_at=None).count() == 2
    form_on(page).send()
    assert not notifications_for(user).filter(read_at=None)
