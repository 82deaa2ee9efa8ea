"""Studies with several rounds, and a rater who reads them through the API."""

import csv
import io
from datetime import timedelta

from django.db.models import F

from annotations.rounds.opening import open_round
from annotations.studies import imports
from annotations.studies.models import Assignment, Member
from annotations.studies.services import counts
from concordance.protocol.shipped import SHIPPED
from tests import factories
from tests.factories import ALL_ABSENT


def manager():
    return factories.make_user("manager")


def fresh(study):
    study.refresh_from_db()
    return study


def add_details(study, table):
    imports.import_metadata(study=fresh(study), data=table.encode(), actor=None)


def add_reference(study, table):
    imports.import_reference(study=fresh(study), data=table.encode(), actor=None)


def add_model(study, chances, name="net"):
    table = "image,BCC\n" + "".join(f"{image},{chance}\n" for image, chance in chances.items())
    return factories.add_predictions(study=fresh(study), name=name, data=table.encode(), actor=None)


def aided_study(pictures=3, protocol=SHIPPED["bcc"].protocol, **design):
    """The model gives every image a 90% chance of BCC."""
    study = factories.make_study(pictures=pictures, protocol=protocol)
    add_model(study, {f"image{number}": 0.9 for number in range(1, pictures + 1)})
    open_round(
        study=study,
        actor=manager(),
        **{"name": "Aided", "advice": "model", "model": "net", "timing": "at-once", **design},
    )
    return study


def let_pass(study, **time):
    Assignment.objects.filter(member__study=study).update(stage_at=F("stage_at") - timedelta(**time))
    Member.objects.filter(study=study).update(put_away_until=F("put_away_until") - timedelta(**time))


def exported(study, name="readings", query=""):
    response = factories.client_for("manager").get(f"/api/v1/studies/{study.slug}/{name}.csv{query}")
    return list(csv.DictReader(io.StringIO(factories.body(response).decode("utf-8-sig"))))


def assert_counters_hold(study):
    def counters():
        members = study.members.order_by("pk").values_list(
            "first_count", "other_count", "flagged_count", "repeat_count"
        )
        return list(members), list(study.images.order_by("pk").values_list("taken"))

    kept = counters()
    counts.count_readings(study)
    counts.count_places(study.images.all())
    assert kept == counters()


class Rater:
    def __init__(self, study, name):
        self.study, self.member = study, factories.add_member(study, name)
        self.client = factories.client_for(name)

    def next(self, count=10):
        return self.client.get(f"/api/v1/studies/{self.study.slug}/next/", {"count": count}).json()

    def put(self, assignment, answers=None, **body):
        body["answers"] = {**ALL_ABSENT, **(answers or {})}
        return self.client.put(f"/api/v1/assignments/{assignment['id']}/reading/", body, format="json")

    def history(self):
        return self.client.get(f"/api/v1/studies/{self.study.slug}/history/").json()["results"]

    def read_all(self, answers=lambda image, assignment: {}):
        """Returns each assignment, with its image's `name`."""
        done = []
        while listed := self.next(1)["assignments"]:
            name = Assignment.objects.get(pk=listed[0]["id"]).image.name
            response = self.put(listed[0], answers(name, listed[0]))
            assert response.status_code == 200, response.content
            done.append({**listed[0], "name": name})
        return done


def delphi():
    """Only image1 is disputed: ana says BCC, and the other two do not."""
    study = factories.make_study(pictures=3)
    raters = [Rater(study, name) for name in ("ana", "bo", "cy")]
    for rater in raters:
        says_bcc = {"image1", "image2"} if rater.member.name == "ana" else {"image2"}
        rater.read_all(lambda image, _, says_bcc=says_bcc: {"BCC": int(image in says_bcc)})
    open_round(study=study, actor=manager(), name="Delphi", advice="votes")
    return study, raters
