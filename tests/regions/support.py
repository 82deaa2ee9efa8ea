"""Rectangles as marks, and a study in which they are drawn."""

import io
import json
import zipfile

import numpy as np
from PIL import Image
from pycocotools import mask as coco

from annotations.studies.services import readings
from concordance.protocol import Protocol, Question
from tests import factories

SIZE = (36, 48)  # of the factories' pictures
PROTOCOL = Protocol(
    (
        Question("dots", "region", criterion=True, label="Dots"),
        Question("veil", "region", criterion=True, label="Veil"),
        Question("ulcer", criterion=True, label="Ulcer"),
    )
)
ABSENT = dict.fromkeys(PROTOCOL.keys, 0)
API = "/api/v1/studies/bcc/"


def box(left, top, right, bottom, size=SIZE):
    marked = np.zeros(size, bool)
    marked[top:bottom, left:right] = True
    return marked


def rle(marked):
    encoded = coco.encode(np.asfortranarray(marked, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def pixels(encoded):
    return coco.decode({"size": encoded["size"], "counts": encoded["counts"]}).astype(bool)


def png(marked):
    file = io.BytesIO()
    Image.fromarray(marked).save(file, "PNG")
    return file.getvalue()


def in_png(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("L"))


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return file.getvalue()


def draw(assignment, **marked):
    answers = ABSENT | dict.fromkeys(marked, 1)
    return readings.submit_reading(assignment=assignment, answers=answers, marks={k: rle(v) for k, v in marked.items()})


def drawn_study(pictures=2):
    """On every image ana, ben and cai draw Dots as boxes of 10 × 10, each 2 further right."""
    study, done = factories.make_study(protocol=PROTOCOL, pictures=pictures), {}
    for place, name in enumerate(("ana", "ben", "cai")):
        member = factories.add_member(study, name)
        while assignment := factories.next_assignment(member):
            draw(assignment, dots=box(2 * place, 0, 10 + 2 * place, 10))
            done[name, assignment.image.number] = assignment
    factories.run_jobs()
    study.refresh_from_db()
    return study, done


def import_file(content, name="marks.zip", slug="bcc", **options):
    """The finished job."""
    client = factories.client_for("manager")
    sent = {"files": factories.upload(name, content), **options}
    started = client.post(f"/api/v1/studies/{slug}/marks/", sent, format="multipart")
    assert started.status_code == 202, started.json()
    factories.run_jobs()
    return client.get(f"/api/v1/jobs/{started.json()['id']}/").json()
