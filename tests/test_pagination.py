"""How each of the API's long lists is cut into pages."""

import pytest

from tests.factories import client_for, import_labels, make_study
from tests.referrals.support import refer, reviewer

pytestmark = pytest.mark.django_db


def test_images_go_on_after_the_last_number_sent(monkeypatch):
    monkeypatch.setattr("annotations.studies.api.images.IMAGES.size", 2)
    import_labels(make_study(), "image,rater,PN\na,D1,1\nb,D1,0\nc,D1,1\n")
    client, url = client_for("manager"), "/api/v1/studies/bcc/images/"
    first = client.get(url).json()
    last = client.get(url, {"after": first["next_after"]}).json()
    assert [image["name"] for image in first["results"] + last["results"]] == ["a", "b", "c"]
    assert (set(last), last["next_after"]) == ({"results", "next_after"}, None)
    assert "after" in client.get(url, {"after": -1}).json()


@pytest.mark.parametrize("page", [2, 10**30])
def test_a_page_past_the_end_is_empty_and_still_counts(page):
    refer()
    listed = client_for(reviewer()).get("/api/v1/referrals/", {"page": page})
    assert listed.json() == {"results": [], "count": 1, "next": None}


def test_the_next_page_keeps_the_filters(monkeypatch):
    monkeypatch.setattr("annotations.referrals.api.cases.WORKLIST.size", 1)
    refer(), refer()
    client = client_for(reviewer())
    assert client.get("/api/v1/referrals/?show=all").json()["next"] == "/api/v1/referrals/?page=2&show=all"
    assert client.get("/api/v1/referrals/?page=0").status_code == 400
