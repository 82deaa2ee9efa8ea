"""A picture and the rows about it meet, whichever comes first and however each spells the name."""

import unicodedata

import pytest
from django.core.files.storage import default_storage

from annotations.jobs.models import Job
from annotations.studies.erasure.names import withdrawn_names
from annotations.studies.models import ImageAlias, Reading
from annotations.studies.selectors import known_images, reference_of, unmatched_names
from annotations.studies.services import details, images
from concordance.tables.image_names import match_images
from tests.erasure.support import send_zip, zipped
from tests.factories import add_member, import_labels, make_study, next_assignment, picture, run_jobs
from tests.shared_data import shared

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return make_study()


def add(study, files, **options):
    """`files` are seeds by path."""
    sources = [(path, lambda seed=seed: picture(seed)) for path, seed in files.items()]
    return images.add_images(study=study, sources=sources, actor=None, **options)


def label(study, *names, rater="ana"):
    import_labels(study, "image,rater,PN\n" + "".join(f"{name},{rater},1\n" for name in names))


def pictured(study):
    return {image.name: image.has_picture for image in study.images.present()}


def meant_by(study, name):
    return match_images([name], known_images(study))[name]


def withdraw(study, name):
    images.withdraw_images(study=study, images=study.images.filter(name=name), actor=None)


@pytest.mark.parametrize(
    ("in_table", "file"),
    [
        ("images/pic01", "pic01.jpg"),
        ("images/pic01", "export/images/pic01.jpg"),
        ("pic01", "images/pic01.jpg"),
        ("isic_0024337", "ISIC_0024337.JPG"),
        ("Lésion", "set/lesion.png"),
        ("/data/upload/3/1a2b3c4d-name", "set/name.jpg"),
    ],
)
def test_a_picture_joins_readings_that_spell_its_name_differently(study, in_table, file):
    label(study, in_table)
    report = add(study, {file: 1})
    assert (report.added, report.unmatched) == (1, [])
    assert pictured(study) == {in_table: True}
    assert (study.readable_count, study.members.get(name="ana").first_count) == (1, 1)


def test_a_table_of_paths_meets_a_zip_of_that_folder(study):
    names = sorted({line.split(",")[0] for line in shared("tables/paths.csv").read_text().splitlines()[1:]})
    label(study, *names)
    send_zip(study, {name: picture() for name in names})
    run_jobs()
    assert list(pictured(study).values()) == [True] * len(names)


@pytest.mark.parametrize("encoding", ["cp437", "cp850", "utf-8"])
def test_accented_names_in_a_zip_that_states_no_encoding_meet_their_rows(study, encoding):
    names = ["lesión", "Müller_à", "João" if encoding != "cp437" else "café"]
    label(study, *names)
    form = "NFD" if encoding == "utf-8" else "NFC"
    stored = [unicodedata.normalize(form, name).encode(encoding) for name in names]
    stand_ins = [letter * len(raw) for letter, raw in zip("XYZ", stored, strict=True)]
    archive = zipped({f"{name}.png": picture(seed) for seed, name in enumerate(stand_ins)})
    for stand_in, raw in zip(stand_ins, stored, strict=True):
        archive = archive.replace(f"{stand_in}.png".encode(), raw + b".png")
    send_zip(study, archive)
    run_jobs()
    assert pictured(study) == dict.fromkeys(names, True)


def test_a_name_in_another_code_page_is_shown_as_unmatched(study):
    label(study, "родинка")
    job = send_zip(study, zipped({"XXXXXXX.png": picture(1)}).replace(b"XXXXXXX", "родинка".encode("cp866")))
    run_jobs()
    assert len(Job.objects.get(pk=job.pk).result["unmatched"]) == 1
    assert pictured(study)["родинка"] is False


def test_a_file_that_could_be_either_of_two_images_is_shown_and_not_guessed(study):
    label(study, "a/1", "b/1")
    report = add(study, {"1.jpg": 1})
    assert report.unmatched == [{"name": "1.jpg", "image": "1", "candidates": ["a/1", "b/1"]}]
    assert pictured(study) == {"a/1": False, "b/1": False, "1": True}


def test_two_files_that_could_be_one_image_are_shown_and_not_guessed(study):
    label(study, "1")
    report = add(study, {"a/1.jpg": 1, "b/1.jpg": 2})
    assert [file["candidates"] for file in report.unmatched] == [["1"], ["1"]]
    assert pictured(study) == {"1": False, "a/1": True, "b/1": True}


def test_a_picture_from_another_folder_does_not_take_the_readings(study):
    label(study, "a/1")
    assert add(study, {"b/1.jpg": 1}).unmatched[0]["candidates"] == ["a/1"]
    assert add(study, {"a/1.jpg": 2}).unmatched == []
    assert pictured(study) == {"a/1": True, "1": True}


def test_an_exact_name_wins_over_another_case(study):
    label(study, "img")
    add(study, {"IMG.jpg": 1, "img.jpg": 2})
    assert add(study, {"copy.jpg": 2}).duplicate_files[0]["same_as"] == "img"


def test_two_folders_with_one_file_name_give_both_in_separate_uploads(study):
    add(study, {"set/a/1.jpg": 1})
    report = add(study, {"set/b/1.jpg": 2})
    assert (report.added, report.renamed) == (1, [{"name": "1.jpg", "image": "set/b/1"}])
    assert [meant_by(study, name) for name in ("a/1", "b/1", "D:/set/b/1", "c/1")] == [
        ("1",),
        ("set/b/1",),
        ("set/b/1",),
        (),
    ]
    again = add(study, {"set/a/1.jpg": 3, "set/b/1.jpg": 4})
    assert ["already has this name" in file["reason"] for file in again.rejected] == [True, True]


