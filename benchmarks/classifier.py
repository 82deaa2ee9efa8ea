"""The classifier on real images, in five folds that never divide a lesion.

    python -m benchmarks.classifier [ham10000] [isic-features]

Each fold's palette, components, penalty, calibration and threshold come from its training images alone. The first
run computes the features, at about 0.3 s an image; later runs read them from the user's cache folder.
"""

import csv
import sys
import time
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from concordance.intervals import Estimate, wilson
from concordance.learning.backbone import Backbone
from concordance.learning.evaluation import auc, auc_gain
from concordance.learning.features import Features, no_progress
from concordance.learning.folders import Workbench, image_files
from concordance.learning.settings import Settings
from concordance.learning.splits import assign_folds, linked_groups
from concordance.learning.targets import Targets
from concordance.learning.training import train
from concordance.protocol import Protocol, Question
from concordance.tables import image_key

IMAGES = Path(__file__).resolve().parents[2] / "shared" / "data" / "images"
CACHE = user_cache_path("dermconsensus") / "benchmarks"
WIDTH = 384  # DINOv2-small's channels
ISIC_BASELINE = {
    "pigment_network": 0.63,
    "globules": 0.68,
    "streaks": 0.76,
    "negative_network": None,
    "milia_like_cyst": None,
}


def load(name: str, table: str) -> tuple[list[dict[str, str]], Features]:
    rows = list(csv.DictReader((IMAGES / name / table).read_text().splitlines()))
    files = {image_key(entry.name): entry for entry in image_files(IMAGES / name / "images")}
    found = Workbench(CACHE, no_progress, sys.exit).features([files[row["image_id"]] for row in rows], Backbone())
    return rows, Features.join([picture.features for picture in found])


def cross_validate(
    features: Features, truth: dict[str, np.ndarray], groups: np.ndarray, strata: list
) -> dict[str, np.ndarray]:
    """Each variant's probabilities, images × questions, from the fold that left the image out."""
    answers = np.column_stack(list(truth.values())).astype(float)
    targets = Targets(Protocol(tuple(map(Question, truth))), answers, answers)
    folds = np.array(assign_folds(groups.tolist(), 5, strata=strata))
    found = {name: np.empty(answers.shape) for name in ("model", "with colour", "without colour", "plain")}
    # The last layer's class token and mean patch, from one centre view.
    plain = features.pooled[:, 1, -4 * WIDTH : -2 * WIDTH].astype(float)
    backbone, seconds = Backbone(), []
    for fold in range(5):
        test, rest = folds == fold, folds != fold
        for name, colour in (("without colour", False), ("with colour", True), ("model", None)):
            started = time.process_time()
            model = train(features[rest], targets[rest], groups[rest].tolist(), backbone, Settings(colour=colour))
            found[name][test] = model.probabilities(features[test])
        print(
            "  validation chose colour for:", [key for key, found in model.card["questions"].items() if found["colour"]]
        )
        seconds.append(time.process_time() - started)
        for column in range(len(truth)):
            baseline = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=1000))
            baseline.fit(plain[rest], answers[rest, column])
            found["plain"][test, column] = baseline.predict_proba(plain[test])[:, 1]
    print(f"  training from cached features: {np.mean(seconds):.1f} s of CPU a fold")
    return found


def shown(estimate: Estimate) -> str:
    return f"{estimate.value:.3f} ({estimate.ci[0]:.3f} to {estimate.ci[1]:.3f})"


def report(found: dict[str, np.ndarray], column: int, truth: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    for name, chances in found.items():
        area, accuracy = (
            auc(chances[:, column], truth, groups),
            wilson(((chances[:, column] >= 0.5) == truth).sum(), len(truth)),
        )
        brier = np.mean((chances[:, column] - truth) ** 2)
        print(f"  {name:15} AUC {shown(area)}  accuracy {shown(accuracy)}  Brier {brier:.3f}")
        if name == "model":
            figures = area.value, accuracy.value
    gain = auc_gain(found["without colour"][:, column], found["with colour"][:, column], truth, groups)
    print(f"  colour adds {gain.value:+.4f} AUC ({gain.ci[0]:+.4f} to {gain.ci[1]:+.4f})")
    return figures


def ham10000() -> bool:
    rows, features = load("ham10000", "metadata.csv")
    diagnosis = np.array([row["dx"] for row in rows])
    groups = np.array(linked_groups([row["image_id"] for row in rows], [row["lesion_id"] for row in rows]))
    figures = []
    for title, kept in (("all", diagnosis != ""), ("nevus", np.isin(diagnosis, ["bcc", "nv"]))):
        print(f"HAM10000, BCC against {title}: {kept.sum()} images of {len(set(groups[kept]))} lesions")
        truth = diagnosis[kept] == "bcc"
        found = cross_validate(features[kept], {"BCC": truth}, groups[kept], diagnosis[kept].tolist())
        figures.append(report(found, 0, truth, groups[kept]))
    print(f"BCC against all: AUC {figures[0][0]:.3f} (target 0.95, baseline 0.938)")
    print(f"BCC against nevus: accuracy {figures[1][1]:.3f} (target 0.95, baseline 0.933)")
    return min(figures[0][0], figures[1][1]) >= 0.95


def isic_features() -> bool:
    rows, features = load("isic-features", "labels.csv")
    groups = np.array(linked_groups([row["image_id"] for row in rows]))
    truth = {key: np.array([row[key] == "1" for row in rows]) for key in ISIC_BASELINE}
    print(f"ISIC dermoscopic features: {len(rows)} lesions")
    found = cross_validate(features, truth, groups, list(zip(*truth.values(), strict=True)))
    for column, (key, baseline) in enumerate(ISIC_BASELINE.items()):
        print(f"{key}: {truth[key].sum()} positive, baseline AUC {baseline or 'not measured'}")
        report(found, column, truth[key], groups)
    return True


if __name__ == "__main__":
    parts = {"ham10000": ham10000, "isic-features": isic_features}
    met = [parts[name]() for name in sys.argv[1:] or parts]
    sys.exit(not all(met))
