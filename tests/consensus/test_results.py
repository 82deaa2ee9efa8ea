import csv
import io
import json

import openpyxl
import pytest

from annotations.accounts.models import AuditEvent
from annotations.consensus import fitting, scheduling, services
from annotations.consensus.computation import compute, read_inputs
from annotations.consensus.models import Decision, Result
from annotations.jobs.models import Job
from annotations.studies.models import Reading
from annotations.studies.services import details, members, studies
from tests.commands import command
from tests.factories import (
    RECONSTRUCTED,
    add_member,
    body,
    client_for,
    import_labels,
    make_study,
    make_user,
    read_all,
    reconstructed_study,
    run_jobs,
)

pytestmark = pytest.mark.django_db

SPLIT = "image,rater,PN,UL\na,D1,1,1\na,D2,0,1\n"


def get(route, who="manager", **query):
    return client_for(who).get(f"/api/v1/studies/bcc/{route}", query)


def table(route, **query):
    return list(csv.DictReader(io.StringIO(body(get(route, **query)).decode())))


def decide(study, answer, question="PN"):
    return services.decide(
        image=study.images.get(name="a"), question=question, answer=answer, reason="Seen", actor=make_user("manager")
    )


def test_the_api_gives_what_analyze_prints(capsys):
    reconstructed_study()
    reference = RECONSTRUCTED / "biopsy.csv"
    command("analyze", RECONSTRUCTED / "labels.csv", "--protocol", "bcc", "--reference", reference, "--json")
    printed, served = json.loads(capsys.readouterr().out), get("agreement/").json()
    assert served["current"] is True
    assert served["questions"]["BCC"]["accuracy"]["D1"]["ppv"]["value"] == pytest.approx(88 / 91)
    assert {key: served[key] for key in printed if key in served} == {
        key: printed[key] for key in printed if key in served
    }
    assert {"images", "raters", "hamming", "questions"} <= printed.keys() & served.keys()


def test_a_new_study_answers_before_any_worker_has_run():
    make_study()
    found = get("agreement/").json()
    assert (found["current"], found["revision"], found["questions"]["PN"]["fleiss_kappa"]["value"]) == (False, 0, None)


@pytest.mark.parametrize(
    "change",
    [
        lambda study: import_labels(study, "image,rater,PN\nb,D1,1\n"),
        lambda study: details.set_references(study=study, references={"a": {"BCC": "1"}}, actor=None),
        lambda study: members.update_member(member=study.members.get(name="D1"), years=9, actor=None),
        lambda study: members.exclude_rater(member=study.members.get(name="D1"), reason="Left", actor=None),
        lambda study: studies.update_study(study=study, method="majority", actor=None),
        lambda study: decide(study, 1),
    ],
    ids=["reading", "reference", "seniority", "exclusion", "setting", "decision"],
)
def test_any_change_to_an_input_puts_the_result_behind_until_a_worker_runs(change):
    study = make_study()
    import_labels(study, SPLIT)
    run_jobs()
    before = get("agreement/").json()["revision"]
    change(study)
    assert get("agreement/").json()["current"] is False
    assert run_jobs() == 1
    after = get("agreement/").json()
    assert after["current"] is True
    assert after["revision"] > before


def test_a_slow_worker_cannot_replace_a_newer_result():
    study = make_study()
    import_labels(study, SPLIT)
    slow = compute(read_inputs(study.pk))
    import_labels(study, "image,rater,PN\nb,D1,1\n")
    run_jobs()
    assert fitting.store_result(slow) is False
    assert get("agreement/").json()["readings"] == 3


def test_a_result_lost_or_from_another_version_is_made_again():
    import_labels(make_study(), SPLIT)
    run_jobs()
    Result.objects.update(format=0)
    Job.objects.all().delete()
    assert get("agreement/").json()["current"] is False
    scheduling.request_missing_results()
    run_jobs()
    assert get("agreement/").json()["current"] is True


def test_all_absent_partly_present_and_unread_are_three_different_rows():
    study = make_study(pictures=3)
    import_labels(study, "image,rater,PN,UL,BO,MG,ML,SW,AT\nimage1,D1,0,0,0,0,0,0,0\nimage2,D1,0,1,?,0,0,0,\n")
    assert [(row["image"], row["PN"], row["UL"], row["UL_status"]) for row in table("consensus.csv")] == [
        ("image1", "0", "0", "single"),
        ("image2", "0", "1", "single"),
        ("image3", "", "", "unread"),
    ]
    assert [(row["BO"], row["AT"], row["codeword"]) for row in table("readings.csv")] == [
        ("0", "0", "0000000"),
        ("?", "", "01?000-"),
    ]


