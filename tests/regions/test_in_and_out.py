"""Importing marks into a study, and its exports, releases, report and models."""

import numpy as np
import pytest
from pycocotools.coco import COCO

from annotations.consensus.services import decide
from annotations.errors import Conflict
from annotations.regions.importing import import_marks
from annotations.studies.imports.undoing import undo_import
from annotations.studies.models import Drawing, Import, Reading
from annotations.studies.services import images, merging, studies
from concordance.protocol import Protocol, Question
from concordance.regions.files.found import FoundMarks
from concordance.regions.masks import Mask
from tests.classifiers.support import add_drawings, experiment_on, working_here
from tests.factories import add_member, body, client_for, import_labels, make_study, make_user, picture, run_jobs
from tests.regions.support import API, PROTOCOL, box, draw, drawn_study, import_file, in_png, png, rle, zipped
from tests.releases.support import build, opened, rows_of
from tests.rounds.support import exported
from tests.shared_data import shared

pytestmark = pytest.mark.django_db
FOLDER = {"image1/eva/Dots.png": png(box(0, 0, 10, 10)), "image1/fay/Dots.png": png(box(5, 0, 15, 10))}


@pytest.fixture
def study():
    return make_study(protocol=PROTOCOL, pictures=2)


def agreement(slug="bcc"):
    run_jobs()
    found = client_for("manager").get(f"/api/v1/studies/{slug}/regions/").json()
    return {key: found[key] for key in ("questions", "overall")}


def test_an_import_can_be_checked_repeated_and_undone(study):
    assert import_file(zipped(FOLDER), dry_run=True)["result"]["added"] == 2
    assert not Reading.objects.exists()
    assert import_file(zipped(FOLDER))["result"]["new_raters"] == ["eva", "fay"]
    assert agreement()["overall"]["dice"]["value"] == 0.5
    assert import_file(zipped(FOLDER))["result"]["unchanged"] == 2
    import_file(zipped({"image1/fay/dots.png": png(box(0, 0, 10, 10))}))
    assert agreement()["overall"]["dice"]["value"] == 1
    last, *earlier = Import.objects.order_by("-pk")
    undo_import(record=last, actor=None)
    assert agreement()["overall"]["dice"]["value"] == 0.5
    for record in earlier:
        undo_import(record=record, actor=None)
    assert (agreement()["overall"]["pairs"], Drawing.objects.count()) == (0, 0)


def test_a_mask_of_another_size_is_refused_by_name_and_nothing_is_stored(study):
    job = import_file(zipped(FOLDER | {"image2/eva/Dots.png": png(box(0, 0, 4, 4, (72, 96)))}))
    assert "image2: The marks are 96 × 72 pixels, but the picture is 48 × 36" in job["error"]
    assert not Reading.objects.exists()


def test_a_picture_that_comes_after_its_marks_must_fit_them(study):
    import_file(zipped({"later/eva/dots.png": png(box(0, 0, 4, 4))}))
    images.add_images(study=study, sources=[("later.png", lambda: picture(size=(96, 72)))], actor=None)
    assert not study.images.get(name="later").has_picture
    images.add_images(study=study, sources=[("later.png", picture)], actor=None)
    assert study.images.get(name="later").has_picture


def test_an_unknown_feature_is_never_dropped_unasked(study):
    files = zipped(FOLDER | {"image1/eva/streaks.png": png(box(0, 0, 4, 4))})
    assert "streaks" in import_file(files)["error"]
    assert "left out: streaks" in import_file(files, unknown="ignore")["result"]["description"].replace(
        "'", ""
    ).replace('"', "")


def test_a_file_never_changes_marks_that_were_drawn_here():
    drawn_study()
    assert "ana read image1 here" in import_file(zipped({"image1/ana/dots.png": png(box(0, 0, 4, 4))}))["error"]


def test_a_table_and_a_merge_keep_the_marks(study):
    import_file(zipped(FOLDER))
    import_labels(study, "image,rater,ulcer\nimage1,eva,1\nimage2,Eva B,1\n")
    eva, other = (study.members.get(name=name) for name in ("eva", "Eva B"))
    merging.merge_raters(duplicate=eva, into=other, actor=None)
    (pair,) = agreement()["questions"]["dots"]["rater_pairs"]
    assert (pair["raters"], pair["likeness"]["dice"]["value"]) == (["Eva B", "fay"], 0.5)


def test_the_isic_experts_agree_in_a_study_as_in_their_files():
    make_study()
    folder = shared("regions/isic-easy")
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    assert import_file(zipped(files), unknown="add")["state"] == "done"
    overall = agreement()["overall"]
    assert (overall["pairs"], round(overall["dice"]["value"], 4)) == (657, 0.4822)


@pytest.mark.parametrize("name", ["masks.zip", "marks.json"])
def test_an_export_comes_back_whole(name):
    drawn_study()
    make_study("copy", protocol=PROTOCOL)
    assert import_file(body(client_for("manager").get(API + name)), name, slug="copy")["state"] == "done"
    assert agreement("copy") == agreement()


