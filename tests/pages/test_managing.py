import io
import re
import zipfile

import pytest
from playwright.sync_api import expect

from annotations.accounts.models import AuditEvent, User
from annotations.studies.models import Study
from annotations.studies.services import members
from tests.browsing import assert_accessible
from tests.factories import (
    PASSWORD,
    add_member,
    client_for,
    import_labels,
    make_study,
    make_user,
    picture,
    read_all,
)
from tests.imports.previewing import drop, press

SCRIPT = "<script>alert(1)</script>"


def post(who, url, **data):
    return client_for(who).post(url, data, format="multipart", follow=True)


@pytest.mark.browser
def test_a_manager_defines_a_protocol_in_the_form(page_for):
    page = page_for(make_user("manager", creates_studies=True))
    page.goto("/")
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Title").fill("Acne grading")
    page.get_by_label("My own").check()
    page.get_by_role("button", name="Create the study").click()
    for name, kind, levels in (("Comedones", "criterion", ""), ("Severity", "ordinal", "mild"), ("", "criterion", "")):
        page.get_by_role("button", name="Add a question").click()
        question = page.locator("#questions .question").last
        question.get_by_label("Name").fill(name)
        question.get_by_label("Kind").focus()
        question.get_by_label("Kind").select_option(kind)
        if levels:
            question.get_by_label("Answers, one per line").fill(levels)
            question.get_by_label("This is the diagnosis").check()
            question.get_by_role("button", name="Move up").click()
    page.get_by_role("button", name="Remove").first.click()
    page.get_by_role("button", name="Save the questions").click()
    expect(page.get_by_text("Give at least two answers")).to_be_visible()
    assert_accessible(page)
    page.locator("textarea:visible").fill("mild\nmoderate\n\nsevere")
    page.get_by_role("button", name="Save the questions").click()
    expect(page.get_by_text("The questions are saved")).to_be_visible()
    protocol = Study.objects.get(slug="acne-grading").protocol
    assert [(q.key, q.kind, q.levels, q.criterion) for q in protocol.questions] == [
        ("Severity", "ordinal", ("mild", "moderate", "severe"), False),
        ("Comedones", "binary", ("0", "1"), True),
    ]
    assert protocol.diagnosis == "Severity"


@pytest.mark.browser
def test_dropped_pictures_a_zip_and_a_metadata_table_all_go_in(page_for, background_jobs):
    study, archive = make_study(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("c.png", picture())
    files = {
        "a.png": picture(1),
        "b.png": picture(1),
        f"{SCRIPT[:8]}.jpg": b"no",
        "set.zip": archive.getvalue(),
        "about.csv": b"image,age\nc,61\n",
    }
    page = page_for("manager")
    page.goto("/studies/bcc/images/")
    transfer = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const name in files) transfer.items.add(new File([new Uint8Array(files[name])], name));
            return transfer;
        }""",
        {name: list(content) for name, content in files.items()},
    )
    page.dispatch_event(".dropzone", "drop", {"dataTransfer": transfer})
    expect(page.get_by_role("heading", name="2 images to read")).to_be_visible()
    expect(page.locator("#report")).to_contain_text("Added: 1. Duplicates: 1. Rejected: 1.")
    expect(page.locator("#report")).to_contain_text("<script>.jpg")
    assert dict(study.images.values_list("name", "age")) == {"a": None, "c": 61}
    assert_accessible(page)


@pytest.mark.browser
def test_an_invited_dermatologist_signs_up_once(page_for):
    study, manager = make_study(pictures=1), page_for("manager")
    manager.goto("/studies/bcc/team/")
    manager.get_by_role("button", name="Make a link").click()
    link = manager.locator("#secret").input_value()
    page = page_for(None)
    page.goto(link)
    assert_accessible(page)
    page.get_by_label("Username").fill("ana")
    for label in ("Password", "Password again"):
        page.get_by_label(label, exact=True).fill(PASSWORD)
    page.get_by_label("Years of experience").fill("12")
    page.get_by_role("button", name="Join the study").click()
    expect(page.get_by_role("link", name="Start reading")).to_be_visible()
    assert study.members.values_list("is_rater", "is_manager", "years").get(name="ana") == (True, False, 12)
    assert page.goto(link).status == 404


@pytest.mark.browser
def test_the_managers_pages_are_accessible(page_for):
    study = make_study(pictures=2)
    member, page = add_member(study, "ana"), page_for("manager")
    read_all(member)
    for path in (
        "",
        "team/",
        f"team/{member.pk}/",
        "images/1/",
        "design/",
        "design/protocol/",
        "design/examples/",
        "import/",
    ):
        assert page.goto(f"/studies/bcc/{path}").status == 200
        assert_accessible(page)


@pytest.mark.django_db
def test_only_an_invitation_made_for_an_imported_rater_hands_over_their_readings():
    study, manager = make_study(), make_user("manager")
    import_labels(study, "image,rater,PN\na,D1,1\n")
    imported = study.members.get(name="D1")
    post("D1", f"/join/{members.invite(study=study, role='rater', actor=manager)}/")
    assert study.members.get(user__username="D1").name == "D1 (2)"
    post("ana", f"/join/{members.invite(study=study, role='rater', actor=manager, member=imported)}/")
    assert study.members.get(user__username="ana") == imported


@pytest.mark.django_db
def test_a_taken_username_does_not_use_the_invitation_up():
    study = make_study()
    url = f"/join/{members.invite(study=study, role='rater', actor=make_user('manager'))}/"
    assert "already a user" in post(None, url, username="Manager", password=PASSWORD, password_again=PASSWORD).text
    assert User.objects.count() == 1
    assert client_for(None).get(url).status_code == 200


@pytest.mark.django_db
def test_the_last_manager_cannot_step_down():
    study = make_study()
    assert (
        "needs a manager"
        in post("manager", f"/studies/bcc/team/{study.members.get().pk}/", action="save", is_rater="on").text
    )
    assert study.members.get().is_manager


@pytest.mark.django_db
def test_a_manager_who_rates_is_warned_before_seeing_names():
    study = make_study(pictures=1)
    add_member(study, "manager")
    assert "image1" not in client_for("manager").get("/studies/bcc/images/").text
    assert "This would unblind you" in client_for("manager").get("/studies/bcc/images/?show=").text
    assert not AuditEvent.objects.filter(action="rater.looked").exists()
    assert "image1" in post("manager", "/studies/bcc/look/", next="/studies/bcc/images/?show=").text
    assert AuditEvent.objects.filter(action="rater.looked").exists()


@pytest.mark.django_db
def test_users_text_stays_text():
    study = make_study()
    import_labels(study, f"image,rater,PN,comment\n{SCRIPT[:8]},{SCRIPT},1,{SCRIPT}\n")
    for path in ("", "team/", "images/", "images/1/"):
        text = client_for("manager").get(f"/studies/bcc/{path}").text
        assert "&lt;script&gt;" in text
        assert "<script>" not in text


@pytest.mark.django_db
def test_the_import_page_says_how_a_table_was_read_or_why_it_was_not():
    study = make_study()
    assert re.search(r"[Rr]ow 2", drop("image,rater,PN\na,D1,7\n").text)
    taken = press(press(drop("image,BCC\na,yes\n"), "update", purpose="reference"), "import")
    assert "apply when it arrives: 1" in taken.text
    import_labels(study, "image,rater,PN\na,D1,1\n")
    assert study.images.get().references.get().answers == {"BCC": "1"}
