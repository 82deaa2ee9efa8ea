"""Nothing that a rater is sent says which image is a repeat or will come back, or offers answers to copy."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from annotations.studies.models import Assignment, Member, Stage
from annotations.studies.services import assignments, readings, studies
from tests.factories import ALL_ABSENT, add_member, client_for, make_study, make_user, next_assignment, read_all, submit

pytestmark = pytest.mark.django_db


def pass_time(**interval):
    Assignment.objects.update(stage_at=F("stage_at") - timedelta(**interval))
    Member.objects.update(put_away_until=F("put_away_until") - timedelta(**interval))


class Rater:
    def __init__(self, slug):
        self.client, self.slug = client_for("ana"), slug

    def get(self, route):
        return self.client.get(f"/api/v1/studies/{self.slug}/{route}").json()

    def history(self):
        return [reading["id"] for reading in self.get("history/")["results"]]

    def answer(self, assignment):
        assert self.client.put(f"/api/v1/assignments/{assignment}/reading/", {"answers": ALL_ABSENT}).status_code == 200

    def own_total(self):
        return self.client.get(f"/studies/{self.slug}/").context["own"].total


@pytest.mark.slow
@pytest.mark.parametrize("gap", [0, 14])
@pytest.mark.both_databases
def test_a_rater_is_sent_the_same_whichever_images_come_back(gap, monkeypatch):
    monkeypatch.setattr(assignments, "REPEAT_CHANCE", 0.7)  # so that some come back within these few steps

    def watch(slug, repeated):
        study = make_study(slug, pictures=30, repeat_percent=30, repeat_gap_days=gap)
        study.images.update(repeat_draw=99)
        study.images.filter(number__in=repeated).update(repeat_draw=1)
        add_member(study, "ana")
        rater, seen, start = Rater(slug), [], None
        for step in range(24):
            if step in (8, 16):
                pass_time(days=gap * 1.1)
            batch = rater.get("next/?count=3")
            ids = [assignment["id"] for assignment in batch["assignments"]]
            start = start or ids[0]
            numbers = [pk - start for pk in ids + rater.history()]
            seen.append((batch["done"], batch["total"], batch["repeats_from"], rater.own_total(), numbers))
            rater.answer(ids[0])
        return seen, Assignment.objects.filter(image__study=study, occasion=1, stage=Stage.DONE).count()

    (without, none), (among, some) = watch("none", []), watch("most", range(1, 31))
    assert none == 0 < some
    assert among == without == watch("half", range(1, 31, 2))[0]
    assert {total for _, total, *_ in among} == {39}


@pytest.mark.parametrize("gap", [0, 0.01, 14])
def test_no_first_reading_is_in_sight_while_its_repeat_is_held(gap):
    study = make_study(pictures=16, repeat_percent=100, repeat_gap_days=gap)
    member, rater = add_member(study, "ana"), Rater("bcc")
    for _ in range(2):
        while batch := rater.get("next/?count=10")["assignments"]:
            repeated = member.assignments.filter(occasion=1, stage=Stage.RESERVED).values("image")
            firsts = list(member.assignments.filter(occasion=0, image__in=repeated).values_list("pk", flat=True))
            assert not set(firsts) & set(rater.history())
            for first in firsts[-1:]:
                for route in ("reading/", "image/", "image/?thumbnail=true"):
                    assert rater.client.get(f"/api/v1/assignments/{first}/{route}").status_code == 404
            rater.answer(batch[0]["id"])
            assert rater.history()[0] == batch[0]["id"], "the latest can always be corrected"
        pass_time(days=gap)
    last = rater.get("next/")
    assert (last["done"], last["total"], last["repeats_from"], rater.own_total()) == (32, 32, None, 32)


def test_readings_are_put_away_after_half_the_gap_until_unblinding_and_still_take_a_late_correction():
    study = make_study(pictures=3, repeat_percent=1, repeat_gap_days=14)
    read, rater = read_all(add_member(study, "ana")), Rater("bcc")
    for days, in_sight in ((6.9, 3), (0.2, 0)):
        pass_time(days=days)
        rater.get("next/")
        assert len(rater.history()) == in_sight
    assert submit(read[0], PN=1).reading.is_counted
    overtaken = {"answers": ALL_ABSENT, "corrects": 0}
    receipt = rater.client.put(f"/api/v1/assignments/{read[0].pk}/reading/", overtaken).json()
    assert (receipt["applied"], receipt["answers"], receipt["codeword"]) == (False, {}, "")
    studies.unblind_study(study=study, actor=make_user("manager"))
    assert (len(rater.history()), rater.get("next/")["put_away_until"]) == (3, None)


def test_without_repeats_nothing_is_put_away():
    read_all(add_member(make_study(pictures=12), "ana"))
    pass_time(days=400)
    rater = Rater("bcc")
    assert (rater.get("next/")["put_away_until"], len(rater.history())) == (None, 12)


@pytest.mark.parametrize("repeated", [[], [1], [3]])
def test_the_date_to_look_in_again_follows_the_last_reading_whatever_comes_back(repeated):
    study = make_study(pictures=3, repeat_percent=30, repeat_gap_days=14)
    study.images.update(repeat_draw=99)
    study.images.filter(number__in=repeated).update(repeat_draw=1)
    member = add_member(study, "ana")
    while assignment := next_assignment(member):
        submit(assignment)
        pass_time(days=1)
    batch = assignments.next_assignments(member=member)
    assert batch.total == 4
    assert timedelta(days=13, minutes=-1) < batch.repeats_from - timezone.now() <= timedelta(days=13, hours=1)


def test_in_a_pool_new_images_outlast_a_break_as_repeats_do():
    study = make_study(pictures=30, mode="fixed", readings_per_image=1, repeat_percent=100, repeat_gap_days=14)
    member = add_member(study, "ana")
    before = {assignment.pk for assignment in assignments.next_assignments(member=member, count=3).assignments}
    pass_time(hours=1)
    assignments.release_abandoned()
    assert not member.assignments.filter(stage=Stage.RESERVED).exists()
    assert {assignment.pk for assignment in assignments.next_assignments(member=member, count=3).assignments} == before


def test_a_flag_added_later_calls_off_the_repeat_and_its_removal_brings_it_back():
    member = add_member(make_study(pictures=1, repeat_percent=100), "ana")
    (read,) = read_all(member)
    planned = [member.assignments.filter(occasion=1).count()]
    for flag in ("Blurred", "", "Blurred"):
        readings.submit_reading(assignment=read, answers=ALL_ABSENT, flag=flag)
        planned.append(member.assignments.filter(occasion=1).count())
    assert planned == [1, 0, 1, 0]
