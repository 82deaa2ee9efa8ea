"""Studies for the pages of results, and ways to read those pages."""

import lxml.html
import numpy as np

from annotations.studies import imports
from concordance.protocol import Protocol, Question
from tests.factories import add_member, client_for, import_labels, make_study, run_jobs

MIXED = Protocol(
    (
        Question("dots", criterion=True, label="Dots <script>alert(1)</script>"),
        Question("a/b & c", criterion=True),
        Question("never", criterion=True),
        Question("grade", "ordinal", ("mild", "moderate", "severe")),
        Question("dx", "nominal", ("nevus", "melanoma", "other: rare")),
    ),
    diagnosis="dx",
)
RATERS = ("R1", "R2", "R&3", "R:4")


def mixed_study(images=60, **settings):
    """Simulated raters, with gaps, "cannot assess", repeats, a reference, and a rater `idle` who has read nothing."""
    rng = np.random.default_rng(1)
    study = make_study("mixed", protocol=MIXED, **settings)
    add_member(study, "idle")
    rows, reference = ["image,rater," + ",".join(MIXED.keys)], ["image,dx"]
    for image in range(images):
        truth = {question.key: rng.choice(question.levels) for question in MIXED.questions}
        reference += [f"case{image},{truth['dx']}"] * (image % 2)
        for rater in RATERS:
            for _occasion in range(rng.choice([0, 1, 2], p=[0.25, 0.6, 0.15])):
                given = {
                    q.key: rng.choice([truth[q.key], rng.choice(q.levels), "?"], p=[0.6, 0.33, 0.07])
                    for q in MIXED.questions
                }
                rows.append(",".join([f"case{image}", rater, *{**given, "never": "0"}.values()]))
    import_labels(study, "\n".join(rows), with_repeats=True)
    imports.import_reference(study=study, data="\n".join(reference).encode(), actor=None)
    run_jobs()
    study.refresh_from_db()
    return study


def html(url, user="manager", **options):
    response = client_for(user).get(url, **options)
    assert response.status_code == 200
    return lxml.html.fromstring(response.content.decode())


def text(element):
    return " ".join(element.text_content().split())


def table(page, caption):
    """The cells of the table whose caption starts so, by row label."""
    [found] = [table for table in page.iter("table") if text(table).startswith(caption)]
    return {text(row[0]).partition(" n = ")[0]: list(row[1:]) for row in found.find("tbody")}


def value(cell):
    return text(cell).removeprefix("▼ ").split()[0]


def images_behind(cell):
    return images_at(cell.find("a").get("href"))


def images_at(url):
    return int(html(url).xpath("//h2/@data-count")[0])
