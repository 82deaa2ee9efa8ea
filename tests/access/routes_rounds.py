from annotations.rounds.opening import open_round
from annotations.studies import imports
from annotations.studies.services import panels
from tests.access.scene import MANAGERS, Route

PAGES = ("shown", "rounds", "new-round", "size-plan", "wording", "copy-study", "group-pictures", "panels")
RESULTS = ("results-accuracy", "results-rounds", "results-subgroups", "api:readers", "api:rounds")


def prepare(scene):
    study, manager = scene.study, scene.users["manager"]
    imports.import_reference(study=study, data=b"image,BCC\nimage1,1\nimage2,0\nimage3,0\n", actor=None)
    open_round(study=study, actor=manager, advice="votes")
    panels.sets_at_random(study=study, count=2, actor=manager)
    scene.panel = panels.save_panel(study=study, name="North", sets=["A"], raters=[], actor=manager)


def second(scene):
    return [scene.study.slug, 2]


def panel(scene):
    return [scene.study.slug, scene.panel.pk]


def first_picture(scene):
    return [scene.assignment.pk, 1]


ROUTES = [
    *(Route(name, MANAGERS) for name in (*PAGES, *RESULTS)),
    Route("round", MANAGERS, args=second),
    Route("panel", MANAGERS, args=panel),
    Route("remind", MANAGERS, "POST"),
    Route("change-pictures", MANAGERS, "POST", second, lambda scene: {"kind": "close-up"}),
    Route("api:rounds", MANAGERS, "POST", data=lambda scene: {"timing": "washout", "washout_days": 7}),
    Route("api:round", MANAGERS, "PATCH", second, lambda scene: {"gives_truth": True}),
    Route("api:round", MANAGERS, "DELETE", second),
    Route("api:study-copy", MANAGERS, "POST", data=lambda scene: {"title": "Again", "with_images": True}),
    Route("api:images-group", MANAGERS, "POST", data=lambda scene: {"pattern": "{case}_{kind}"}),
    Route("api:assignment-picture", {"rater"}, args=first_picture, aware={"rater"}),
]
