import csv
import json
import shlex
import subprocess
from collections import defaultdict

import pytest

from annotations.releases import selectors
from annotations.studies import imports
from tests import factories
from tests.commands import printed_by
from tests.imports.support import bring
from tests.releases.scenes import YEARS, eventful_study
from tests.releases.support import build, opened, readable, rows_of

pytestmark = pytest.mark.django_db


def analyzed(*arguments):
    return printed_by("analyze", *arguments)


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    def into_working_folder(release):
        opened(release).extractall(tmp_path / "release")
        monkeypatch.chdir(tmp_path / "release")
        return tmp_path / "release"

    return into_working_folder


@pytest.mark.parametrize(
    ("design", "options"),
    [
        ({"method": "majority"}, {}),
        ({"method": "dawid-skene", "anchor": True}, {"rename_images": True}),
        ({"method": "auto", "mode": "adaptive", "everyone_percent": 60}, {}),
    ],
)
def test_the_readmes_command_prints_the_statistics_to_the_last_byte(unpack, design, options):
    folder = unpack(build(eventful_study(size=12, **design), **options))
    command = next(line for line in (folder / "README.md").read_text().splitlines() if line.startswith("dermconsensus"))
    statistics = (folder / "statistics.json").read_text()
    assert analyzed(*shlex.split(command)[2:]) == statistics
    used = json.loads(statistics)
    assert (used["method"], used["settings"]["anchor"]) == (design["method"], "anchor" in design)
    assert (used["settings"]["agreement_images"] is not None) == ("mode" in design)
    assert used["repeats"] > 0


def test_plain_analyze_gives_the_same_agreement_as_the_release_and_the_paper(unpack):
    folder = unpack(build(factories.reconstructed_study()))
    stored = json.loads((folder / "statistics.json").read_text())
    again = json.loads(analyzed("readings.csv", "--diagnosis", "BCC", "--json"))
    assert again["hamming"] == stored["hamming"]
    for key, question in stored["questions"].items():
        for name in ("cohen_kappa", "fleiss_kappa", "gwet_ac1", "krippendorff_alpha", "dawid_skene"):
            assert again["questions"][key][name] == question[name]
    assert stored["questions"]["SW"]["fleiss_kappa"]["value"] == pytest.approx(0.2559, abs=5e-5)


def test_the_consensus_and_agreement_are_those_of_the_live_study():
    study = eventful_study(method="majority")
    release, client = build(study, rename_images=False), factories.client_for("manager")
    live = factories.body(client.get("/api/v1/studies/eventful/consensus.csv")).decode().splitlines()
    released = opened(release).read("consensus.csv").decode().splitlines()
    for ours, theirs in zip(csv.reader(released), csv.reader(live), strict=True):
        assert (ours[:6], ours[7:15]) == (theirs[:6], theirs[7:15])  # the live count includes a reading with no answer
    for key, question in client.get("/api/v1/studies/eventful/agreement/").json()["questions"].items():
        assert release.summary["fleiss_kappa"][key]["value"] == pytest.approx(question["fleiss_kappa"]["value"])
    rows = {row["image"]: row for row in rows_of(release, "consensus.csv")}
    assert (rows["img6"]["grade"], rows["img6"]["grade_status"]) == ("unused", "adjudicated")
    assert (rows["unread"]["UL"], rows["unread"]["UL_status"]) == ("", "unread")
    assert not {"img4", "practice"} & rows.keys()
    assert [row["image"] for row in rows_of(release, "adjudications.csv")] == ["img6"]


def test_no_name_comment_reason_or_hospital_identifier_leaves():
    archive = opened(build(eventful_study(size=8)))
    everything = (
        b"".join(readable(archive.read(name)) + name.encode() for name in archive.namelist()).decode().casefold()
    )
    assert [word for word in (*YEARS, "otto", "ida.", "manager", "secret", "hospital") if word in everything] == []
    assert sorted(json.loads(archive.read("settings.json"))["seniority"].values()) == [1, 1, 2]


def test_names_are_replaced_unless_asked_otherwise():
    study = factories.make_study()
    factories.import_labels(study, "image,rater,PN\nPAT_1516_a,ann,1\nother,ann,0\n")
    imports.import_metadata(study=study, data=b"image,patient,age\nPAT_1516_a,pat_1516,97\n", actor=None)
    release = build(study)
    assert [(row["image"], row["age"]) for row in rows_of(release, "images.csv")] == [
        ("image-000001", ""),
        ("image-000002", "90"),
    ]
    assert selectors.released_truth(release).labels.images == ("other", "PAT_1516_a")
    assert rows_of(build(study, rename_images=False), "images.csv")[1]["image"] == "PAT_1516_a"


