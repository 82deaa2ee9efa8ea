from annotations.referrals.services import consultations, worklist
from tests.access.scene import SIGNED_IN, Route, site_route
from tests.factories import ALL_ABSENT, picture, upload
from tests.referrals.support import refer, reviewer, sign

REFERRERS = {"referrer", "other_referrer"}
REVIEWERS = {"reviewer", "other_reviewer"}
OVERSEERS = REVIEWERS | {"admin"}
CLINIC = REFERRERS | OVERSEERS
ON_THE_CASE = OVERSEERS | {"referrer"}
NEW_DIAGNOSIS = {"name": "Milium", "code": "L72.0", "diagnosis_class": "benign"}


def prepare(scene):
    scene.referral, scene.answered = refer(consent=True), refer(priority="urgent")
    sign(scene.answered, outcome="biopsy")
    worklist.claim(referral=scene.referral, actor=reviewer())
    consultations.ask_colleagues(referral=scene.referral, actor=reviewer(), colleagues=[reviewer("other_reviewer")])


def case(name, allowed, method="POST", *, args=lambda scene: [scene.referral.pk], **data):
    return Route(name, allowed, method, args, lambda scene: data, aware=ON_THE_CASE)


def photo(scene):
    return [scene.referral.pk, scene.referral.photos.get().pk]


def answered(scene):
    return [scene.answered.pk]


def new_referral(scene):
    return {"patient": "P-2", "site": "Nose", "files": upload("a.png", picture())}


ROUTES = [
    site_route("api:referrals", CLINIC),
    site_route("api:referrals", REFERRERS, "POST", data=new_referral, multipart=True),
    site_route("api:referral-next", REVIEWERS, "POST"),
    case("api:referral", ON_THE_CASE, "GET"),
    case("api:referral", {"referrer"}, "PATCH", age=50),
    case("api:referral-fhir", ON_THE_CASE, "GET", args=answered),
    case("api:referral-set-aside", REVIEWERS | {"referrer"}, args=photo, reason="Blurred"),
    case("api:referral-no-biopsy", ON_THE_CASE, args=answered, reason="Declined"),
    case("api:referral-told", OVERSEERS, args=answered, text="By phone"),
    case("api:referral-preview", REVIEWERS, diagnosis="nevus", outcome="reassure"),
    case("api:referral-photo", ON_THE_CASE, "GET", args=photo),
    case("api:referral-photo", ON_THE_CASE, "PATCH", args=photo, kind="overview"),
    case("api:referral-thumbnail", ON_THE_CASE, "GET", args=photo),
    case("api:referral-information", {"referrer"}, text="It itches."),
    case("api:referral-close", ON_THE_CASE, args=answered),
    case("api:referral-biopsy", ON_THE_CASE, args=answered, result="bcc"),
    case("api:referral-consent", {"referrer"}, args=answered),
    case("api:referral-consent", ON_THE_CASE, "DELETE"),
    case("api:referral-claim", REVIEWERS),
    case("api:referral-claim", REVIEWERS, "DELETE"),
    case("api:referral-priority", REVIEWERS | {"referrer"}, priority="urgent", reason="Bleeding"),
    case("api:referral-questions", REVIEWERS, text="How long?"),
    case("api:referral-opinions", REVIEWERS, answers=ALL_ABSENT, outcome="reassure", advice="None needed."),
    case("api:referral-addenda", REVIEWERS, args=answered, text="Review in a year."),
    case("api:referral-consultations", REVIEWERS, args=answered, colleagues=["other_reviewer"]),
    case("api:referral-decline", REVIEWERS),
    case("api:referral-reply", REVIEWERS),
    site_route("api:clinic-figures", OVERSEERS),
    site_route("api:clinic-targets", CLINIC),
    site_route("api:clinic-targets", {"admin"}, "PATCH", data=lambda scene: {"urgent": 4}),
    site_route("api:clinic-reviewers", OVERSEERS),
    site_route("api:clinic-notifications", CLINIC),
    site_route("api:clinic-notifications", CLINIC, "POST"),
    # The study's manager has no clinic rights, and the reviewers do not manage it.
    Route("api:samples", {"admin"}, "POST", data=lambda scene: {"size": 1}),
    site_route("clinic", CLINIC),
    site_route("next-case", REVIEWERS, "POST"),
    site_route("notifications", CLINIC),
    site_route("refer", REFERRERS),
    case("case", ON_THE_CASE, "GET"),
    case("case", REVIEWERS, action="claim"),
    case("case", REVIEWERS, action="sign", outcome="reassure", diagnosis="nevus"),
    case("case", REVIEWERS | {"referrer"}, action="priority", priority="urgent", reason="Bleeding"),
    case("case", {"referrer"}, action="inform", text="It itches."),
    case("reply", ON_THE_CASE, "GET", args=answered),
    site_route("api:diagnoses", SIGNED_IN),
    site_route("api:diagnoses", {"admin"}, "POST", data=lambda scene: NEW_DIAGNOSIS),
    Route(
        "api:diagnosis", {"admin"}, "PATCH", lambda scene: ["wart"], lambda scene: {"retired": True}, aware=SIGNED_IN
    ),
    site_route("diagnoses", OVERSEERS),
    site_route("new-diagnosis", {"admin"}),
    Route("diagnosis", {"admin"}, "GET", lambda scene: ["wart"], aware=SIGNED_IN),
    site_route("safety-net", OVERSEERS),
    site_route("service", OVERSEERS),
    site_route("clinic-samples", OVERSEERS),
    site_route("due-times", {"admin"}),
]
