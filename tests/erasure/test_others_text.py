import pytest

from annotations.studies.models import Reading, Study
from annotations.studies.services import images, readings
from tests import factories

pytestmark = pytest.mark.django_db


def test_a_file_named_by_a_plain_word_does_not_take_that_word_from_raters():
    study = factories.make_study(instructions="Zoom in on each photo, and exclude melanoma first.")
    factories.add_pictures(study, ["photo", "melanoma", "other"])
    rater, manager = factories.add_member(study, "ana"), factories.make_user("manager")
    while assignment := factories.next_assignment(rater):
        comment = "Melanoma? A dark photo. Like photo.jpg"
        readings.submit_reading(assignment=assignment, answers=factories.ALL_ABSENT, comment=comment)
    images.exclude_image(image=study.images.get(name="other"), reason="Same as photo", actor=manager)

    images.withdraw_images(study=study, images=study.images.exclude(name="other"), actor=manager)

    assert Study.objects.get().instructions == "Zoom in on each photo, and exclude melanoma first."
    assert Reading.objects.get().comment == "Melanoma? A dark photo. Like […].jpg"
    assert study.images.get(name="other").excluded_reason == "Same as […]"
