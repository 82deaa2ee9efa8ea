from annotations.images.services import store_image
from annotations.studies.models import Hold
from tests.access.scene import MANAGERS, Route
from tests.factories import picture


def held(scene):
    hold = Hold.objects.create(study=scene.study, is_identical=True, question="PN")
    hold.pictures.create(file=store_image(picture()))
    return [scene.study.slug, hold.pk]


ROUTES = [
    *(Route(name, MANAGERS) for name in ("held-pictures", "near-duplicates", "api:holds")),
    *(Route(name, MANAGERS, "POST", held) for name in ("erase-held", "keep-held", "api:hold-erase", "api:hold-keep")),
]