def test_a_release_has_every_mask_and_no_name(tmp_path):
    study, _done = drawn_study(pictures=3)
    edited = box(20, 20, 30, 30)
    client_for("manager").post(API + "images/2/regions/", {"question": "dots", "mask": rle(edited), "reason": "Here"})
    decide(image=study.images.get(number=3), question="dots", answer="0", reason="Hair", actor=make_user("manager"))
    release = build(study)
    archive, rows = opened(release), [row for row in rows_of(release, "masks.csv") if row["question"] == "dots"]
    assert [row["source"] for row in rows] == ["majority", "adjudicated", "absent"]
    for row, wanted in zip(rows, (box(2, 0, 12, 10), edited, box(0, 0, 0, 0)), strict=True):
        assert np.array_equal(in_png(archive.read(row["file"])), 255 * wanted)
    votes = in_png(archive.read(rows[0]["file"].replace("consensus", "votes")))
    assert votes[0, :16:2].tolist() == [85, 170, 255, 255, 255, 170, 85, 0]
    finals, marks = (COCO(archive.extract(name, tmp_path)) for name in ("masks.json", "marks.json"))
    assert np.array_equal(finals.annToMask(finals.anns[2]), edited)
    assert [marks.annToMask(each).sum() for each in marks.anns.values()] == [100] * 9
    for text in (*archive.namelist(), *(archive.read(name).decode() for name in ("masks.csv", "marks.json"))):
        assert not any(name in text for name in ("ana", "ben", "cai", "image1"))


def test_the_report_has_the_table_the_figure_and_the_method():
    drawn_study()
    client_for("manager").get("/studies/bcc/publish/report/")
    run_jobs()
    report = client_for("manager").get("/studies/bcc/publish/report/").content.decode()
    for words in ("mean Dice of 0.73", "Dice beyond chance", "regions.svg", "STAPLE (Warfield"):
        assert words in report


def test_an_experiment_holds_its_heat_maps_against_the_masks():
    study, found = add_drawings(make_study()), FoundMarks("a test", unlisted_is_absent=False)
    studies.set_protocol(study=study, protocol=studies.with_located(study.protocol, ["UL"]), actor=make_user("manager"))
    study.refresh_from_db()
    for number in range(0, 32, 2):
        for rater in ("R2", "R3"):
            found.add(f"case{number}", rater, "UL", Mask.of_array(box(50, 0, 100, 150, (150, 200))))
    import_marks(study=study, found=found, actor=None)
    with working_here():
        experiment = experiment_on(study)
    for model in experiment.results["localisation"]["UL"].values():
        assert model["chance"]["value"] == pytest.approx(0.25)
        assert 0 <= model["heat_inside"]["value"] <= 1
    page = client_for("manager").get(f"/studies/bcc/ai/{experiment.number}/")
    assert b"Hottest spot inside" in page.content


def test_the_same_file_after_a_merge_brings_no_duplicate_back(study):
    import_file(zipped(FOLDER))
    merging.merge_raters(duplicate=study.members.get(name="eva"), into=add_member(study, "ana"), actor=None)
    assert import_file(zipped(FOLDER))["result"]["unchanged"] == 2
    assert agreement()["overall"]["pairs"] == 1


def test_a_corrected_file_can_withdraw_a_mark(study):
    veil = {"image1/eva/veil.png": png(box(0, 0, 4, 4))}
    import_file(zipped(FOLDER | veil | {"image1/fay/veil.png": png(box(0, 0, 4, 4))}))
    assert import_file(zipped(FOLDER | veil))["result"]["corrected"] == 1
    assert agreement()["questions"]["veil"]["pairs"] == 0


def test_undoing_a_table_after_a_merge_keeps_both_raters_marks(study):
    import_file(zipped({"image1/eva/dots.png": png(box(0, 0, 4, 4))}))
    import_file(zipped({"image1/Eva B/veil.png": png(box(0, 0, 4, 4))}))
    import_labels(study, "image,rater,ulcer\nimage1,eva,1\n")
    merging.merge_raters(duplicate=study.members.get(name="Eva B"), into=study.members.get(name="eva"), actor=None)
    undo_import(record=Import.objects.latest("pk"), actor=None)
    assert [each["images"] for each in agreement()["questions"].values()] == [1, 1]


def test_an_undo_waits_for_adjudicated_masks_and_stops_asking_where(study):
    import_labels(study, "image,rater,dots\nimage2,ana,1\n")
    import_file(zipped({"image1/eva/ulcer.png": png(box(0, 0, 4, 4))}), unknown="add")
    client, record = client_for("manager"), Import.objects.latest("pk")
    client.post(API + "images/1/regions/", {"question": "ulcer", "basis": "majority"})
    with pytest.raises(Conflict, match="decided masks"):
        undo_import(record=record, actor=None)
    client.post("/studies/bcc/design/locate/", {"question": "ulcer", "action": "stop"}, format="multipart")
    assert list(agreement()["questions"]) == ["dots", "veil", "ulcer"]
    client.post(API + "images/1/regions/", {"question": "ulcer", "basis": "none", "reason": "Wrong file"})
    undo_import(record=record, actor=None)
    assert list(agreement()["questions"]) == ["dots", "veil"]


def test_two_releases_show_where_marks_were_redrawn():
    study, done = drawn_study()
    build(study)
    draw(done["cai", 2], dots=box(20, 20, 30, 30))
    build(study)
    changed = client_for("manager").get(API + "releases/2/since/1/").json()["details_changed"]["listed"]
    assert [(row["image"], row["field"]) for row in changed] == [("image2", "marks"), ("image2", "masks")]


def test_a_folder_may_name_a_feature_as_spanish_pages_do():
    study = make_study(protocol=Protocol((Question("UL", "region", criterion=True, label="Ulceration"),)), pictures=1)
    assert import_file(zipped({"image1/eva/Ulceración.png": png(box(0, 0, 4, 4))}))["error"] == ""
    assert [(row["rater"], row["UL"]) for row in exported(study)] == [("eva", "1")]
