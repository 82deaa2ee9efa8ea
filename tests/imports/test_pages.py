import pytest

from annotations.studies.models import Draft, Import
from annotations.studies.services import uploads
from tests.factories import add_member, add_pictures, client_for, make_study, run_jobs
from tests.imports.previewing import PAGE, drop, press, shown
from tests.imports.support import answers, bring, image_names, known, rater_names
from tests.writes.forms import form_on, forms_on, said

pytestmark = pytest.mark.django_db

LABELS = "image,rater,PN\na,D1,1\nb,D1,0\n"


@pytest.fixture
def study():
    study = make_study()
    add_pictures(study, ["a"])
    return study


def actions(page):
    return {form.data.get("action") for form in forms_on(page)} - {None}


def undo_page(record):
    return client_for("manager").get(f"{PAGE}{record.pk}/undo/", follow=True)


def test_a_clean_table_is_previewed_and_then_takes_one_click(study):
    page = drop(LABELS)
    assert "Readings to add: 2 New raters: 1 (D1) New images: 1 (b)" in shown(page)
    assert "Images that have no picture yet: 1 (b)" in shown(page)
    assert (answers(study), rater_names(study), image_names(study)) == ({}, set(), {"a"})
    assert "Not imported yet" in shown(page.client.get(PAGE))

    done = press(page, "import")
    assert "Readings added: 2. New raters: 1. New images: 1." in said(done)
    assert (len(answers(study)), "Not imported yet" in shown(done)) == (2, False)


def test_a_second_click_or_an_old_tab_imports_nothing_more(study):
    page = drop(LABELS)
    other_tab = page.client.get(page.wsgi_request.path)
    for each in (page, page, other_tab):
        assert "The table was imported." in said(press(each, "import"))
    assert Import.objects.count() == 1


def test_a_plan_that_has_changed_is_shown_again(study):
    page = drop(LABELS)
    bring(study, "labels", "image,rater,PN\na,D1,0\n")
    again = press(page, "import")
    assert "nothing was stored" in said(again)
    assert "a Pigment network (D1) No Yes" in shown(again)
    assert answers(study) == {("a", "D1", 0): {"PN": 0}}
    assert "corrected or completed: 1." in said(press(again, "import"))


def test_a_table_is_never_imported_as_what_another_tab_made_of_it(study):
    page = press(drop("image,BCC\na,1\n"), "update", purpose="reference")
    press(page.client.get(page.wsgi_request.path), "update", purpose="predictions")
    assert "This changed after you opened the page" in said(press(page, "import"))
    assert not Import.objects.exists()


def test_a_correction_that_comes_with_the_click_is_previewed_first(study):
    page = press(drop("image,BCC\na,1\n"), "update", purpose="reference")
    page = press(page, "import", purpose="predictions")
    assert ("nothing is imported yet" in said(page), Import.objects.count()) == (True, 0)
    assert "“net” was added." in said(press(press(page, "update", name="net"), "import"))
    assert (study.prediction_sets.get().name, known(study, "reference")) == ("net", {})


def test_a_table_that_would_be_refused_offers_no_import(study):
    study.closed_at = study.created_at
    study.save()
    page = drop(LABELS)
    assert ("Reopen it" in said(page), actions(page)) == (True, {"update", "discard"})


def test_a_file_that_is_no_table_says_so_and_can_be_discarded(study):
    page = drop(b"PK\x03\x04 and no more", "broken.xlsx")
    assert (bool(said(page)), "import" in actions(page)) == (True, False)
    assert "discarded" in said(press(page, "discard"))
    assert not Draft.objects.exists()
    assert "no longer kept" in said(page.client.get(page.wsgi_request.path, follow=True))


def test_a_preview_is_its_authors_alone(study):
    page, other = drop(LABELS), add_member(study, "second", "manager").user
    theirs = client_for(other).get(page.wsgi_request.path, follow=True)
    assert ("table.csv" in theirs.text, "Only the manager who uploaded" in said(theirs)) == (False, True)


def test_a_manager_who_rates_is_warned_before_a_preview(study):
    add_member(study, "manager")
    assert "This would unblind you" in shown(drop(LABELS))


def test_what_a_table_holds_stays_text(study):
    page = drop("image,rater,PN\n<b>a</b>,<script>x</script>,1\n", "<i>.csv")
    assert "<script>x</script>" in shown(page)
    for each in (page, press(page, "import"), undo_page(Import.objects.get())):
        assert [tag for tag in ("<b>", "<script>", "<i>") if tag in each.text] == []


def test_a_large_table_shows_its_jobs(study, monkeypatch):
    monkeypatch.setattr(uploads, "LARGEST_TABLE_IN_REQUEST", 10)
    page = drop(LABELS)
    address = page.wsgi_request.path
    assert "Read table.csv" in shown(page)
    run_jobs()
    assert "Import table.csv" in shown(press(page.client.get(address), "import"))
    assert "Being imported" in shown(page.client.get(PAGE))
    run_jobs()
    assert "Readings added: 2." in said(page.client.get(address, follow=True))


def test_an_undo_says_what_goes_and_does_only_that(study):
    record = bring(study, "labels", LABELS)
    page = undo_page(record)
    assert "Readings to remove: 2 Raters to remove: 1 (D1) Images to remove" in shown(page)
    add_pictures(study, ["b"])
    again = press(page, None)
    assert ("This changed" in said(again), "Images to remove" in shown(again), len(answers(study))) == (True, False, 2)
    done = press(again, None)
    assert ("was undone" in said(done), "Undone" in shown(done, "//table"), answers(study)) == (True, True, {})
    form_on(page).send()
    assert "already been undone" in said(undo_page(record))


def test_an_undo_that_must_wait_says_for_what(study):
    first = bring(study, "labels", LABELS)
    bring(study, "labels", "image,rater,PN\na,D1,0\n", file_name="second.csv")
    page = undo_page(first)
    assert ("second.csv" in said(page), "Undo this import" in shown(page)) == (True, False)
