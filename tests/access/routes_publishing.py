from annotations.releases.services import request_release
from tests.access.scene import MANAGERS, Route
from tests.factories import run_jobs


def prepare(scene):
    for _ in range(2):
        request_release(study=scene.study, actor=None)
    run_jobs()


def one(scene):
    return [scene.study.slug, 1]


def two(scene):
    return [scene.study.slug, 2, 1]


ROUTES = [
    Route("publish", MANAGERS),
    Route("publish", MANAGERS, "POST", data=lambda scene: {"validation_percent": 10, "test_percent": 10}),
    Route("release", MANAGERS, args=one),
    Route("report", MANAGERS),
    Route("report-file", MANAGERS),
    Route("report-figures", MANAGERS),
    Route("api:releases", MANAGERS),
    Route("api:releases", MANAGERS, "POST"),
    Route("api:release", MANAGERS, args=one),
    Route("api:release-zip", MANAGERS, args=one),
    Route("api:release-key", MANAGERS, args=one),
    Route("api:release-changes", MANAGERS, args=two),
]
