from annotations.studies.services import readings, studies
from tests.access.scene import MANAGERS, Route
from tests.factories import ALL_ABSENT, run_jobs, upload
from tests.regions.support import box, png, rle, zipped

ADJUDICATORS = MANAGERS | {"adjudicator"}
PAGES = ("regions", "regions-version", "regions-gallery", "import-marks")


def prepare(scene):
    located = studies.with_located(scene.study.protocol, ["PN"])
    studies.set_protocol(study=scene.study, protocol=located, actor=scene.users["manager"])
    for member in scene.study.members.filter(is_rater=True):
        assignment = member.assignments.get(image__number=1)
        readings.submit_reading(
            assignment=assignment, answers=ALL_ABSENT | {"PN": 1}, marks={"PN": rle(box(0, 0, 9, 9))}
        )
    run_jobs()


def first(scene):
    return [scene.study.slug, 1]


def feature(scene):
    return [scene.study.slug, 1, 1]


def marks(scene):
    return {"files": upload("marks.zip", zipped({"image1/eva/PN.png": png(box(0, 0, 4, 4))})), "unknown": "refuse"}


ROUTES = [
    *(Route(name, MANAGERS) for name in (*PAGES, "api:regions", "api:marks-json", "api:masks-zip")),
    Route("regions-question", MANAGERS, args=first),
    Route("regions-feature", MANAGERS, args=feature),
    Route("regions-queue", ADJUDICATORS),
    Route("decide-region", ADJUDICATORS, args=feature),
    Route("decide-region", ADJUDICATORS, "POST", feature, lambda scene: {"basis": "majority"}),
    Route("locate", MANAGERS, "POST", data=lambda scene: {"question": "UL"}),
    Route("import-marks", MANAGERS, "POST", data=marks),
    Route("api:marks", MANAGERS, "POST", data=marks, multipart=True),
    Route("api:image-regions", ADJUDICATORS, args=first),
    Route("api:image-regions", ADJUDICATORS, "POST", first, lambda scene: {"question": "PN", "basis": "majority"}),
    Route("api:region-overlay", ADJUDICATORS, args=feature),
    Route("api:region-overlay", MANAGERS, args=feature, data=lambda scene: {"layer": "raters"}),
]