def test_the_export_of_a_large_study_waits_for_its_job(background_jobs, monkeypatch):
    monkeypatch.setattr("annotations.studies.size.MOST_WORK", 0.5)
    study = make_study()
    for image in "ab":
        import_labels(study, f"image,rater,PN\n{image},D1,1\n")
        assert table("consensus.csv")[-1]["image"] == image


def test_with_no_worker_the_export_of_a_large_study_names_its_older_revision(monkeypatch):
    monkeypatch.setattr("annotations.studies.size.MOST_WORK", 0.5)
    monkeypatch.setattr(scheduling, "LONGEST_WAIT_SECONDS", 0.2)
    study = make_study()
    import_labels(study, "image,rater,PN\na,D1,1\n")
    assert get("consensus.csv").status_code == 409
    run_jobs()
    computed = Result.objects.get().revision
    import_labels(study, "image,rater,PN\nb,D1,1\n")
    assert [(row["image"], row["revision"]) for row in table("consensus.csv")] == [("a", str(computed))]


def test_the_senior_rater_has_the_casting_vote():
    study = make_study(method="majority")
    import_labels(study, SPLIT)
    assert [(row["PN"], row["PN_status"]) for row in table("consensus.csv")] == [("", "tie")]
    for name, years in (("D1", 3), ("D2", 12)):
        members.update_member(member=study.members.get(name=name), years=years, actor=None)
    assert table("consensus.csv")[0]["PN"] == "0"


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_an_export_reads_back_and_formulas_stay_text(extension):
    study = make_study()
    import_labels(study, 'image,rater,PN,UL,comment\n=1+1,@D1,1,?,"=HYPERLINK(""x"")"\n<script>,D2,0,,\n')
    exported = body(get(f"readings.{extension}"))
    if extension == "xlsx":
        assert all(cell.data_type != "f" for row in openpyxl.load_workbook(io.BytesIO(exported)).active for cell in row)
    else:
        assert not any(
            cell.startswith(("=", "@")) for row in csv.reader(io.StringIO(exported.decode())) for cell in row
        )
    report = import_labels(study, exported)
    assert (report.added, report.corrected, report.unchanged) == (0, 0, 2)


def test_json_exports_hold_answers_as_the_api_takes_them():
    import_labels(make_study(), "image,rater,PN,UL\na,D1,1,?\n")
    assert json.loads(body(get("readings.json")))["readings"][0]["answers"] == {"PN": 1, "UL": None}
    assert json.loads(body(get("consensus.json")))["consensus"][0]["answers"] == {"PN": 1}


def test_a_decision_overrides_the_consensus_and_changes_no_reading():
    study = make_study()
    import_labels(study, SPLIT)
    readings = list(Reading.objects.values())
    decide(study, 0)
    decide(study, 1)
    assert [(row["PN"], row["PN_status"]) for row in table("consensus.csv")] == [("1", "adjudicated")]
    assert table("consensus.csv", adjudicated="false")[0]["PN_status"] == "tie"
    decide(study, None)
    assert table("consensus.csv")[0]["PN_status"] == "tie"
    assert list(Reading.objects.values()) == readings
    assert Decision.objects.count() == 3


def test_only_a_later_reading_that_differs_flags_a_decision():
    study = make_study()
    import_labels(study, SPLIT)
    decision = decide(study, 1)

    def flagged():
        run_jobs()
        return Result.objects.get().review["contradicted"]

    import_labels(study, "image,rater,PN\na,D3,1\na,D4,?\n")
    assert flagged() == []
    import_labels(study, "image,rater,PN\na,D5,0\n")
    assert flagged() == [decision.pk]
    decide(study, 1)
    assert flagged() == []


def test_results_open_to_raters_only_on_unblinding():
    study = make_study(pictures=1)
    read_all(add_member(study, "ana"))
    assert get("agreement/", "ana").status_code == 403
    studies.unblind_study(study=study, actor=make_user("manager"))
    assert get("agreement/", "ana").status_code == 200
    assert get("readings.csv", "ana").status_code == 403


def test_a_manager_who_also_rates_is_warned_and_audited():
    study = make_study()
    assert "X-Blinding-Warning" not in get("agreement/")
    add_member(study, "manager")
    assert "X-Blinding-Warning" in get("agreement/")
    get("agreement/")
    assert AuditEvent.objects.filter(action="rater.looked").count() == 1
