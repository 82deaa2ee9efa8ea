"""A throwaway installation inside this process, and studies of simulated raters at any size.

`python -m tests.servers python -m benchmarks.NAME` runs a benchmark on PostgreSQL and Redis instead of SQLite.
"""

import io
import json
import os
import tempfile
from contextlib import contextmanager

import django
import numpy as np
from PIL import Image

PREVALENCE = np.array([0.1, 0.35, 0.3, 0.16, 0.14, 0.06, 0.5, 0.8])  # of the BCC protocol's questions


@contextmanager
def throwaway_site():
    """Sets Django up on an empty database. Import the product's models and services inside the block."""
    with tempfile.TemporaryDirectory(prefix="dermconsensus-benchmark-") as folder:
        os.environ.update(DERMCONSENSUS_HOME=folder, DJANGO_SETTINGS_MODULE="consensus_app.settings")
        os.environ["DERMCONSENSUS_HOSTS"] = "testserver"
        from consensus_app import home

        home.prepare()
        django.setup()
        from django.db import connection

        from annotations.database import require_schema

        require_schema()
        yield connection.vendor


def simulated_table(images, raters, per_image, seed=0):
    """A label table: each image is read by `per_image` of the raters, who each err in their own way."""
    rng = np.random.default_rng(seed)
    truth = rng.random((images, len(PREVALENCE))) < PREVALENCE
    sensitivity = rng.uniform(0.65, 0.95, (raters, len(PREVALENCE)))
    specificity = rng.uniform(0.85, 0.99, (raters, len(PREVALENCE)))
    chosen = np.argsort(rng.random((images, raters), dtype=np.float32), axis=1)[:, :per_image]
    image, rater = np.repeat(np.arange(images), per_image), chosen.ravel()
    marks = rng.random((len(image), len(PREVALENCE))) < np.where(
        truth[image], sensitivity[rater], 1 - specificity[rater]
    )
    rows = zip(image.tolist(), rater.tolist(), marks.astype(int).tolist(), strict=True)
    lines = (f"image{i + 1},rater{r + 1},{','.join(map(str, answers))}\n" for i, r, answers in rows)
    return ("image,rater,PN,UL,BO,MG,ML,SW,AT,BCC\n" + "".join(lines)).encode()


def big_study(slug, images, raters=4, per_image=None, *, pictures=False, **settings):
    """A BCC study managed by the user `manager`, with imported readings by `rater1`, `rater2`...

    With `pictures` every image can be handed out. Their files are all links to one picture.
    """
    from django.db import connection, transaction

    from annotations.accounts.models import User
    from annotations.accounts.services import create_user
    from annotations.studies import imports
    from annotations.studies.services import studies
    from concordance import BCC_PROTOCOL

    manager = User.objects.filter(username="manager").first() or create_user(username="manager", creates_studies=True)
    study = studies.create_study(
        slug=slug, title=f"{images:,} images", protocol=BCC_PROTOCOL, actor=manager, **settings
    )
    with transaction.atomic():  # so that it does not pause for raters
        imports.import_labels(study=study, data=simulated_table(images, raters, per_image or raters), actor=None)
    if pictures:
        _give_pictures(study)
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # as autovacuum soon would
    study.refresh_from_db()
    return study


def _give_pictures(study):
    from django.conf import settings

    from annotations.database import insert_rows
    from annotations.images.models import ImageFile
    from annotations.images.services import store_image
    from annotations.studies.models import Picture
    from annotations.studies.services import counts
    from annotations.studies.services.revisions import locked

    buffer = io.BytesIO()
    Image.frombytes("L", (341, 256), os.urandom(341 * 256)).save(buffer, "JPEG")
    first = store_image(buffer.getvalue())
    with locked(study.pk) as fresh:
        rows = ((first.pk + n, f"{first.pk + n:064x}"[::-1]) for n in range(1, fresh.last_number))
        insert_rows(
            ImageFile, ("id", "sha256"), rows, {"extension": "jpg", "width": 341, "height": 256, "size": first.size}
        )
        files = ((pk, first.pk + number - 1) for pk, number in fresh.images.values_list("pk", "number"))
        insert_rows(Picture, ("case_id", "file_id"), files, {"study": fresh})
        fresh.images.update(picture_count=1)
        counts.count_images(fresh)
        counts.count_readings(fresh)
    _reset_sequence(ImageFile)
    for file in ImageFile.objects.filter(pk__gt=first.pk).iterator():
        for link, target in ((file.path, first.path), (file.thumbnail_path, first.thumbnail_path)):
            (settings.MEDIA_ROOT / link).parent.mkdir(exist_ok=True)
            (settings.MEDIA_ROOT / link).symlink_to(settings.MEDIA_ROOT / target)


def _reset_sequence(model):
    from django.core.management.color import no_style
    from django.db import connection

    for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
        connection.cursor().execute(statement)


def sign_raters_in(study):
    """Give each imported rater a login. Returns an API token by name, the manager's among them."""
    from annotations.accounts.models import User
    from annotations.accounts.services import create_user, issue_token

    tokens = {}
    for member in study.members.order_by("pk"):
        member.user = User.objects.filter(username=member.name).first() or create_user(username=member.name)
        member.save()
        tokens[member.name] = issue_token(user=member.user, name="benchmark")
    return tokens


def seed(site, slug, images, raters, per_image, **settings):
    """Build such a study in a running installation (see tests/installation.py). Returns `sign_raters_in`'s tokens."""
    study = f"big_study({slug!r}, {images}, {raters}, {per_image}, pictures=True, **{settings!r})"
    code = f"from benchmarks.big_study import *; print(json.dumps(sign_raters_in({study})))"
    return json.loads(site.python(code))
