"""Folders and ZIPs as people make them, with copies, tables and licences, through the API and the command."""

import json

import pytest
from django.core.management import CommandError, call_command

from annotations.jobs.models import Job
from annotations.studies import mixed_uploads
from annotations.studies.imports import drafts
from annotations.studies.imports.enclosed_tables import is_note
from annotations.studies.models import Reading
from annotations.studies.selectors import reference_of
from annotations.studies.services import images
from tests.erasure.support import NAME, zipped
from tests.factories import client_for, import_labels, make_study, picture, run_jobs, upload
from tests.shared_data import shared

pytestmark = pytest.mark.django_db

API = "/api/v1/studies/bcc/"
METADATA = "image,patient,age\na.jpg,P1,40\n"
LABELS = "image,rater,PN\na,Ash,1\na,Birch,0\n"


@pytest.fixture
def study():
    return make_study()


def send(files, **fields):
    data = {"files": [upload(path, content) for path, content in files.items()], "paths": list(files), **fields}
    return client_for("manager").post(API + "images/", data, format="multipart").json()


def send_zipped(files, **fields):
    job = send({"set.zip": zipped(files)}, **fields)["jobs"][0]
    run_jobs()
    return Job.objects.get(pk=job["id"]).result


def outcomes(report):
    return [(table["name"], table["outcome"], table["purpose"]) for table in report["tables"]]


def written(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def confirm(draft):
    digest = drafts.preview_of(draft).plan.digest
    drafts.confirm_draft(study=draft.study, draft_id=draft.pk, actor=draft.author, digest=digest)


def names(study):
    return sorted(study.images.values_list("name", flat=True))


@pytest.mark.parametrize("route", [send, send_zipped])
def test_a_folder_with_two_files_of_one_name_gives_both(study, route):
    report = route({"a/1.jpg": picture(), "b/1.png": picture(), "b/2.jpg": picture(), "b/.DS_Store": b"x"})
    assert (report["rejected"], names(study)) == ([], ["2", "a/1", "b/1"])


def test_a_script_can_ask_for_folders_in_every_name(study):
    send({"a/1.jpg": picture()}, keep_folders=True)
    assert names(study) == ["a/1"]


def test_paths_must_be_as_many_as_the_files(study):
    assert "one of `paths` for each" in send({"a.jpg": picture()}, paths=["a", "b"])["detail"]


@pytest.mark.parametrize("route", [send, send_zipped])
def test_metadata_is_read_and_a_copy_is_known_by_either_name(study, route):
    table = "image,patient\nb copy.jpg,P1\n"
    report = route({"metadata.csv": table, "b.jpg": picture(1), "z/b copy.jpg": picture(1), "LICENSE.txt": "CC-0"})
    assert report["duplicate_files"] == [{"name": "b copy.jpg", "same_as": "b"}]
    assert (report["rejected"], report["passed_over"]) == ([], [{"name": "LICENSE.txt"}])
    assert outcomes(report) == [("metadata.csv", "imported", "metadata")]
    assert study.images.get().patient == "P1"
    assert study.imports.get().pk == report["tables"][0]["import_id"]


def test_metadata_may_list_both_a_picture_and_its_copy(study):
    report = send_zipped({"metadata.csv": "image,patient\na,P1\nb,P1\n", "a.jpg": picture(1), "b.jpg": picture(1)})
    assert (outcomes(report), study.images.get().patient) == ([("metadata.csv", "imported", "metadata")], "P1")


@pytest.mark.parametrize("route", [send, send_zipped])
def test_readings_and_reference_results_wait_for_a_preview(study, route):
    report = route({"a.jpg": picture(), "biopsy.csv": "image,BCC\na,1\n", "labels.csv": LABELS})
    assert outcomes(report) == [("biopsy.csv", "draft", "reference"), ("labels.csv", "draft", "labels")]
    assert (Reading.objects.count(), reference_of(study.images.get())) == (0, {})
    confirm(study.drafts.get(pk=report["tables"][1]["draft"]))
    assert Reading.objects.count() == 2


def test_a_table_of_paths_meets_the_pictures_that_came_before_it(study):
    table = shared("tables/paths.csv").read_text()
    paths = {line.split(",")[0] for line in table.splitlines()[1:]}
    send_zipped({"paths.csv": table} | {path: picture() for path in paths})
    confirm(study.drafts.get())
    assert set(study.images.filter(assignments__isnull=False).exclude(picture_count=0)) == set(study.images.all())
    assert study.images.count() == len(paths)


def test_doubtful_metadata_waits_for_a_preview_and_says_why(study):
    report = send_zipped({"a.jpg": picture(), "metadata.csv": "image,patient\na,P1\na,P2\n"})
    assert (report["added"], outcomes(report)) == (1, [("metadata.csv", "draft", "metadata")])
    assert "patient" in report["tables"][0]["message"]
    assert (study.imports.count(), study.images.get().patient) == (0, "")


def test_the_original_names_the_image_and_not_its_copy(study):
    report = send_zipped({"a copy.jpg": picture(1), "a.jpg": picture(1)})
    assert (names(study), report["duplicate_files"]) == (["a"], [{"name": "a copy.jpg", "same_as": "a"}])


def test_a_file_is_not_called_unmatched_once_its_copy_has_found_the_readings(study):
    import_labels(study, "image,rater,PN\nb,Ash,1\n")
    report = send_zipped({"a.jpg": picture(1), "b.jpg": picture(1)})
    assert (names(study), report["unmatched"]) == (["b"], [])


def test_the_command_leaves_readings_to_the_import_page(study, tmp_path, capsys):
    call_command("import_images", "bcc", written(tmp_path / "set", {"a.jpg": picture(), "labels.csv": LABELS}))
    assert "labels.csv: Not imported." in capsys.readouterr().err
    assert (names(study), Reading.objects.count()) == (["a"], 0)


def test_a_file_that_is_no_table_is_rejected_and_the_rest_go_in(study, monkeypatch):
    monkeypatch.setattr(mixed_uploads, "MOST_TABLES", 2)
    files = {
        "a.jpg": picture(),
        "a.json": "{}",
        "a.txt": "0 0.5 0.5",
        "b.xlsx": b"\0\1",
        "c.csv": METADATA,
        "d.csv": "",
    }
    report = send_zipped(files)
    told = {file["name"] for file in report["rejected"]} | {t["name"] for t in report["tables"] if not t["import_id"]}
    assert told == {"a.json", "a.txt", "b.xlsx", "d.csv"}
    assert study.images.get().patient == "P1"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("README", True),
        ("set/Readme.csv", True),
        ("LICENSE.txt", True),
        ("attribution.txt", True),
        ("licenses/CC-0.txt", True),
        ("licence.jpg", False),
        ("licensed_raters.csv", False),
        ("licenses/metadata.csv", False),
    ],
)
def test_a_licence_or_readme_is_no_table(path, expected):
    assert is_note(path) is expected


