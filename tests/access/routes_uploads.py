from annotations.jobs.models import Job
from annotations.studies.services.uploads import ARCHIVE_JOB
from tests.access.scene import MANAGERS, Route


def finished_upload(scene):
    result = {"added": 1, "duplicates": 0, "rejected": [], "duplicate_files": []}
    job = Job.objects.create(kind=ARCHIVE_JOB, subject=scene.study.subject, state="done", title="a.zip", result=result)
    return [scene.study.slug, job.pk]


ROUTES = [
    Route("upload-report", MANAGERS, "GET", finished_upload),
    *(Route(name, MANAGERS) for name in ("waiting-rows", "api:images-unmatched")),
]
