"""Short ways to set a scene, through the product's own services."""

import io
import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from unittest import mock

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone
from PIL import Image
from rest_framework.test import APIClient

from annotations.accounts import services as accounts
from annotations.accounts.models import User
from annotations.jobs import run, runner
from annotations.jobs.models import OPEN_STATES, Job
from annotations.studies import imports
from annotations.studies.services import assignments, images, members, readings, studies
from concordance import BCC_PROTOCOL
from tests.shared_data import ROOT

PASSWORD = "a long test password"
RECONSTRUCTED = ROOT / "consensus_app" / "demo" / "data"
ALL_ABSENT = dict.fromkeys(BCC_PROTOCOL.keys, 0)

picture_seeds = itertools.count(10_000)


def make_user(name, **options):
    return User.objects.filter(username=name).first() or accounts.create_user(
        username=name, password=PASSWORD, **options
    )


def make_study(slug="bcc", *, protocol=BCC_PROTOCOL, pictures=0, **settings):
    """Its manager is the user `manager`."""
    manager = make_user("manager", creates_studies=True)
    study = studies.create_study(slug=slug, title=f"Study {slug}", protocol=protocol, actor=manager, **settings)
    if pictures:
        add_pictures(study, [f"image{number}" for number in range(1, pictures + 1)])
    return study


def add_member(study, name, role="rater", years=None):
    return members.add_member(study=study, user=make_user(name), role=role, years=years, actor=None)


def picture(seed=None, size=(48, 36), format="PNG"):
    """A small picture of noise, different for each seed."""
    rng = np.random.default_rng(next(picture_seeds) if seed is None else seed)
    buffer = io.BytesIO()
    Image.fromarray(rng.integers(0, 256, (size[1], size[0], 3), dtype=np.uint8)).save(buffer, format)
    return buffer.getvalue()


def add_pictures(study, names, training=False):
    return images.add_images(
        study=study, sources=[(f"{name}.png", picture) for name in names], actor=None, training=training
    )


def upload(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def import_labels(study, table, **options):
    data = table.encode() if isinstance(table, str) else table
    return imports.import_labels(study=study, data=data, actor=None, **options)


def add_predictions(*, study, name, data, actor):
    options = imports.Options(name=name)
    record = imports.import_table(study=study, purpose="predictions", data=data, actor=actor, options=options)
    return record.prediction_sets.earliest("pk")


def reconstructed_study(slug="bcc"):
    """The reconstructed 204 × 4 labels and biopsies, without pictures, with current results."""
    study = make_study(slug)
    import_labels(study, (RECONSTRUCTED / "labels.csv").read_bytes())
    imports.import_reference(study=study, data=(RECONSTRUCTED / "biopsy.csv").read_bytes(), actor=None)
    run_jobs()
    return study


def next_assignment(member):
    return next(iter(assignments.next_assignments(member=member).assignments), None)


def submit(assignment, **answers):
    """A BCC reading: everything is absent but what is named."""
    return readings.submit_reading(assignment=assignment, answers={**ALL_ABSENT, **answers})


def read_all(member, answers=lambda image: {}):
    """Read until finished. Returns the assignments, in order."""
    done = []
    while assignment := next_assignment(member):
        submit(assignment, **answers(assignment.image))
        done.append(assignment)
    return done


def run_jobs():
    """Do here and now what workers would. Returns how many runs that took."""
    for runs in itertools.count():
        due = Job.objects.filter(state__in=OPEN_STATES, due_at__lte=timezone.now()).order_by("pk").first()
        if due is None:
            return runs
        # A heartbeat has its own connection, which would only wait for the test's open transaction.
        with mock.patch.object(run, "HEARTBEAT_SECONDS", 3600) if connection.in_atomic_block else nullcontext():
            runner.run_job(due.pk)


def client_for(user):
    """Signed in by cookie, for pages and the API. `user` is a User, a username, or None."""
    client = APIClient()
    if user is not None:
        client.force_login(make_user(user) if isinstance(user, str) else user)
    return client


def body(response):
    return b"".join(response.streaming_content) if response.streaming else response.content


def without_tokens(html):
    """A page without its random tokens, which may spell any short word by chance."""
    return re.sub(r"[A-Za-z0-9_-]{22,}", "", html)


def at_once(*calls):
    """Start the calls together, each in a thread with its own connection. Needs `transactional_db`."""
    barrier = threading.Barrier(len(calls))

    def call(function):
        barrier.wait()
        try:
            return function()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(call, calls))
