"""Two web servers and two workers of each kind, sharing nothing but PostgreSQL, Redis and a bucket."""

import hashlib
import io
import subprocess
import zipfile

import httpx
import pytest

from tests import compose
from tests.factories import picture
from tests.installation import Production, Stopped, wait_until
from tests.servers import HOST, free_port
from tests.shared_data import ROOT, unavailable
from tests.site.drill.scene import SETTINGS, SLUG, Drill
from tests.site.seaweed import BUCKET, Seaweed

pytestmark = [pytest.mark.production, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module")
def bucket():
    if not (Seaweed.available() and Production.available()):
        unavailable("SeaweedFS, PostgreSQL or Redis is not installed")
    with Seaweed() as running:
        yield running


@pytest.fixture(scope="module")
def drill(bucket):
    with Production(**SETTINGS, **bucket.environment) as site:
        port = free_port()
        site.start_service("web", "web-2", GUNICORN_CMD_ARGS=f"--bind={HOST}:{port}")
        for service in ("worker-live", "worker-long"):
            site.start_service(service, f"{service}-2")
        drill = Drill(site, images=12)
        drill.clients["ben"].base_url = f"http://{HOST}:{port}/api/v1/"
        yield drill


def test_the_web_servers_share_the_readings_and_the_pictures(drill, bucket):
    with drill.raters:
        wait_until(lambda: {one.rater for one in drill.raters.ledger} == set(drill.clients))
        drill.raters.wait_for_more(20)
    drill.verify()
    stored = {name.rpartition("/")[2] for name in bucket.names()}
    for one in drill.raters.ledger[-6:]:
        shown = drill.clients[one.rater].get(f"assignments/{one.assignment}/image/").raise_for_status()
        assert f"{hashlib.sha256(shown.content).hexdigest()}.png" in stored
    assert not (drill.site.home / "files").exists()
    assert httpx.get(f"{bucket.url}/{BUCKET}/{min(bucket.names())}", trust_env=False).status_code == 403


def test_the_workers_share_the_jobs_and_run_each_once(drill):
    jobs = drill.start_jobs(*["slow"] * 6)
    wait_until(lambda: all(drill.job(pk)["state"] == "running" for pk in jobs), every=0.5)
    (drill.site.home / "finish").touch()
    workers = {drill.site.processes[name].pid for name in ("worker-long", "worker-long-2")}
    assert {drill.ended(pk)["result"]["worker"] for pk in jobs} == workers
    assert sorted(map(int, (drill.site.home / "starts").read_text().split())) == jobs


def test_an_upload_passes_through_the_bucket_and_a_withdrawn_picture_leaves_it(drill, bucket):
    before = bucket.names()
    assert drill.ended(drill.start_import([picture()]))["result"]["added"] == 1
    assert sorted(name[:6] for name in bucket.names() - before if "uploads" not in name) == ["images", "thumbn"]
    drill.site.python(
        "from annotations.studies.models import Case\n"
        "from annotations.studies.services.images import withdraw_images\n"
        "image = Case.objects.latest('pk')\n"
        "withdraw_images(study=image.study, images=[image], actor=None)"
    )
    wait_until(lambda: bucket.names() == before, every=0.5)


def test_a_backup_taken_while_raters_submit_restores_on_one_machine(drill, tmp_path):
    number = drill.boss.post(f"studies/{SLUG}/releases/", json={"include_images": True}).json()["number"]
    address = f"studies/{SLUG}/releases/{number}.zip"
    release = wait_until(lambda: (got := drill.boss.get(address)).status_code == 200 and got.content, every=0.5)
    assert sum(name.endswith(".png") and "images/" in name for name in zipfile.ZipFile(io.BytesIO(release)).namelist())
    with drill.raters:
        drill.raters.wait_for_more()
        acknowledged = [one.submission_id for one in drill.raters.ledger]
        drill.site.manage("backup", tmp_path / "backup")
    with Stopped() as moved:
        moved.manage("restore", tmp_path / "backup")
        *stored, agrees = moved.python(
            "from annotations.studies.models import Assignment, Reading\n"
            "print(*Reading.objects.values_list('submission_id', flat=True))\n"
            "print(Assignment.objects.filter(stage='done').count() == Reading.objects.filter(is_current=True).count())"
        ).split()
        assert set(acknowledged) <= set(stored)
        assert agrees == "True"
        assert [path.read_bytes() for path in moved.home.glob("files/releases/*/*")] == [release]
        assert len(list(moved.home.glob("files/images/*/*"))) == 12


def test_the_health_checks_of_compose_follow_their_services(drill):
    def healthy(name):
        command = compose.health_command(name, web_port=drill.site.port)
        return subprocess.run(command, cwd=ROOT, env=drill.site.env, capture_output=True).returncode == 0

    wait_until(lambda: healthy("scheduler"))
    drill.site.kill("scheduler")
    for name in ("web", "worker-live", "worker-long"):
        wait_until(lambda name=name: healthy(name))
    drill.site.kill("web")
    assert not healthy("web")
    wait_until(lambda: not healthy("scheduler"), every=3)
    drill.site.restart_ended()
    wait_until(drill.site.health)


def test_without_the_bucket_uploads_are_refused_and_labelling_carries_on(drill, bucket, tmp_path):
    bucket.kill()
    assert drill.upload(("refused.png", picture())).status_code == 503
    with drill.raters:
        drill.raters.wait_for_more()
    drill.verify()
    refused = drill.site.manage("backup", tmp_path / "backup", check=False)
    assert refused.stderr.startswith("CommandError: The file store cannot be used")
    assert not list(tmp_path.iterdir())
