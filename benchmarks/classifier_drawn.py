"""The seven BCC criteria through the running product, on the demo's synthetic drawings with simulated raters.

    python -m benchmarks.classifier_drawn

No public images have these labels. This shows that the path works, and says nothing of accuracy on skin.
"""

import numpy as np

from benchmarks.classifier_consensus import run_experiment, send_table, simulated_answers, start_study
from concordance import BCC_PROTOCOL
from concordance.learning.evaluation import auc
from consensus_app.demo.drawing import draw_lesion
from tests.installation import OneMachine

COUNT = 160
KEYS = BCC_PROTOCOL.keys


def main() -> None:
    random = np.random.default_rng(0)
    bcc = random.random(COUNT) < 0.6
    network = random.random(COUNT) < np.where(bcc, 0.1, 0.8)
    others = random.random((COUNT, 6)) < np.where(bcc, 0.4, 0.1)[:, None]
    truth = np.column_stack([network, others, bcc])
    names = [f"drawing{number}" for number in range(COUNT)]
    pictures = (
        (
            f"{name}.jpg",
            draw_lesion([key for key, shown in zip(KEYS[:7], row, strict=False) if shown], bcc=row[7], seed=n),
        )
        for n, (name, row) in enumerate(zip(names, truth, strict=True))
    )
    readings = [
        (name, rater, *row)
        for rater, answers in simulated_answers(truth, random).items()
        for name, row in zip(names, answers.tolist(), strict=True)
    ]
    with OneMachine() as site:
        client = site.add_users(boss={"admin": True})["boss"]
        start_study(client, "drawn", "bcc", pictures)
        send_table(client, "studies/drawn/labels/", [("image", "rater", *KEYS), *readings])
        found = run_experiment(client, "drawn", a="rater:S2", b="dawid-skene", test_percent=30)

    results = found["results"]
    print(f"{results['training_images']} synthetic drawings for training, {results['test_images']} for the test")
    print("Against what was drawn:\nquestion  AUC from S2  AUC from the consensus  disagreements")
    for column, key in enumerate(KEYS):
        rows = [row for row in found["predictions"] if row["question"] == key]
        tested = [row["image"] for row in rows]
        drawn = truth[[names.index(name) for name in tested], column]
        one, many = (
            auc(np.array([float(row[f"{side}_probability"]) for row in rows]), drawn, tested).value for side in "ab"
        )
        print(f"{key:8}  {one:11.3f}  {many:22.3f}  {results['comparison']['questions'][key]['disagreements']:13}")
    print("Hamming distances from 0:", results["comparison"]["hamming"]["histogram"])


if __name__ == "__main__":
    main()
