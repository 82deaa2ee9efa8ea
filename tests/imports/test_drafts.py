import re
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotations.errors import Conflict
from annotations.jobs.models import Job
from annotations.studies import imports, selectors
from annotations.studies.imports import drafts
from annotations.studies.imports.plans import Change, Names
from annotations.studies.models import Draft, Import
from annotations.studies.services import images, uploads
from tests.erasure.support import traces
from tests.factories import add_member, add_pictures, at_once, make_study, make_user, read_all, run_jobs, upload
from tests.imports.support import answers, bring, preview

pytestmark = pytest.mark.django_db

LABELS = "image,rater,PN\na,D1,1\nb,D1,0\n"


@pytest.fixture
def study():
    return make_study()


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(uploads, "LARGEST_TABLE_IN_REQUEST", 10)


def drop(study, table=LABELS, purpose="labels", **options):
    file = upload("table.csv", table)
    return drafts.start_draft(study=study, file=file, actor=make_user("manager"), purpose=purpose, **options)


def confirm(draft, digest):
    return drafts.confirm_draft(study=draft.study, draft_id=draft.pk, actor=draft.author, digest=digest)


def is_gone(draft):
    return not Draft.objects.filter(pk=draft.pk).exists() and not default_storage.exists(draft.path)


def test_a_plan_says_what_would_change_and_only_reads(study):
    add_pictures(study, ["a", "unnamed"])
    bring(study, "labels", LABELS)
    with CaptureQueriesContext(connection) as queries:
        plan = preview(study, "labels", "image,rater,PN\na,D1,0\nb,D1,0\nc,Quince,1\n").plan
    reads_only = re.compile(r"(DECLARE .* FOR )?SELECT(?!.*(lock|FOR UPDATE))")
    assert [query["sql"] for query in queries if not reads_only.match(query["sql"])] == []
    assert (plan.readings.added, plan.readings.corrected, plan.readings.unchanged) == (1, 1, 1)
    assert plan.readings.examples == [Change("a", study.protocol.question("PN").title, "Yes", "No", "D1")]
    assert (plan.new_raters, plan.new_images) == (["Quince"], Names(1, ["c"]))
    assert (plan.without_picture, plan.not_in_table) == (Names(2, ["b", "c"]), Names(1, ["unnamed"]))


def test_a_plan_of_results_tells_new_from_changed_and_waiting(study):
    add_pictures(study, ["a", "b", "c"])
    bring(study, "reference", "image,BCC\na,1\nb,1\n")
    plan = preview(study, "reference", "image,BCC\na,1\nb,0\nc,1\nlater,1\n").plan.references
    assert (plan.new, plan.changed, plan.unchanged, plan.waiting) == (2, 1, 1, Names(1, ["later"]))
    assert [(change.image, change.before, change.after) for change in plan.examples] == [("b", "Yes", "No")]


def test_a_plan_lists_what_would_refuse_it(study):
    add_pictures(study, ["a", "b"])
    read_all(add_member(study, "ana"))
    conflicts = preview(study, "labels", "image,rater,PN\na,ana,1\nb,ana,1\n").plan.conflicts
    assert sorted(conflict.split(" here")[0] for conflict in conflicts) == ["ana read a", "ana read b"]


def test_a_file_that_cannot_be_opened_is_previewed_as_an_error(study):
    shown = drafts.preview_of(drop(study, b"PK\x03\x04 and no more", purpose=""))
    assert (shown.plan, bool(shown.proposal.error)) == (None, True)


@pytest.mark.parametrize(
    ("purpose", "table"),
    [
        ("labels", LABELS),
        ("reference", "image,BCC\na,1\n"),
        ("metadata", "image,age\na,40\n"),
        ("predictions", "image,BCC\na,0.8\n"),
    ],
)
def test_nothing_is_stored_until_it_is_confirmed_and_then_once(study, purpose, table):
    add_pictures(study, ["a"])
    revision, draft = study.revision, drop(study, table, purpose)
    digest = drafts.preview_of(draft).plan.digest
    study.refresh_from_db()
    assert (study.revision, Import.objects.count()) == (revision, 0)
    record = confirm(draft, digest)
    assert (record.purpose, record.file_name, record.author.username) == (purpose, "table.csv", "manager")
    assert confirm(draft, digest) == record == Import.objects.get()
    assert is_gone(draft)


