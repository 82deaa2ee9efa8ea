"""The two-ground-truth experiment through the running product: its API, a real worker and DINOv2-small.

    python -m benchmarks.classifier_consensus [--seeds 8]

Four simulated raters label HAM10000's lesions as BCC or not, erring independently. With each seed one of them, in
turn, is set against the Dawid-Skene consensus in five folds, and both models are scored against the real diagnoses.
"""

import argparse
import csv
import shutil
from collections.abc import Iterable, Sequence

import httpx
import numpy as np
from scipy import stats

from annotations.database import batches
from benchmarks.classifier import CACHE, IMAGES, load
from concordance.learning.evaluation import auc
from concordance.tables import csv_chunks
from tests.installation import OneMachine, current_agreement, wait_until

RATERS = {"S1": (0.90, 0.90), "S2": (0.85, 0.80), "S3": (0.75, 0.85), "S4": (0.70, 0.70)}  # sensitivity, specificity


def start_study(client: httpx.Client, slug: str, protocol: object, pictures: Iterable[tuple[str, bytes]]) -> None:
    client.post("studies/", json={"slug": slug, "title": slug, "protocol": protocol}).raise_for_status()
    for batch in batches(pictures, 100):
        client.post(f"studies/{slug}/images/", files=[("files", file) for file in batch]).raise_for_status()


def send_table(client: httpx.Client, url: str, rows: Iterable[Sequence[object]]) -> None:
    client.post(url, files={"file": ("table.csv", b"".join(csv_chunks(rows)))}).raise_for_status()


def simulated_answers(truth: np.ndarray, random: np.random.Generator) -> dict[str, np.ndarray]:
    return {
        name: (random.random(truth.shape) < np.where(truth, sensitivity, 1 - specificity)).astype(int)
        for name, (sensitivity, specificity) in RATERS.items()
    }


def run_experiment(client: httpx.Client, slug: str, **plan: object) -> dict:
    number = client.post(f"studies/{slug}/experiments/", json=plan).raise_for_status().json()["number"]
    url = f"studies/{slug}/experiments/{number}/"
    wait_until(lambda: client.get(url).json()["job"]["state"] in ("done", "failed"), seconds=7200, every=2)
    found = client.get(url).json()
    assert found["results"], found["job"]["error"]
    return {**found, "predictions": list(csv.DictReader(client.get(f"{url}predictions.csv").text.splitlines()))}


def one_seed(client: httpx.Client, rows: list[dict[str, str]], seed: int) -> np.ndarray:
    """For the rater and for the consensus: the share of its labels that are right, its model's AUC and accuracy."""
    lesion_of = {row["image_id"]: row["lesion_id"] for row in rows}
    _, first, lesion = np.unique(list(lesion_of.values()), return_index=True, return_inverse=True)
    truth = np.array([row["dx"] == "bcc" for row in rows])
    # A rater gives every photograph of a lesion the same answer.
    said = {name: given[lesion] for name, given in simulated_answers(truth[first], np.random.default_rng(seed)).items()}
    readings = [(image, name, answer) for name in said for image, answer in zip(lesion_of, said[name], strict=True)]
    send_table(client, "studies/ham/labels/", [("image", "rater", "BCC"), *readings])
    current_agreement(client, "ham")
    agreed = {
        row["image"]: row["BCC"] for row in csv.DictReader(client.get("studies/ham/consensus.csv").text.splitlines())
    }

    rater = list(RATERS)[seed % len(RATERS)]
    plan = {"a": f"rater:{rater}", "b": "dawid-skene", "test_truth": "reference", "seed": seed}
    tested = [
        row for n in range(1, 6) for row in run_experiment(client, "ham", test_split=f"fold:{n}", **plan)["predictions"]
    ]
    assert len(tested) == len(rows)

    def column(name: str) -> np.ndarray:
        return np.array([float(row[name]) for row in tested])

    groups = [lesion_of[row["image"]] for row in tested]
    labels = {"a": said[rater] == 1, "b": np.array([agreed[image] == "1" for image in lesion_of])}
    figures = np.array(
        [
            (
                np.mean(labels[side] == truth),
                auc(column(f"{side}_probability"), column("truth"), groups).value,
                np.mean(column(f"{side}_answer") == column("truth")),
            )
            for side in "ab"
        ]
    )
    print(f"{seed:4}  {rater:5}  " + "    ".join(f"{one:.3f} {many:.3f}" for one, many in figures.T), flush=True)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8, help="at least 2; a multiple of 4 gives each rater equal turns")
    seeds = parser.parse_args().seeds
    rows, _ = load("ham10000", "metadata.csv")
    with OneMachine() as site:
        shutil.copytree(CACHE, site.home / "files", dirs_exist_ok=True)  # spares the worker computing them again
        client = site.add_users(boss={"admin": True})["boss"]
        pictures = ((path.name, path.read_bytes()) for path in sorted((IMAGES / "ham10000" / "images").iterdir()))
        start_study(client, "ham", {"questions": [{"key": "BCC"}], "diagnosis": "BCC"}, pictures)
        lesions = [(row["image_id"], row["lesion_id"]) for row in rows]
        send_table(client, "studies/ham/metadata/", [("image", "lesion"), *lesions])
        diagnoses = [(row["image_id"], int(row["dx"] == "bcc")) for row in rows]
        send_table(client, "studies/ham/reference/", [("image", "BCC"), *diagnoses])
        print(
            "Each pair is the rater's, then the consensus's.\nseed  rater  labels right   model AUC      model accuracy"
        )
        figures = np.array([one_seed(client, rows, seed) for seed in range(seeds)])

    for name, (one, many) in zip(("labels right", "model AUC", "model accuracy"), figures.T, strict=True):
        low, high = stats.ttest_rel(many, one).confidence_interval()
        print(
            f"{name}: {one.mean():.3f} to {many.mean():.3f}, gain {np.mean(many - one):+.3f} "
            f"(95% interval over seeds {low:+.3f} to {high:+.3f}); higher with {(many > one).sum()} of {seeds} seeds"
        )


if __name__ == "__main__":
    main()