def test_a_table_that_comes_during_a_long_upload_is_still_met(study, monkeypatch):
    monkeypatch.setattr(images, "FILES_PER_TRANSACTION", 1)
    add(study, {"a.jpg": 1, "b.jpg": 2}, progress=lambda done, total: done == 1 and label(study, "x/B"))
    assert pictured(study) == {"a": True, "x/B": True}


def test_a_duplicate_is_named_and_the_image_is_known_by_either_name(study):
    report = add(study, {"set/a.jpg": 1, "set/a copy.jpg": 1})
    assert report.duplicate_files == [{"name": "a copy.jpg", "same_as": "a"}]
    assert meant_by(study, "a copy") == meant_by(study, "elsewhere/A Copy") == ("a",)


def test_of_two_copies_the_one_with_readings_becomes_the_image(study):
    label(study, "b")
    assert add(study, {"a.jpg": 1, "b.jpg": 1}).duplicate_files == [{"name": "a.jpg", "same_as": "b"}]
    assert (pictured(study), meant_by(study, "a")) == ({"b": True}, ("b",))


def test_copies_that_both_have_readings_keep_them_apart_and_say_so(study):
    label(study, "a", "b")
    (duplicate,) = add(study, {"a.jpg": 1, "b.jpg": 1}).duplicate_files
    assert "readings of its own" in duplicate["note"]
    assert (pictured(study), Reading.objects.count(), meant_by(study, "b")) == ({"a": True, "b": False}, 2, ("b",))


def test_the_right_file_takes_back_the_name_of_a_mistaken_copy(study):
    add(study, {"a.jpg": 1, "b.jpg": 1})
    assert add(study, {"b.jpg": 2}).added == 1
    assert (meant_by(study, "b"), ImageAlias.objects.count()) == (("b",), 0)


def test_a_copys_name_stays_once_a_table_may_have_used_it(study):
    add(study, {"a.jpg": 1, "b.jpg": 1})
    label(study, "a")
    assert "copy of another picture" in add(study, {"b.jpg": 2}).rejected[0]["reason"]


def test_a_withdrawn_name_stays_barred_in_every_spelling(study):
    add(study, {"set/Lésion 7.jpg": 1, "set/twin.jpg": 1})
    withdraw(study, "Lésion 7")
    spellings = ["lesion 7", "D:\\data\\LÉSION 7", "/data/upload/3/1a2b3c4d-lesion 7", "copies/twin"]
    assert withdrawn_names(study, [*spellings, "lesion 8"]) == set(spellings)
    report = add(study, {"again/LESION 7.jpg": 2, "twin.jpg": 3})
    assert (report.added, len(report.rejected), ImageAlias.objects.count()) == (0, 2, 0)


def test_a_withdrawn_name_never_goes_to_a_neighbour_and_bars_no_other_folder(study):
    add(study, {"a/1.jpg": 1})
    add(study, {"b/1.jpg": 2})
    withdraw(study, "1")
    assert meant_by(study, "1") == ("1",)
    assert withdrawn_names(study, ["1", "a/1", "data/a/1", "b/1", "c/1"]) == {"1", "a/1", "data/a/1"}
    assert add(study, {"c/1.jpg": 3}).renamed == [{"name": "1.jpg", "image": "c/1"}]


def test_an_unread_original_gives_way_to_its_copy_that_has_readings(study):
    add(study, {"set/a.jpg": 1, "set/twin.jpg": 1})
    details.set_references(study=study, references={"a": {"BCC": "1"}}, actor=None)
    label(study, "b")
    assert "had no readings" in add(study, {"b.jpg": 1}).duplicate_files[0]["note"]
    run_jobs()
    image = study.images.get()
    assert (image.name, reference_of(image), default_storage.exists(image.first_file.path)) == ("b", {"BCC": "1"}, True)
    assert [meant_by(study, name) for name in ("a", "twin")] == [("b",), ("b",)]
    assert (study.readable_count, study.members.get(name="ana").first_count) == (1, 1)


def test_an_original_that_a_rater_has_been_handed_does_not_give_way(study):
    add(study, {"a.jpg": 1})
    next_assignment(add_member(study, "ben"))
    label(study, "b")
    add(study, {"b.jpg": 1})
    assert pictured(study) == {"a": True, "b": False}


def test_waiting_results_meet_their_own_folders_picture(study):
    details.set_references(study=study, references={"A/1": {"BCC": "1"}, "b/1": {"BCC": "0"}}, actor=None)
    add(study, {"set/a/1.jpg": 1})
    assert unmatched_names(study)["waiting"] == ["b/1"]
    add(study, {"set/b/1.jpg": 2})
    assert [reference_of(image) for image in study.images.order_by("number")] == [{"BCC": "1"}, {"BCC": "0"}]


def test_a_copys_waiting_result_never_replaces_the_originals(study):
    details.set_references(study=study, references={"a": {"BCC": "1"}, "b": {"BCC": "0"}}, actor=None)
    add(study, {"a.jpg": 1, "b.jpg": 1})
    assert (reference_of(study.images.get()), unmatched_names(study)["waiting"]) == ({"BCC": "1"}, ["b"])
