import csv
import json

import pytest

from concordance.errors import InputError
from concordance.learning.features import read_entry
from tests.classifiers.support import drawn, save_tiny_backbone
from tests.commands import command
from tests.erasure.support import drawing, resaved

ROWS = [f"case{n}{'.jpg' * (n % 3 == 0)},{1 - n % 2},{int(n == 0)},L{n % 14}" for n in range(20)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DERMCONSENSUS_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "images").mkdir()
    for number in range(20):
        (tmp_path / f"images/case{number}.jpg").write_bytes(drawn(number))
    write_labels(tmp_path, ROWS)
    return tmp_path


def write_labels(folder, rows, header="image_id,BCC,SW,lesion_id"):
    (folder / "labels.csv").write_text("\n".join([header, *rows]))


@pytest.fixture
def train(folder, tiny_backbone):
    def run(*options, out="model"):
        command("train", "images", "labels.csv", "--out", out, "--backbone", tiny_backbone, *options)
        return json.loads((folder / out / "card.json").read_text())

    return run


def test_train_then_predict_names_what_it_passed_over(folder, train, capsys):
    (folder / "images/broken.jpg").write_bytes(b"no picture")
    write_labels(folder, [*ROWS, "absent,1,0,L99", "broken,1,0,L98"])
    card = train("--groups", "lesion_id")
    assert (card["data"]["images"], card["data"]["groups"], card["ground_truth"]["title"]) == (20, 14, "labels.csv")
    told = capsys.readouterr().err
    assert "lacks 1 image of the table: absent" in told
    assert "broken.jpg was passed over" in told
    assert "Spoke-wheel has too few positives" in told

    (folder / "new").mkdir()
    for number in range(20, 26):
        (folder / f"new/{number}.jpg").write_bytes(drawn(number))
    command("predict", "model", "new", "--out", "out.csv")
    header, *rows = csv.reader((folder / "out.csv").read_text().splitlines())
    assert header == ["image", "BCC", "BCC_answer"]
    assert [(name, float(chance) > 0.5) for name, chance, _ in rows] == [(str(n), n % 2 == 0) for n in range(20, 26)]


def test_compare_gets_the_models_own_answers_wherever_its_threshold_lies(folder, train, capsys):
    card = train()
    card["questions"]["BCC"]["threshold"] = 1e-9
    (folder / "model/card.json").write_text(json.dumps(card))
    command("predict", "model", "images", "--out", "out.csv")
    capsys.readouterr()
    command("compare", "out.csv", "labels.csv", "--json")
    compared = json.loads(capsys.readouterr().out)
    assert (compared["questions"]["BCC"]["table"], compared["questions_only_a"]) == ([[0, 0], [10, 10]], [])


def test_a_diagnosis_of_many_answers_is_predicted_as_one_answer(folder, train, capsys):
    write_labels(folder, [f"case{n},{'nv' if n % 2 else 'bcc'}" for n in range(20)], "image,dx")
    train()
    command("predict", "model", "images", "--out", "out.csv")
    capsys.readouterr()
    command("compare", "out.csv", "labels.csv", "--json")
    assert json.loads(capsys.readouterr().out)["questions"]["dx"]["table"] == [[10, 0], [0, 10]]


def test_the_order_of_rows_does_not_matter_and_retraining_uses_the_cache(folder, train, monkeypatch):
    first = train("--groups", "lesion_id")
    write_labels(folder, ROWS[::-1])
    monkeypatch.setattr("concordance.learning.features.extract", pytest.fail)
    assert train("--groups", "lesion_id", out="again")["questions"] == first["questions"]


def test_a_column_of_diagnoses_is_learned_when_asked_for_or_alone(folder, train):
    rows = [f"case{n},{'nv' if n % 2 else 'bcc'}" for n in range(20)]
    write_labels(folder, rows, "image,dx")
    assert list(train()["questions"]) == ["dx=bcc", "dx=nv"]
    write_labels(folder, [f"{row},{n % 2}" for n, row in enumerate(rows)], "image,dx,PN")
    assert list(train()["questions"]) == ["PN"]
    assert list(train("--diagnosis", "dx")["questions"]) == ["dx=bcc", "dx=nv", "PN"]


def test_lesions_are_counted_within_patients_and_a_resized_copy_joins_its_original(folder, train):
    (folder / "images/copy.png").write_bytes(resaved(drawing(0), "PNG", 0.6))
    (folder / "images/case0.jpg").write_bytes(drawing(0))
    rows = [f"case{n},{1 - n % 2},{1 + n % 2},P{n // 2}" for n in range(20)]
    write_labels(folder, [*rows, "copy,1,1,Q"], "image,BCC,lesion_id,patient_id")
    for options in ([], ["--groups", "lesion_id"]):
        data = train(*options)["data"]
        assert (data["images"], data["groups"]) == (21, 10)


def test_a_column_named_in_groups_links_images_too(folder, train):
    write_labels(folder, ROWS, "image,BCC,SW,visit")
    assert train("--groups", "visit")["data"]["groups"] == 14


def test_a_model_refuses_another_backbone(folder, train):
    train()
    other = save_tiny_backbone(folder / "other", seed=1)
    with pytest.raises(InputError, match="not those that this model was trained on"):
        command("predict", "model", "images", "--out", "out.csv", "--backbone", str(other))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS[:6], [], "too few positives"),
        (["other,1,0,L1"], [], "No image in the table is in the folder"),
        (ROWS, ["--groups", "patient"], "patient"),
        ([f"case{n},{1 - n % 2},0,L" for n in range(20)], [], "cannot be split"),
        (ROWS, ["--seed", "-1"], "seed"),
        (ROWS, ["--out", "labels.csv"], "a file is in the way"),
    ],
)
def test_bad_input_is_refused_before_any_work(folder, train, rows, options, message):
    write_labels(folder, rows)
    with pytest.raises(InputError, match=message):
        train(*options)
    assert not (folder / "home").exists()


def test_two_files_for_one_name_are_refused(folder, train):
    (folder / "images/case1.png").write_bytes(drawn(1))
    with pytest.raises(InputError, match=r"case1 could be any of case1\.jpg, case1\.png"):
        train()


@pytest.mark.parametrize("model", ["nothing", "images", "labels.csv"])
def test_predict_refuses_what_is_no_model(folder, model):
    with pytest.raises(InputError, match=r"no model|not a model"):
        command("predict", model, "images", "--out", "out.csv")


def test_a_stored_model_of_four_views_goes_on_using_them(folder, train):
    card = train()
    (folder / "model/card.json").write_text(json.dumps(card | {"recipe": 1}))
    command("predict", "model", "images", "--out", "out.csv")
    cached = {path.stem[-1]: read_entry(path).pooled.shape[1] for path in (folder / "home").rglob("*.npz")}
    assert cached == {"1": 4, "2": 2}
