"""Learning through `serve`'s own Celery worker, and DINOv2-small itself through the `predict` command."""

import csv

import pytest

from tests.classifiers.support import drawn, label_table, need_extra, noisy_table
from tests.factories import ALL_ABSENT
from tests.installation import OneMachine, current_agreement, wait_until

pytestmark = pytest.mark.timeout(1800)

COUNT = 16
ENABLE = """
from annotations.accounts.models import User
from annotations.classifiers import models, services
services.enable_model(model=models.TrainedModel.objects.get(side="b"), actor=User.objects.get(username="boss"))
"""


def test_a_real_worker_trains_a_model_that_predicts_and_scores_a_referral(one_machine, tmp_path):
    need_extra()
    users = {"boss": {"admin": True}, "gp": {"clinic_role": "referrer"}, "derm": {"clinic_role": "reviewer"}}
    boss, gp, derm = one_machine.add_users(**users).values()
    boss.post("studies/", json={"slug": "ai", "title": "Drawings", "protocol": "bcc"}).raise_for_status()
    files = [("files", (f"case{number}.jpg", drawn(number))) for number in range(COUNT)]
    boss.post("studies/ai/images/", files=files).raise_for_status()
    boss.post("studies/ai/labels/", files={"file": ("labels.csv", label_table(COUNT))}).raise_for_status()
    job = boss.post("studies/ai/experiments/", json={"a": "rater:R1", "b": "majority"}).raise_for_status().json()["job"]

    def state():
        return boss.get(job["url"]).json()

    wait_until(lambda: "Looking at images: " in state()["message"] or state()["state"] == "failed", 400)
    assert boss.post(f"jobs/{job['id']}/cancel/").json()["state"] == "cancelled", state()["error"]
    boss.post(f"jobs/{job['id']}/retry/").raise_for_status()
    wait_until(lambda: state()["state"] in ("done", "failed"), 400, every=0.5)
    found = boss.get("studies/ai/experiments/1/").json()
    assert (found["job"]["state"], found["job"]["error"]) == ("done", "")
    assert found["cards"]["b"]["settings"]["backbone"] == "facebook/dinov2-small"

    (tmp_path / "model.zip").write_bytes(boss.get("studies/ai/experiments/1/models/b.zip").content)
    (tmp_path / "new").mkdir()
    for number in (100, 101):
        (tmp_path / f"new/{number}.jpg").write_bytes(drawn(number))
    one_machine.manage("predict", tmp_path / "model.zip", tmp_path / "new", "--out", tmp_path / "out.csv")
    bcc, nevus = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert min(float(bcc["BCC"]), float(bcc["UL"]), float(nevus["PN"])) > 0.5
    assert max(float(nevus["BCC"]), float(nevus["UL"]), float(bcc["PN"])) < 0.5

    one_machine.python(ENABLE)
    sent = gp.post("referrals/", data={"patient": "P-1", "site": "Nose"}, files={"files": ("a.jpg", drawn(100))})
    case = f"referrals/{sent.raise_for_status().json()['id']}/"
    derm.post(
        f"{case}opinions/", json={"answers": ALL_ABSENT, "outcome": "clinic", "advice": "See."}
    ).raise_for_status()
    (photo,) = wait_until(lambda: derm.get(f"{case}suggestion/").json().get("photos"), 400, every=0.5)
    assert photo["bcc"]["probability"] == pytest.approx(float(bcc["BCC"]), abs=1e-3)


def test_a_real_worker_learns_an_image_aided_consensus_unasked(tiny_backbone):
    count, protocol = 120, {"questions": [{"key": key, "kind": "binary"} for key in ("BCC", "coin")]}
    with OneMachine(DERMCONSENSUS_BACKBONE=tiny_backbone) as site:
        boss = site.add_users(boss={"admin": True})["boss"]
        study = {"slug": "aided", "title": "Drawings", "protocol": protocol, "method": "image-aided"}
        boss.post("studies/", json=study).raise_for_status()
        for start in range(0, count, 20):
            files = [("files", (f"case{number}.jpg", drawn(number))) for number in range(start, start + 20)]
            boss.post("studies/aided/images/", files=files).raise_for_status()
        boss.post("studies/aided/labels/", files={"file": ("labels.csv", noisy_table(count))}).raise_for_status()
        assert current_agreement(boss, "aided", 600)["questions"]["BCC"]["picture"]["changed"] > 0

        def right_by(method):
            exported = boss.get("studies/aided/consensus.csv", params={"method": method}).raise_for_status()
            rows = csv.DictReader(exported.content.decode("utf-8-sig").splitlines())
            return sum(row["BCC"] == str(1 - int(row["image"].removeprefix("case")) % 2) for row in rows)

        assert right_by("image-aided") > right_by("auto")