def test_every_name_without_a_picture_is_listed(study):
    import_labels(study, "image,rater,PN\n" + "".join(f"n{number},Ash,1\n" for number in range(600)))
    send({"n0.jpg": picture(), "metadata.csv": METADATA})
    found = client_for("manager").get(API + "images/unmatched/").json()
    assert found == {"without_picture": [f"n{number}" for number in range(1, 600)], "waiting": ["a"]}


def test_a_withdrawal_reaches_every_list_of_a_stored_report(study):
    import_labels(study, "image,rater,PN\nx/7,Ash,1\n")
    send({"old/7.jpg": picture()}, keep_folders=True)
    send_zipped({f"{NAME}/7.jpg": picture(1), "copy/8.jpg": picture(1), "t.csv": f"image,diagnosis\n7,{NAME}/7\n"})
    images.withdraw_images(study=study, images=study.images.filter(name__in=["7", "8", "x/7"]), actor=None)
    result = Job.objects.get(result__has_key="unmatched").result
    assert NAME not in repr(result)
    assert result["unmatched"] == [{"name": "[…]", "image": "[…]", "candidates": []}]


def test_the_command_names_every_file_that_needs_a_look(study, tmp_path, capsys):
    import_labels(study, "image,rater,PN\nA/1,Ash,1\nlost,Ash,0\n")
    files = {"a/1.jpg": picture(1), "b/1.jpg": picture(2), "c/twin.jpg": picture(2), "bad.jpg": b"x", "README": "Hi"}
    folder = written(tmp_path / "set", files | {"about.csv": "image,patient\nb/1,P2\nlater,P3\n"})
    call_command("import_images", "bcc", folder)
    out, err = capsys.readouterr()
    for line in (
        "twin.jpg: the same picture as b/1.",
        "b/1.jpg: matches no readings.\n",
        "README: a licence or note",
        "about.csv: imported as metadata.",
        "lost: has readings, but no picture.",
        "later: a row of a table waits",
        "Added 2, duplicates 1, rejected 1.",
    ):
        assert line in out
    assert err.startswith("bad.jpg: ")
    assert dict(study.images.exclude(picture_count=0).values_list("name", "patient")) == {"A/1": "", "b/1": "P2"}


def test_the_command_refuses_doubtful_metadata_first_and_takes_a_mapping(study, tmp_path, capsys):
    folder = written(tmp_path / "set", {"a.jpg": picture(), "about.csv": "first,second\nP1,a\n"})
    command = ("import_images", "bcc", folder, "--metadata", folder / "about.csv")
    with pytest.raises(CommandError, match="--column first=image"):
        call_command(*command)
    mapping = tmp_path / "mapping.json"
    mapping.write_text(
        json.dumps({"columns": {"first": {"role": "field", "field": "patient"}, "second": {"role": "image"}}})
    )
    call_command(*command, "--mapping", mapping, "--dry-run")
    assert "nothing was stored" in capsys.readouterr().out
    assert (study.images.count(), study.imports.count()) == (0, 0)
    call_command(*command, "--mapping", mapping)
    assert (study.images.get().patient, study.imports.count()) == ("P1", 1)
