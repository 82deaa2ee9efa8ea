"""A study in which one drawn image carries planted names, and a search of all stored bytes for them."""

import gzip
import io
import subprocess
import tarfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection
from PIL import Image

from annotations.consensus.services import decide
from annotations.releases.services import request_release
from annotations.studies import imports, mixed_uploads
from annotations.studies.services import images, readings
from consensus_app.backup import saving
from consensus_app.demo.drawing import draw_lesion
from tests import factories
from tests.factories import add_predictions
from tests.installation import wait_until
from tests.releases.support import readable

NAME, ALIAS, LESION, PATIENT = "Zyxwell_Quorin_1956", "Vorquil copy (2)", "LES-qq7731", "PAT-zq4490"
TYPED = {"site": "07700900461", "reason": "Jubjubreason", "comment": "Borogovecomment", "decision": "Mimsydecision"}
PLANTED = (NAME, ALIAS, LESION, PATIENT, *TYPED.values())
METADATA = f"""image,lesion,patient,site
{NAME}.jpg,{LESION},{PATIENT},{TYPED["site"]}
awaited,,{PATIENT},
other1,L1,P1,
"""
BIOPSIES = f"image,BCC\n{NAME},1\nother1,0\n"
LABELS = f"image,rater,PN,comment\n{NAME},D1,1,{TYPED['comment']}\nother1,D1,0,\n"
PREDICTIONS = f"image,PN\n{NAME},1\nother1,0\n"


def drawing(seed=0):
    return draw_lesion(["UL"], bcc=True, seed=1000 + seed, size=(400, 300))


def resaved(data, file_format, scale=1, turn=None, **options):
    picture, buffer = Image.open(io.BytesIO(data)), io.BytesIO()
    picture = picture.resize((round(picture.width * scale), round(picture.height * scale)))
    (picture if turn is None else picture.transpose(turn)).save(buffer, file_format, **options)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def offer(study, content, name="offered.jpg"):
    return images.add_images(study=study, sources=[(name, lambda: content)], actor=None)


def send_zip(study, files, name="pictures.zip"):
    upload = factories.upload(name, files if isinstance(files, bytes) else zipped(files))
    return mixed_uploads.upload_files(study=study, files=[upload], actor=factories.make_user("manager"))[1][0]


def plant(study):
    """Returns the image, once its names have been everywhere that a study's work takes them."""
    manager = factories.make_user("manager")
    factories.add_pictures(study, ["other1", "other2"])
    send_zip(study, {f"a/{NAME}.jpg": drawing(), f"b/{ALIAS}.jpg": drawing()}, name=f"{NAME}.zip")
    factories.run_jobs()
    wait_until(study.images.filter(name=NAME).exists)  # a real worker may have taken the job
    image, other = (study.images.prefetch_related("pictures__file").get(name=name) for name in (NAME, "other2"))
    imports.import_metadata(study=study, data=METADATA.encode(), actor=manager)
    imports.import_reference(study=study, data=BIOPSIES.encode(), actor=manager)
    factories.import_labels(study, LABELS)
    add_predictions(study=study, name=f"with {NAME}", data=PREDICTIONS.encode(), actor=manager)
    rater = factories.add_member(study, "ana")
    while assignment := factories.next_assignment(rater):
        comment = TYPED["comment"] if assignment.image == image else f"Like {NAME}, of {PATIENT.lower()}"
        readings.submit_reading(assignment=assignment, answers=factories.ALL_ABSENT, comment=comment)
    decide(image=image, question="PN", answer=1, reason=TYPED["decision"], actor=manager)
    decide(image=other, question="PN", answer=1, reason=f"As in {LESION}", actor=manager)
    for excluded, reason in ((image, TYPED["reason"]), (other, f"Same as {NAME}.jpg")):
        images.exclude_image(image=excluded, reason=reason, actor=manager)
        images.restore_image(image=excluded, actor=manager)
    for pictures in (True, False):
        request_release(study=study, actor=manager, include_images=pictures, description=f"Has {NAME}")
    factories.run_jobs()
    return image


def unpacked(place, data):
    """The bytes, and whatever is packed inside them, however deep."""
    yield place, data
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from unpacked(f"{place}:{name}", archive.read(name))
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            for member in archive:
                yield from unpacked(f"{place}:{member.name}", archive.extractfile(member).read())
    elif data.startswith(b"PAR1"):
        yield place, readable(data)
    elif data.startswith(b"\x1f\x8b"):
        yield from unpacked(place, gzip.decompress(data))
    else:
        with suppress(zlib.error):
            yield from unpacked(place, zlib.decompress(data))


def _stored_bytes():
    saving.save(settings.HOME / "backup.tar")
    for path in settings.HOME.rglob("*"):
        if path.is_file():
            yield from unpacked(str(path.relative_to(settings.HOME)), path.read_bytes())
    (settings.HOME / "backup.tar").unlink()
    if connection.vendor == "sqlite":
        yield from _database_files(Path(connection.settings_dict["NAME"]))
    for model in apps.get_models():
        for row in model._base_manager.values_list():
            for value in row:
                data = bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode()
                yield from unpacked(model._meta.db_table, data)
    for session in Session.objects.all():
        yield "session", str(session.get_decoded()).encode()


def _database_files(database):
    """Another process reads them: closing a file here would drop SQLite's locks on it."""
    for path in database.parent.glob(f"{database.name}*"):
        yield path.name, subprocess.run(["cat", path], capture_output=True, check=True).stdout


def traces(*pictures, names=PLANTED):
    """Where a planted name, or a piece of one of these pictures, is: in the data folder, the database or a backup."""
    needles = {name: name.lower().encode() for name in names}
    needles |= {f"picture {at}": data[len(data) // 2 :][:64].lower() for at, data in enumerate(pictures)}
    found = set()
    for place, data in _stored_bytes():
        folded = data.lower()
        found |= {(place, label) for label, needle in needles.items() if needle in folded}
    return found
