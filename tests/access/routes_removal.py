from annotations.studies.models import Study
from tests import factories
from tests.access.scene import MANAGERS, Route


def unread_image(scene):
    factories.add_pictures(scene.study, ["unread"])
    return [scene.study.slug, scene.study.images.get(name="unread").number]


def unread_study(scene):
    study = Study.objects.filter(slug="unread").first() or factories.make_study("unread")
    for name, role in (("rater", "rater"), ("other_rater", "rater"), ("adjudicator", "adjudicator")):
        factories.add_member(study, name, role)
    return [study.slug]


def duplicate(scene):
    return [scene.study.slug, scene.study.members.get_or_create(name="Rater twice", is_rater=True)[0].pk]


ROUTES = [
    Route("delete-image", MANAGERS, "GET", unread_image),
    Route("delete-image", MANAGERS, "POST", unread_image),
    Route("api:image", MANAGERS, "DELETE", unread_image),
    Route("delete-study", MANAGERS, "GET", unread_study),
    Route("delete-study", MANAGERS, "POST", unread_study),
    Route("api:study", MANAGERS, "DELETE", unread_study),
    Route("merge-raters", MANAGERS, "GET", duplicate, lambda scene: {"other": scene.member.pk}),
    Route("merge-raters", MANAGERS, "POST", duplicate, lambda scene: {"other": scene.member.pk}),
    Route("api:member-merge", MANAGERS, "POST", duplicate, lambda scene: {"into": scene.member.pk}),
]
