import pytest

from annotations.consensus.models import PredictionSet
from annotations.studies.services import images
from tests.factories import add_pictures, client_for, reconstructed_study, run_jobs, upload
from tests.imports.previewing import drop, press
from tests.pages.results_scenes import html, images_behind, mixed_study, table, text, value
from tests.shared_data import shared

pytestmark = pytest.mark.django_db
API, PAGE = "/api/v1/studies/bcc/", "/studies/bcc/results/compare/"


def send(content, name="model.csv"):
    return client_for("manager").post(API + "predictions/", {"file": upload(name, content)}, format="multipart")


def compared(a, b):
    return client_for("manager").get(API + "comparison/", {"a": a, "b": b})


def test_two_uploaded_files_give_the_papers_table_3():
    reconstructed_study()
    for name in ("predictions-d1.csv", "predictions-em.csv"):
        press(drop(shared(f"bcc-concordance/{name}").read_bytes(), name, to=PAGE), "import")
    page = html(PAGE)
    columns = list(zip(*table(page, "Table 3").values(), strict=True))
    shown = [" ".join(map(value, column)) for column in columns[1:7]]
    assert shown == [
        "166 160 146 176 171 176 156",
        "14 20 34 4 9 4 24",
        "6 7 6 4 3 1 7",
        "8 13 28 0 6 3 17",
        "0.0714 1.2500 12.9706 2.2500 0.4444 0.2500 3.3750",
        "0.7893 0.2636 0.0003 0.1336 0.5050 0.6171 0.0662",
    ]
    assert [images_behind(column[2]) for column in columns[:5]] == [180, 146, 34, 6, 28]
    distances = [cells[0] for cells in table(page, "Hamming distance over 180").values()]
    assert [int(value(cell)) for cell in distances] == [100, 57, 18, 4, 1] == list(map(images_behind, distances))
    found = compared("predictions:predictions-d1", "predictions:predictions-em").json()
    assert (found["questions"]["BO"]["only_b"], found["hamming"]["histogram"][0], found["current"]) == (28, 100, True)


def test_a_question_with_several_answers_is_tested_answer_by_answer():
    mixed_study()
    rows = table(html("/studies/mixed/results/compare/?a=rater:R:4&b=reference"), "Table 3")
    assert list(rows) == ["dx", "– nevus", "– melanoma", "– other: rare"]
    linked = [cell for cells in rows.values() for cell in cells[:5] if cell.find("a") is not None]
    assert len(linked) > 4
    assert [images_behind(cell) for cell in linked] == [int(value(cell)) for cell in linked]
    assert "nothing to compare" in text(html("/studies/mixed/results/compare/?a=rater:idle&b=rater:R1"))


def test_probabilities_for_some_questions_and_images_are_enough():
    study = reconstructed_study()
    stored = send("image;UL\nlesion_001.jpg;0.9\nlesion_002.jpg;0.2\nelsewhere;0.7\n").json()
    assert (stored["name"], stored["images"]) == ("model", 2)
    assert "passed over: 1" in stored["description"]
    add_pictures(study, ["later"])
    run_jobs()
    found = compared("predictions:model", "rater:D1").json()
    assert (list(found["questions"]), found["questions"]["UL"]["n"], found["hamming"]["n"]) == (["UL"], 2, 2)


def test_a_bad_upload_or_name_is_refused_and_stores_nothing():
    reconstructed_study()
    assert "names no image of this study" in send("image,PN\nelsewhere,1\n").json()["detail"]
    assert send("image,PN\nlesion_001,maybe\n").status_code == send("").status_code == 400
    refused = drop("image,PN\nx,1\n", to=PAGE)
    assert "names no image of this study" in refused.content.decode()
    assert not PredictionSet.objects.exists()
    assert [send("image,PN\nlesion_001,1\n").status_code for _ in range(2)] == [201, 409]
    assert compared("predictions:other", "rater:D1").status_code == 400
    assert client_for("manager").delete(f"{API}predictions/{PredictionSet.objects.get().pk}/").status_code == 204
    assert client_for("manager").get(API + "predictions/").json() == []


def test_withdrawal_erases_an_images_predictions():
    study = reconstructed_study()
    send("image,PN\nlesion_001,1\nlesion_002,1\n")
    images.withdraw_images(study=study, images=study.images.filter(name__in=["lesion_001", "lesion_200"]), actor=None)
    assert PredictionSet.objects.get().images == 1
    run_jobs()
    assert compared("predictions:model", "predictions:model").json()["images"] == 1