def test_a_rater_keeps_their_pseudonym_when_others_come_and_go():
    study = factories.make_study()
    factories.import_labels(study, "image,rater,PN\n" + "".join(f"by-{name},{name},1\n" for name in "mnopq"))
    first = {row["image"]: row["rater"] for row in rows_of(build(study, rename_images=False), "readings.csv")}
    factories.import_labels(study, "image,rater,PN\nby-a,a,1\n")
    study.members.filter(name="n").update(excluded_reason="left")
    second = {row["image"]: row["rater"] for row in rows_of(build(study, rename_images=False), "readings.csv")}
    assert sorted(first.values()) == ["R1", "R2", "R3", "R4", "R5"]
    del first["by-n"]
    assert second == {**first, "by-a": "R6"}


def test_splits_divide_no_lesion_or_patient_and_hold_as_the_study_grows():
    study = factories.make_study()
    factories.import_labels(study, "image,rater,PN\n" + "".join(f"i{n},ann,1\n" for n in range(300)))
    # Only one image of each lesion names the patient.
    about = "".join(f"i{n},L{n // 2},{f'P{n // 6}' * (n % 2)}\n" for n in range(300))
    imports.import_metadata(study=study, data=f"image,lesion,patient\n{about}".encode(), actor=None)
    release = build(study, rename_images=False, validation_percent=25, test_percent=25)
    first = {row["image"]: row["split"] for row in rows_of(release, "splits.csv")}
    by_patient = defaultdict(set)
    for name, split in first.items():
        by_patient[int(name[1:]) // 6].add(split)
    assert {len(splits) for splits in by_patient.values()} == {1}
    assert set(first.values()) == {"train", "validation", "test"}
    truth = selectors.released_truth(release)
    assert dict(zip(truth.labels.images, truth.splits, strict=True)) == first
    assert len(set(truth.groups)) == 50

    factories.import_labels(study, "image,rater,PN\na-new-one,ann,1\n")
    second = rows_of(build(study, rename_images=False, validation_percent=25, test_percent=25), "splits.csv")
    assert first.items() < {row["image"]: row["split"] for row in second}.items()


def test_sha256sum_passes_and_covers_every_file(unpack):
    release = build(eventful_study(size=8), include_images=True)
    unpack(release)
    checked = subprocess.run(["sha256sum", "-c", "SHA256SUMS"], capture_output=True, text=True, check=True).stdout
    assert {line.removesuffix(": OK") for line in checked.splitlines()} == {*opened(release).namelist()} - {
        "SHA256SUMS"
    }
    assert release.summary["pictures"] == 8


def test_mlcroissant_validates_the_metadata_and_loads_every_record(unpack):
    import mlcroissant

    study = eventful_study(size=8)
    factories.images.add_images(study=study, sources=[("j.jpg", lambda: factories.picture(format="JPEG"))], actor=None)
    release = build(study, include_images=True, licence="CC-BY-4.0", creator="A test")
    dataset = mlcroissant.Dataset(unpack(release) / "croissant.json")
    assert (dataset.metadata.issues.errors, dataset.metadata.issues.warnings) == (set(), set())
    loaded = {records.id: list(dataset.records(records.id)) for records in dataset.metadata.record_sets}
    for name in ("consensus", "readings", "splits", "images", "reference", "adjudications"):
        written = rows_of(release, f"{name}.csv")
        for record, row in zip(loaded[name], written, strict=True):
            for field, value in record.items():
                text = row[field.partition("/")[2]]
                assert (value.decode() if isinstance(value, bytes) else "" if value is None else str(value)) == text
    assert {record["pictures/file"] for record in loaded["pictures"]} == {r["images/file"] for r in loaded["images"]}
    assert loaded["pictures"][0]["pictures/picture"].size == (48, 36)


def test_text_that_looks_like_a_formula_stays_text_and_reads_back(unpack):
    study = factories.make_study()
    factories.import_labels(study, "image,rater,PN\n=1+1,ann,1\n=1+1,bob,0\n../x,ann,0\n")
    folder = unpack(build(study, rename_images=False))
    assert "'=1+1" in (folder / "consensus.csv").read_text()
    arguments = ("readings.csv", "--protocol", "protocol.json", "--settings-file", "settings.json", "--json")
    assert analyzed(*arguments) == (folder / "statistics.json").read_text()


def test_the_readmes_command_knows_that_a_blank_among_positive_references_is_no_result(unpack):
    study = factories.make_study(pictures=6)
    factories.import_labels(study, "image,rater,UL,BCC\n" + "".join(f"image{n},A,0,1\n" for n in range(1, 7)))
    positives = "image,UL,BCC\n" + "".join(f"image{n},{'1,' if n % 2 else ',1'}\n" for n in range(1, 7))
    bring(study, "reference", positives, mapping={"unlisted": "missing"})
    folder = unpack(build(study))
    command = next(line for line in (folder / "README.md").read_text().splitlines() if line.startswith("dermconsensus"))
    assert analyzed(*shlex.split(command)[2:]) == (folder / "statistics.json").read_text()
