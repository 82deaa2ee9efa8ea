"""Each fault is a context manager: broken on entry, and put right on exit as a restart policy or an operator would."""

import hashlib
from contextlib import contextmanager, suppress

import psutil

from annotations.images.models import picture_path
from concordance.pictures.cleaning import clean_image
from tests.factories import picture
from tests.installation import wait_until


@contextmanager
def web_killed(drill):
    """On one machine this takes the workers and the sweep too."""
    name = "serve" if "serve" in drill.site.processes else "web"
    drill.site.kill(name)
    yield
    drill.site.restart_ended()
    wait_until(drill.site.health)


@contextmanager
def pool_process_killed_in_a_recompute(drill):
    with drill.stopped_inside("recompute") as (process, _):
        process.kill()
    yield


@contextmanager
def idle_pool_processes_killed(drill):
    with drill.stopped_inside("recompute") as (process, _):
        for sibling in process.parent().children():
            if sibling != process:
                sibling.kill()
    yield


@contextmanager
def worker_killed_in_a_recompute(drill):
    with drill.stopped_inside("recompute") as (process, _):
        _kill_parent_alone(process)
    yield
    drill.site.restart_ended()


@contextmanager
def worker_killed_in_an_import(drill):
    with drill.stopped_inside("import", lambda: drill.start_import([picture() for _ in range(5)])) as (process, job):
        _kill_parent_alone(process)
    yield
    drill.site.restart_ended()
    assert drill.ended(job)["result"]["added"] == 5


def _kill_parent_alone(process):
    worker = process.parent()
    pool = worker.children()
    worker.kill()
    wait_until(lambda: not any(map(is_running, [worker, *pool])))


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def store_refuses_writes(drill):
    """Permissions do not stop root, so something else is put where the files would go."""
    store, content = drill.site.home / "files", picture()
    clean = clean_image(content)
    in_the_way = store / picture_path(hashlib.sha256(clean.content).hexdigest(), clean.extension)
    in_the_way.mkdir(parents=True)
    assert drill.upload(("refused.png", content)).status_code == 503
    job = drill.start_import([content])
    wait_until(lambda: "refused the write" in drill.job(job)["error"], every=0.25)
    yield
    in_the_way.rmdir()
    if drill.ended(job)["state"] == "failed":  # the fault outlasted its retries
        drill.boss.post(f"jobs/{job}/retry/").raise_for_status()
    assert drill.ended(job)["result"]["added"] == 1
    assert not list(store.rglob(".draft-*"))


@contextmanager
def redis_killed(drill):
    drill.site.redis.kill()
    yield
    drill.site.redis.start()


@contextmanager
def redis_hanging(drill):
    drill.site.redis.pause()
    yield
    drill.site.redis.resume()


@contextmanager
def postgres_killed(drill):
    drill.site.postgres.kill()
    yield
    drill.site.postgres.start()


ON_BOTH_PROFILES = (
    web_killed,
    pool_process_killed_in_a_recompute,
    idle_pool_processes_killed,
    worker_killed_in_a_recompute,
    worker_killed_in_an_import,
    store_refuses_writes,
)
IN_PRODUCTION = (*ON_BOTH_PROFILES, redis_killed, redis_hanging, postgres_killed)
STOPS_LABELLING = (web_killed, postgres_killed)
