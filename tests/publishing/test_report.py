import io
import re
import zipfile
from xml.etree import ElementTree

import pytest

from annotations.jobs.models import Job
from annotations.referrals.services.research import withdraw_consent
from annotations.releases.typed_text import mark_of
from annotations.studies.models import KeptOutcome
from annotations.studies.services import images, studies
from tests import factories
from tests.ability import scenes as ability
from tests.classifiers import support as classifiers
from tests.factories import body, client_for
from tests.referrals import support as clinic
from tests.releases.scenes import YEARS, eventful_study
from tests.releases.support import build

pytestmark = pytest.mark.django_db
SVG = "{http://www.w3.org/2000/svg}svg"


def report(study, **query):
    response = client_for("manager").get(f"/studies/{study.slug}/publish/report.html", query)
    assert response.status_code == 200
    return response.content.decode()


def figure_roots(study):
    archive = zipfile.ZipFile(io.BytesIO(body(client_for("manager").get(f"/studies/{study.slug}/publish/figures.zip"))))
    return [ElementTree.fromstring(archive.read(name)).tag for name in archive.namelist()]


def test_it_holds_the_papers_tables_and_figures():
    study = factories.reconstructed_study()
    build(study)
    page = report(study)
    for published in ("0.8235", "151/204 (74.02%)", "0.6609", "0.2559", "0.9079", "0.9075", "0.967", "R1 – Majority"):
        assert published in page
    assert "Its readings and consensus are those of release 1." in page
    assert (page.count("<svg"), len(re.findall(r'<th scope="row">\d+\. ', page))) == (3, 15)
    assert figure_roots(study) == [SVG] * 3


def test_it_refers_to_nothing_outside_itself_and_names_raters_only_when_asked():
    study = eventful_study(size=7)
    images.add_example(study=study, question="UL", data=factories.picture(), actor=factories.make_user("manager"))
    page = report(study)
    assert {address.partition(":")[0] for address in re.findall(r'(?:href|src)="([^"]*)"', page)} == {"data"}
    assert not re.search(r"url\(|@import|<script", page)
    assert [word for word in (*YEARS, "otto.", "hospital-", "secret remark") if word in page.casefold()] == []
    assert "data:image/jpeg" in page
    assert "zoe.senior" in report(study, names=1)


def test_typed_text_stays_text():
    study, manager = factories.make_study(), factories.make_user("manager")
    factories.import_labels(study, "image,rater,PN\na,<i>ann,1\na,bob,0\nb,bob,0\n")
    studies.update_study(study=study, actor=manager, title="<script>alert(1)</script>")
    images.exclude_image(image=study.images.get(name="b"), reason="<i>blurred", actor=manager)
    page = report(study, names=1, reasons=mark_of(["<i>blurred"]))
    assert not re.search("<script|<i>", page)
    assert "&lt;i&gt;blurred" in page


@pytest.mark.parametrize(
    ("table", "says"),
    [("", "There are no readings yet"), ("image,rater,PN\na,ann,1\n", "No two raters can be compared")],
)
def test_a_study_with_little_in_it_says_so(table, says):
    study = factories.make_study()
    if table:
        factories.import_labels(study, table)
    assert says in report(study)


def test_a_large_panel_is_cut_short_and_says_so():
    study = factories.make_study()
    rows = "".join(f"i{image},r{rater},{(image + rater) % 2}\n" for image in range(3) for rater in range(40))
    factories.import_labels(study, f"image,rater,PN\n{rows}")
    page = report(study)
    assert "the 28 of 780 pairs" in page
    assert "the 30 who read the most" in page


def test_a_classifier_experiment_gives_table_3_under_pseudonyms():
    study = classifiers.add_drawings(factories.make_study())
    study.members.filter(name="R1").update(name="ann.backwards")
    with classifiers.working_here():
        classifiers.experiment_on(study, a="rater:ann.backwards")
    page = report(study)
    assert re.search(r"Model A's ground truth: Rater R\d\. .*Table 3\. McNemar.*B − A", page, re.DOTALL)
    assert "ann.backwards" not in page


def test_a_fit_of_rater_ability_is_told_under_pseudonyms():
    study = ability.read_study()
    study.members.filter(name="R2").update(name="bob.misses")
    ability.finish(ability.start(study), raters=("R1", "bob.misses", "R3"))
    assert "bob.misses" in report(study, names=1).partition("<h2>Rater ability</h2>")[2]
    assert "bob.misses" not in report(study)
    assert figure_roots(study) == [SVG] * report(study).count("<svg")


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("annotations.studies.size.MOST_IMAGES", 0.5)
    study = factories.make_study()
    factories.import_labels(study, "image,rater,PN\na,ann.smith,1\na,bob,0\n")
    factories.run_jobs()
    return study


def wait_for_report(**query):
    """Returns the address at which it will appear."""
    waiting = client_for("manager").get("/studies/bcc/publish/report/", query, follow=True)
    assert waiting.status_code == 202
    return waiting.redirect_chain[-1][0]


def test_a_large_studys_report_is_written_once_by_a_job_until_something_changes(large):
    address = wait_for_report()
    assert wait_for_report() == address
    factories.run_jobs()
    assert Job.objects.get(kind="publishing.report").state == "done"
    assert "ann.smith" not in report(large)
    assert figure_roots(large) == [SVG] * report(large).count("<svg")
    build(large)
    assert client_for("manager").get(address).status_code == 200
    wait_for_report(), wait_for_report(names=1)
    factories.run_jobs()
    assert "Its readings and consensus are those of release 1." in report(large)
    assert "ann.smith" in report(large, names=1)
    assert KeptOutcome.objects.count() == 2


def test_a_kept_report_goes_with_the_consent_for_its_example(large):
    referral = clinic.refer(consent=True, photos=[clinic.photo(content=factories.picture(1))])
    images.add_example(study=large, question="UL", data=factories.picture(1), actor=None)
    wait_for_report()
    factories.run_jobs()
    assert "data:image/jpeg" in report(large)
    withdraw_consent(referral=referral, actor=clinic.referrer())
    assert not KeptOutcome.objects.exists()