def test_two_confirmations_at_once_are_one_import(transactional_db):
    draft = drop(make_study())
    digest = drafts.preview_of(draft).plan.digest
    assert at_once(*[lambda: confirm(draft, digest)] * 2) == [Import.objects.get()] * 2


def test_a_plan_that_has_changed_stores_nothing(study):
    bring(study, "reference", "image,BCC\na,1\n")
    draft = drop(study)
    digest = drafts.preview_of(draft).plan.digest
    bring(study, "labels", "image,rater,PN\na,D1,0\n")
    with pytest.raises(imports.PlanChanged):
        confirm(draft, digest)
    assert answers(study) == {("a", "D1", 0): {"PN": 0}}
    assert confirm(draft, drafts.preview_of(draft).plan.digest).counts["corrected"] == 1


def test_raters_who_go_on_reading_do_not_change_the_plan(study):
    add_pictures(study, ["a", "b"])
    draft = drop(study)
    digest = drafts.preview_of(draft).plan.digest
    read_all(add_member(study, "ana"))
    assert confirm(draft, digest).counts["added"] == 2


def test_a_draft_is_its_authors_alone(study):
    draft, other = drop(study), add_member(study, "second", "manager").user
    assert not drafts.drafts_for(selectors.access_to(other, "bcc"))
    with pytest.raises(Conflict):
        drafts.confirm_draft(study=study, draft_id=draft.pk, actor=other, digest=drafts.preview_of(draft).plan.digest)


def test_a_draft_goes_when_it_is_discarded_or_a_day_old(study):
    discarded, old, recent = drop(study), drop(study), drop(study)
    drafts.discard_draft(discarded)
    Draft.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(hours=25))
    drafts.delete_spent_drafts()
    assert [is_gone(draft) for draft in (discarded, old, recent)] == [True, True, False]
    with pytest.raises(Conflict, match="no longer kept"):
        confirm(old, "")


def test_a_withdrawal_in_any_study_deletes_every_draft(study):
    draft, other = drop(study), make_study("other", pictures=1)
    images.withdraw_images(study=other, images=other.images.all(), actor=None)
    run_jobs()
    assert is_gone(draft)


def test_no_backup_holds_a_draft(study, settings, tmp_path):
    settings.HOME = tmp_path
    draft = drop(study, "image,rater,PN\nZyxwell,D1,1\n")
    drafts.settle(draft, [(("images", "Zyxwell"), "a")])
    places = str(traces(names=["Zyxwell"]))
    assert ("uploads/drafts" in places, "studies_draft" in places, "backup.tar" in places) == (True, True, False)


def test_jobs_preview_and_import_a_large_draft(study, large):
    draft = drop(study)
    job = drafts.preview_of(draft)
    assert isinstance(job, Job)
    assert drafts.preview_of(draft) == job
    run_jobs()
    shown = drafts.preview_of(draft)
    assert shown.plan == preview(study, "labels", LABELS).plan
    job = confirm(draft, shown.plan.digest)
    assert (confirm(draft, shown.plan.digest), drafts.preview_of(draft), answers(study)) == (job, job, {})
    run_jobs()
    assert (len(answers(study)), is_gone(draft)) == (2, True)
    assert confirm(draft, shown.plan.digest) == drafts.import_of(study, draft.pk) == Import.objects.get()


def test_a_large_draft_whose_plan_has_changed_is_previewed_again(study, large):
    draft = drop(study)
    drafts.preview_of(draft)
    run_jobs()
    job = confirm(draft, drafts.preview_of(draft).plan.digest)
    bring(study, "labels", "image,rater,PN\na,D1,0\n")
    run_jobs()
    assert "what you saw" in Job.objects.get(pk=job.pk).error
    drafts.preview_of(draft)
    run_jobs()
    assert drafts.preview_of(draft).plan.readings.corrected == 1
