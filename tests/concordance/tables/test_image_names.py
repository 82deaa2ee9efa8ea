import time

import pytest

from concordance.tables import image_key
from concordance.tables.image_names import folded_file_name, match_images, shared_images


def known(*names):
    return {name: name for name in names}


SPELLINGS = [
    ("isic_0024337", "ISIC_0024337"),
    ("images/pic01.jpg", "pic01"),
    ("C:\\Study\\Images\\pic01.JPG", "images/pic01"),
    ("./images//pic01.jpg", "images/pic01"),
    ("LÉSION.jpg", "lesion"),
    ("le\u0301sion.jpg", "Lésion"),
    ("Łódź/Søren", "lodz/soren"),
    ("https://example.org/set/l%C3%A9sion%201.jpg?token=a/b&size=2#top", "lésion 1"),
    ("s3://bucket/a/1.png", "a/1"),
    ("media/1.png?raw=true", "1"),
    ("/data/upload/3/1a2b3c4d-name.jpg", "name"),
    ("/data/upload/3/1a2b3c4d-name.jpg", "images/name"),
    ("http://localhost:8080/data/upload/3/1a2b3c4d-name.jpg", "name"),
    ("/data/local-files/?d=set%2Fa%2F1.jpg", "a/1"),
]


@pytest.mark.parametrize(("one", "other"), SPELLINGS)
def test_two_spellings_match_whichever_is_known(one, other):
    one = image_key(one)
    assert match_images([one], known(other, "else")) == {one: (other,)}
    assert match_images([other], known(one, "else")) == {other: (one,)}
    assert folded_file_name(one) == folded_file_name(other)


def test_a_file_taken_from_label_studios_own_folder_matches_its_path():
    path = "/data/upload/3/1a2b3c4d-name"
    assert match_images([path], known("1a2b3c4d-name", "name")) == {path: ("1a2b3c4d-name",)}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a/1", "b/1"),
        ("data/a/1", "other/a/1"),
        ("aa/1", "a/1"),
        ("11", "1"),
        ("01", "1"),
        ("20240101-1", "1"),
        ("/data/upload/3/1a2b3c4d-name", "/data/upload/3/ffffffff-name"),
        ("https://one.example/1", "https://two.example/1"),
        ("lesion#1", "lesion#2"),
        ("which?1", "which?2"),
        ("a%E8", "a%E9"),
        ("かき", "がき"),
        ("/", "\\"),
    ],
)
def test_different_names_do_not_match(one, other):
    assert match_images([one], known(other)) == {one: ()}
    assert match_images([other], known(one)) == {other: ()}


def test_an_exact_name_wins_and_then_a_whole_path():
    images = known("IMG", "img", "a/1", "1")
    assert match_images(["img", "1", "A\\1"], images) == {"img": ("img",), "1": ("1",), "A\\1": ("a/1",)}


def test_an_ambiguous_name_gives_every_candidate():
    images = known("IMG", "img", "a10/1", "a2/1")
    assert match_images(["Img", "1"], images) == {"Img": ("IMG", "img"), "1": ("a2/1", "a10/1")}


def test_two_names_of_one_image_are_one_candidate():
    images = {"a/1": "a/1", "copy/1": "a/1"}
    assert match_images(["1", "copy/1"], images) == {"1": ("a/1",), "copy/1": ("a/1",)}


def test_a_bare_name_yields_to_its_own_folder_once_another_folder_has_that_name():
    images = {"1": "1", "a/1": "1"}
    assert match_images(["c/1"], images) == {"c/1": ("1",)}
    matches = match_images(["x/a/1", "x/b/1", "c/1"], images | known("b/1"))
    assert matches == {"x/a/1": ("1",), "x/b/1": ("b/1",), "c/1": ()}


def test_names_that_come_to_one_image_are_pointed_out():
    matches = match_images(["a/1", "b/1", "c/1", "x/2", "3", "4"], known("1", "2"))
    assert shared_images(matches) == {"1": ("a/1", "b/1", "c/1")}


def test_many_folders_with_the_same_file_names_are_matched_quickly():
    images = known(*(f"patient{number}/1" for number in range(100_000)))
    started = time.process_time()
    matches = match_images([f"D:\\Data\\{name.upper()}" for name in images] + ["/" * 30_000 + "x/" * 30_000], images)
    assert time.process_time() - started < 10
    assert list(matches.values()) == [(name,) for name in images] + [()]
