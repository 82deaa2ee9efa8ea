"""A study from upload to export, in Chromium, on PostgreSQL, Redis, gunicorn and real workers. Raters are simulated."""

import csv
import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from crowdkit.aggregation import DawidSkene
from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from concordance import BCC_PROTOCOL
from tests.browsing import sign_in
from tests.installation import PASSWORD, current_agreement
from tests.pages.reading_room import ReadingRoom
from tests.shared_data import shared

pytestmark = [pytest.mark.browser, pytest.mark.production]

KEYS = BCC_PROTOCOL.keys
YEARS = {"ana": 6, "ben": 21, "cho": 12, "dev": 3}
BY_KEYBOARD = 3


def simulated_answers(names):
    """By rater and image name."""
    rng = np.random.default_rng(2)
    truth = rng.random((len(names), len(KEYS))) < np.linspace(0.2, 0.6, len(KEYS))
    return {
        rater: dict(zip(names, (truth ^ (rng.random(truth.shape) < slips)).astype(int).tolist(), strict=True))
        for rater, slips in zip(YEARS, (0.08, 0.12, 0.15, 0.25), strict=True)
    }


def names_by_picture(manager):
    """A rater is never told an image's name, so the test knows it by its bytes."""
    listed = manager.get("studies/real/images/").json()["results"]
    return {manager.get(f"studies/real/images/{image['number']}/file/").content: image["name"] for image in listed}


def exported(manager, name, **query):
    return list(csv.DictReader(io.StringIO(manager.get(f"studies/real/{name}", params=query).raise_for_status().text)))


def test_four_raters_label_204_real_images_and_the_export_is_right(production, open_page):
    files = sorted(shared("images/ham10000/images").iterdir())[:204]
    names = [path.stem for path in files]
    answers = simulated_answers(names)
    clients = production.add_users(boss={"admin": True}, **{name: {"years": years} for name, years in YEARS.items()})
    manager = clients.pop("boss")

    page = sign_in(open_page(production.url), "boss", PASSWORD)
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Title").fill("Real")
    page.get_by_role("button", name="Create the study").click()
    page.get_by_role("link", name="Add images").click()
    page.locator("#upload input[type=file]").set_input_files([*files, shared("images/ham10000/metadata.csv")])
    expect(page.get_by_role("heading", name="204 images to read")).to_be_visible(timeout=240_000)
    for name in YEARS:
        manager.post("studies/real/members/", json={"username": name, "role": "rater"}).raise_for_status()
    page.goto("/studies/real/results/")
    page.evaluate("window.neverReloaded = true")

    pictures = names_by_picture(manager)
    for rater, client in clients.items():

        def answers_to(assignment, rater=rater, client=client):
            picture = client.get(f"assignments/{assignment}/image/").content
            return dict(zip(KEYS, answers[rater][pictures[picture]], strict=True))

        room = ReadingRoom(sign_in(open_page(production.url), rater, PASSWORD), "real").open()
        for _ in range(BY_KEYBOARD):
            room.wait_for("reading")
            room.read(**answers_to(room.assignment))
        room.wait_until_saved()
        room.page.close()
        while batch := client.get("studies/real/next/", params={"count": 10}).json()["assignments"]:
            for assignment in batch:
                body = {"answers": answers_to(assignment["id"])}
                client.put(f"assignments/{assignment['id']}/reading/", json=body).raise_for_status()

    found = current_agreement(manager, "real")
    expect(page.locator(f"#live[data-revision='{found['revision']}'][data-current='true']")).to_be_visible()
    assert page.evaluate("window.neverReloaded")

    readings = exported(manager, "readings.csv")
    assert len(readings) == 816
    assert all([int(row[key]) for key in KEYS] == answers[row["rater"]][row["image"]] for row in readings)
    majority = {row["image"]: row for row in exported(manager, "consensus.csv", method="majority")}
    inferred = {row["image"]: row for row in exported(manager, "consensus.csv", method="dawid-skene")}
    default = {row["image"]: row for row in exported(manager, "consensus.csv")}
    assert inferred[names[0]]["lesion"] == "HAM_0006188"

    for column, key in enumerate(KEYS):
        votes = pd.DataFrame({rater: {name: answers[rater][name][column] for name in names} for rater in YEARS})
        fleiss = fleiss_kappa(aggregate_raters(votes.to_numpy())[0])
        assert found["questions"][key]["fleiss_kappa"]["value"] == pytest.approx(fleiss)
        expect(page.locator("#live")).to_contain_text(f"{fleiss:.2f}")
        assert {
            (pair["a"], pair["b"]): pair["value"] for pair in found["questions"][key]["cohen_kappa"]
        } == pytest.approx({(a, b): cohen_kappa_score(votes[a], votes[b]) for a, b in combinations(YEARS, 2)})

        present = votes.sum(axis=1)
        assert [int(majority[name][key]) for name in names] == np.where(
            present == 2, votes["ben"], present > 2
        ).tolist()

        clear = present[present != 2]
        assert [int(default[name][key]) for name in clear.index] == (clear > 2).tolist()
        assert {default[name][f"{key}_status"] for name in present[present == 2].index} <= {"split"}

        long = votes.rename_axis("task").reset_index().melt("task", var_name="worker", value_name="label")
        posterior = DawidSkene(n_iter=100, tol=-np.inf).fit_predict_proba(long).loc[names]
        assert [int(inferred[name][key]) for name in names] == posterior.idxmax(axis=1).tolist()
        stated = [float(inferred[name][f"{key}_probability"]) for name in names]
        assert stated == pytest.approx(posterior.max(axis=1).tolist(), abs=2e-3)
