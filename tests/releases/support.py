"""Make a release, and open it."""

import csv
import io
import zipfile

import pyarrow.parquet as pq

from annotations.releases import services
from tests.factories import body, client_for, make_user, run_jobs


def build(study, **options):
    release = services.request_release(study=study, actor=make_user("manager"), **options)
    run_jobs()
    release.refresh_from_db()
    assert release.built_at, release.job.error
    return release


def fetch(release):
    return client_for("manager").get(f"/api/v1/studies/{release.study.slug}/releases/{release.number}.zip")


def opened(release):
    return zipfile.ZipFile(io.BytesIO(body(fetch(release))))


def readable(content):
    """A Parquet file's values, which its compression would hide from a search. Any other file as it is."""
    return repr(pq.read_table(io.BytesIO(content)).to_pylist()).encode() if content.startswith(b"PAR1") else content


def rows_of(release, name):
    return list(csv.DictReader(io.StringIO(opened(release).read(name).decode())))
