"""Pictures that the file store has lost, or cannot give."""

from pathlib import Path

import pytest
from django.core.files.storage import default_storage

from annotations.errors import Unavailable
from annotations.images.selectors import image_bytes
from annotations.images.services import store_image
from tests.factories import add_member, client_for, make_study, next_assignment, picture, upload

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("lost", "query"), [("path", ""), ("thumbnail_path", "?thumbnail=true")])
def test_a_missing_picture_is_refused_plainly_until_it_is_uploaded_again(lost, query):
    def send():
        files = {"files": [upload("a.png", picture(1))]}
        assert client_for("manager").post("/api/v1/studies/bcc/images/", files, format="multipart").status_code < 300

    study = make_study()
    send()
    assignment = next_assignment(add_member(study, "ana"))
    rater, url = client_for("ana"), f"/api/v1/assignments/{assignment.pk}/image/{query}"
    stored = Path(default_storage.path(getattr(assignment.image.first_file, lost)))
    before = stored.read_bytes()
    stored.unlink()
    refusal = rater.get(url)
    assert refusal.status_code == 503
    assert "Uploading it again" in refusal.json()["detail"]
    send()
    assert (stored.read_bytes(), study.images.count()) == (before, 1)


def test_a_damaged_picture_is_mended_by_the_same_upload():
    file = store_image(picture(1))
    before = image_bytes(file)
    Path(default_storage.path(file.path)).write_bytes(before[::-1])
    assert image_bytes(store_image(picture(1))) == before


def test_a_store_that_is_down_is_not_said_to_have_lost_the_picture(monkeypatch):
    def down(*arguments):
        raise RuntimeError("As a client library's own error would.")

    file = store_image(picture(1))
    for method in ("open", "save"):
        monkeypatch.setattr(default_storage, method, down)
    with pytest.raises(Unavailable, match="not answering"):
        image_bytes(file)
    with pytest.raises(Unavailable, match="refused the write"):
        store_image(picture(1))
