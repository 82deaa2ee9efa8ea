from tests.access.scene import MANAGERS, Route
from tests.factories import add_predictions, upload

PREDICTIONS = "image,PN\nimage1,1\nimage2,0\n"
PAGES = ("results", "results-version", "results-questions", "results-pairs", "results-raters", "compare", "gallery")


def prepare(scene):
    scene.predictions = add_predictions(study=scene.study, name="model", data=PREDICTIONS.encode(), actor=None)


def first(scene):
    return [scene.study.slug, 1]


def predictions(scene):
    return [scene.study.slug, scene.predictions.pk]


def table(scene):
    return {"file": upload("another.csv", PREDICTIONS)}


ROUTES = [
    *(Route(name, MANAGERS) for name in PAGES),
    Route("results-question", MANAGERS, args=first),
    Route("gallery-image", MANAGERS, args=first),
    Route("compare", MANAGERS, "POST", data=table),
    Route("remove-predictions", MANAGERS, "POST", predictions),
    Route("api:predictions", MANAGERS),
    Route("api:predictions", MANAGERS, "POST", data=table, multipart=True),
    Route("api:prediction-set", MANAGERS, "DELETE", predictions),
    Route("api:comparison", MANAGERS, data=lambda scene: {"a": "predictions:model", "b": "rater:rater"}),
]
