from annotations.jobs import services as jobs
from annotations.studies import imports
from annotations.studies.imports import drafts
from annotations.studies.services import images, members
from annotations.studies.services.uploads import ARCHIVE_JOB
from tests.access.scene import EVERYONE, MANAGERS, MEMBERS, SIGNED_IN, Route, site_route
from tests.factories import ALL_ABSENT, picture, upload

RATERS = {"rater", "other_rater"}
ADJUDICATORS = MANAGERS | {"adjudicator"}


def prepare(scene):
    manager = scene.users["manager"]
    scene.secret = members.invite(study=scene.study, role="rater", actor=manager)
    scene.example = images.add_example(study=scene.study, question="PN", data=picture(), actor=manager)
    scene.job = jobs.start(ARCHIVE_JOB, subject=scene.study.subject, user=manager)
    scene.import_id = imports.import_metadata(
        study=scene.study, data=b"image,age\nimage1,50\n", actor=manager
    ).import_id
    scene.draft = drafts.start_draft(
        study=scene.study, file=upload("ages.csv", "image,age\nimage2,60\n"), actor=manager
    )


def first_image(scene):
    return [scene.study.slug, 1]


def member(scene):
    return [scene.study.slug, scene.member.pk]


def example(scene):
    return [scene.study.slug, scene.example.pk]


def imported(scene):
    return [scene.study.slug, scene.import_id]


def own(name, method="GET", **options):
    return Route(name, {"rater"}, method, lambda scene: [scene.assignment.pk], aware=set(), **options)


def job(name, method):
    return Route(name, MANAGERS, method, lambda scene: [scene.job.pk], aware=set())


def table(name, text):
    return Route(name, MANAGERS, "POST", data=lambda scene: {"file": upload("table.csv", text)}, multipart=True)


ROUTES = [
    site_route("api:studies", SIGNED_IN),
    site_route(
        "api:studies", MANAGERS, "POST", data=lambda scene: {"slug": "other", "title": "Other", "protocol": "bcc"}
    ),
    Route("api:study", MEMBERS),
    Route("api:study", MANAGERS, "PATCH", data=lambda scene: {"title": "Renamed"}),
    *(Route(f"api:study-{move}", MANAGERS, "POST") for move in ("close", "reopen", "unblind")),
    Route("api:members", MANAGERS),
    Route("api:members", MANAGERS, "POST", data=lambda scene: {"username": "outsider", "role": "manager"}),
    Route("api:member", MANAGERS, "PATCH", member, lambda scene: {"is_manager": True}),
    Route("api:invitations", MANAGERS, "POST"),
    Route("api:images", MANAGERS),
    Route("api:images", MANAGERS, "POST", data=lambda scene: {"files": upload("new.png", picture())}, multipart=True),
    Route("api:image", MANAGERS, "PATCH", first_image, lambda scene: {"excluded_reason": "Blurred"}),
    Route("api:image-withdraw", MANAGERS, "POST", first_image),
    Route("api:image-file", ADJUDICATORS, args=first_image),
    Route("api:image-thumbnail", ADJUDICATORS, args=first_image),
    Route("api:example-file", MEMBERS, args=example),
    table("api:labels", "image,rater,PN\nimage1,D1,1\n"),
    table("api:metadata", "image,age\nimage1,60\n"),
    table("api:reference", "image,BCC\nimage1,1\n"),
    Route("api:imports", MANAGERS),
    Route("api:import", MANAGERS, args=imported),
    Route("api:import-undo", MANAGERS, "POST", imported),
    Route("api:next", RATERS),
    Route("api:history", RATERS),
    own("api:reading"),
    own("api:reading", "PUT", data=lambda scene: {"answers": ALL_ABSENT}),
    own("api:assignment-image"),
    Route("api:agreement", MANAGERS),
    Route("api:isic-csv", MANAGERS),
    *(
        Route(f"api:{name}-{format}", MANAGERS)
        for name in ("readings", "consensus")
        for format in ("csv", "xlsx", "json")
    ),
    Route("api:decisions", ADJUDICATORS, args=first_image),
    Route(
        "api:decisions",
        ADJUDICATORS,
        "POST",
        first_image,
        lambda scene: {"question": "PN", "answer": 1, "reason": "Seen"},
    ),
    job("api:job", "GET"),
    job("api:job-cancel", "POST"),
    job("api:job-retry", "POST"),
    site_route("home", SIGNED_IN),
    site_route("studies", SIGNED_IN),
    site_route("new-study", MANAGERS),
    Route("study", MEMBERS),
    Route("move", MANAGERS, "POST", data=lambda scene: {"move": "unblind"}),
    Route("look", MANAGERS, "POST"),
    *(Route(name, MANAGERS) for name in ("images", "team", "design", "protocol", "examples", "import")),
    Route("import-draft", MANAGERS, args=lambda scene: [scene.study.slug, scene.draft.pk]),
    Route("undo-import", MANAGERS, args=imported),
    Route("manage-image", MANAGERS, args=first_image),
    Route("member", MANAGERS, args=member),
    Route("revoke-invitation", MANAGERS, "POST", lambda scene: [scene.study.slug, scene.study.invitations.get().pk]),
    Route("remove-example", MANAGERS, "POST", example),
    site_route("join", EVERYONE, args=lambda scene: [scene.secret]),
]
