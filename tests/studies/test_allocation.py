import math
import random
from collections import Counter, defaultdict
from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.studies.counted_readings import VOTES
from annotations.studies.models import Assignment, Member, Reading, Stage, Study
from annotations.studies.progress import progress_of
from annotations.studies.services import assignments, counts, details, images, members, readings, studies
from annotations.studies.snapshot import take_snapshot
from annotations.studies.tally import tally_of
from tests.factories import (
    add_member,
    add_pictures,
    at_once,
    client_for,
    make_study,
    make_user,
    next_assignment,
    read_all,
    run_jobs,
    submit,
)

pytestmark = pytest.mark.django_db


def team(study, size):
    return [add_member(study, f"rater{n}") for n in range(size)]


def readings_per_image(study):
    return Counter(Assignment.objects.filter(image__study=study, stage=Stage.DONE).values_list("image", flat=True))


def read_in_turns(raters, rng, answers=lambda image: {}):
    """Raters read at different paces until none is given anything."""
    pace = {rater: rng.random() + 0.02 for rater in raters}
    idle = set()
    while len(idle) < len(raters):
        busy = [rater for rater in raters if rater not in idle]
        (rater,) = rng.choices(busy, [pace[rater] for rater in busy])
        if assignment := next_assignment(rater):
            submit(assignment, **answers(assignment.image))
            idle.clear()
        else:
            idle.add(rater)


def backdate(**interval):
    Assignment.objects.update(stage_at=timezone.now() - timedelta(**interval))


def test_each_rater_reads_everything_in_their_own_order():
    study = make_study(pictures=30)
    orders = [[assignment.image.number for assignment in read_all(rater)] for rater in team(study, 2)]
    assert sorted(orders[0]) == sorted(orders[1]) == list(range(1, 31))
    assert len({tuple(orders[0]), tuple(orders[1]), tuple(range(1, 31))}) == 3


def test_a_rater_resumes_where_they_stopped_and_then_finishes():
    (rater,) = team(make_study(pictures=3), 1)
    client, url = client_for(rater.user), "/api/v1/studies/bcc/next/"
    submit(next_assignment(rater))
    first = client.get(url).json()
    assert (first["done"], first["total"]) == (1, 3)
    assert client.get(url).json() == first
    read_all(rater)
    last = client.get(url).json()
    assert (last["assignments"], last["done"], last["total"]) == ([], 3, 3)


def test_answered_but_unsent_assignments_are_passed_over():
    (rater,) = team(make_study(pictures=5), 1)
    held = [assignment.pk for assignment in assignments.next_assignments(member=rater, count=3).assignments]
    later = [
        assignment.pk for assignment in assignments.next_assignments(member=rater, count=3, skip=held[:2]).assignments
    ]
    assert later[0] == held[2]
    assert len({*held, *later}) == 5


def test_two_readings_wanted_and_three_raters_at_once_gives_two(transactional_db):
    study = make_study(pictures=1, mode="fixed", readings_per_image=2)
    given = at_once(*(lambda rater=rater: read_all(rater) for rater in team(study, 3)))
    assert sorted(map(len, given)) == [0, 1, 1]


def test_racing_raters_never_overshoot(transactional_db):
    study = make_study(pictures=12, mode="fixed", readings_per_image=2, balanced=False)
    at_once(*(lambda rater=rater: read_all(rater) for rater in team(study, 5)))
    assert list(readings_per_image(study).values()) == [2] * 12


@pytest.mark.parametrize(("seed", "raters", "k"), [(0, 3, 2), (1, 4, 2), (2, 4, 3), (3, 5, 1)])
def test_a_rater_passes_an_equal_share_only_for_an_image_that_those_behind_cannot_complete(seed, raters, k):
    study = make_study(pictures=20, mode="fixed", readings_per_image=k)
    members = team(study, raters)
    read_in_turns(members, random.Random(seed))
    assert list(readings_per_image(study).values()) == [k] * 20

    share, loads, readers = math.ceil(20 * k / raters), Counter(), defaultdict(set)
    for rater, image in Assignment.objects.order_by("pk").values_list("member", "image"):
        if loads[rater] >= share:
            behind = {member.pk for member in members if loads[member.pk] < share}
            assert len(readers[image] | behind) < k
        loads[rater] += 1
        readers[image].add(rater)
    assert sorted(row.done for row in progress_of(study)) == sorted(loads.values())


def test_a_quick_rater_stops_at_their_share():
    raters = team(make_study(pictures=20, mode="fixed", readings_per_image=2), 4)
    assert [len(read_all(rater)) for rater in raters] == [10, 10, 10, 10]


def test_the_same_seed_and_name_give_the_same_order_in_another_study():
    pair = make_study("one", pictures=12), make_study("two", pictures=12)
    Study.objects.update(seed=7)
    first, second = ([each.image.number for each in read_all(add_member(study, "ana"))] for study in pair)
    assert first == second


def test_an_abandoned_reservation_returns_and_its_late_reading_is_surplus():
    ana, ben = team(make_study(pictures=1, mode="fixed", readings_per_image=1), 2)
    abandoned = next_assignment(ana)
    assignments.release_abandoned()
    assert next_assignment(ben) is None
    backdate(minutes=31)
    assignments.release_abandoned()
    assert len(read_all(ben)) == 1
    assert submit(abandoned).reading.surplus
    assert Reading.objects.filter(is_counted=True).count() == 2


def test_images_raters_and_k_can_change_mid_study():
    study, rng = make_study(pictures=6, mode="fixed", readings_per_image=1), random.Random(0)
    raters = team(study, 2)
    read_in_turns(raters, rng)
    add_pictures(study, ["late1", "late2"])
    raters.append(add_member(study, "newcomer"))
    studies.update_study(study=study, actor=None, readings_per_image=2)
    read_in_turns(raters, rng)
    assert list(readings_per_image(study).values()) == [2] * 8
    studies.update_study(study=study, actor=None, mode="everyone")
    read_in_turns(raters, rng)
    assert list(readings_per_image(study).values()) == [3] * 8


def test_lowering_k_takes_back_reservations_that_would_overshoot():
    study = make_study(pictures=1)
    ana, ben = team(study, 2)
    read_all(ana)
    assert next_assignment(ben)
    studies.update_study(study=study, actor=None, mode="fixed", readings_per_image=1)
    assert next_assignment(ben) is None


def test_an_excluded_raters_images_go_to_others_and_the_exclusion_can_be_undone():
    study = make_study(pictures=2, mode="fixed", readings_per_image=1, balanced=False)
    ana, ben = team(study, 2)
    read_all(ana)
    members.exclude_rater(member=ana, reason="Not a dermatologist", actor=make_user("manager"))
    assert len(read_all(ben)) == 2
    assert take_snapshot(study.pk).labels.raters == (ben.name,)
    members.restore_rater(member=ana, actor=make_user("manager"))
    assert len(take_snapshot(study.pk).labels.image) == 4


def test_an_excluded_image_leaves_reading_and_results_until_restored():
    study, manager = make_study(pictures=2), make_user("manager")
    ana, ben = team(study, 2)
    read_all(ana)
    image = study.images.get(number=1)
    images.exclude_image(image=image, reason="Blurred", actor=manager)
    assert [assignment.image.number for assignment in read_all(ben)] == [2]
    assert take_snapshot(study.pk).labels.images == ("image2",)
    images.restore_image(image=image, actor=manager)
    assert len(take_snapshot(study.pk).labels.image) == 3
    assert len(read_all(ben)) == 1


def test_training_comes_first_with_feedback_and_stays_out_of_the_statistics():
    study = make_study(pictures=2)
    add_pictures(study, ["lesson"], training=True)
    details.set_references(study=study, references={"lesson": {"PN": "1"}, "image1": {"BCC": "1"}}, actor=None)
    (rater,) = team(study, 1)
    assert assignments.next_assignments(member=rater).total == 3
    done = read_all(rater)
    feedback = [client_for(rater.user).get(f"/api/v1/assignments/{a.pk}/reading/").json()["feedback"] for a in done]
    assert feedback == [{"PN": 1}, None, None]
    assert take_snapshot(study.pk).labels.images == ("image1", "image2")


def test_repeats_come_only_after_the_gap_and_give_intra_rater_kappa():
    study = make_study(pictures=6, repeat_percent=100, repeat_gap_days=7)
    (rater,) = team(study, 1)
    client = client_for(rater.user)
    firsts = {a.image_id: a for a in read_all(rater, lambda image: {"PN": int(image.number <= 3)})}
    waiting = client.get("/api/v1/studies/bcc/next/").json()
    assert (waiting["assignments"], waiting["done"], waiting["total"]) == ([], 6, 12)
    assert waiting["repeats_from"]
    backdate(days=8)
    first = firsts[next_assignment(rater).image_id]
    assert client.get(f"/api/v1/assignments/{first.pk}/reading/").status_code == 404, "it could be copied"
    assert len(read_all(rater, lambda image: {"PN": int(image.number <= 2)})) == 6
    run_jobs()
    found = client_for("manager").get("/api/v1/studies/bcc/agreement/").json()
    assert (found["readings"], found["repeats"]) == (6, 6)
    # Observed 5/6; chance (3·2 + 3·4)/36.
    assert found["questions"]["PN"]["raters"][rater.name]["intra_rater_kappa"]["value"] == pytest.approx(2 / 3)


def test_the_share_of_repeats_can_change_after_reading():
    study = make_study(pictures=20)
    read_all(team(study, 1)[0])
    for percent in (60, 20):
        studies.update_study(study=study, actor=None, repeat_percent=percent)
        assert Assignment.objects.filter(occasion=1).count() == study.images.filter(repeat_draw__lt=percent).count()


def test_an_adaptive_study_asks_again_only_where_raters_differ_and_for_the_random_share():
    study = make_study(pictures=12, mode="adaptive", readings_per_image=2, everyone_percent=25, method="majority")
    study.images.update(everyone_draw=99)
    study.images.filter(number__gt=9).update(everyone_draw=1)
    studies.update_study(study=study, actor=None, everyone_percent=20)
    ana, ben, cho = team(study, 3)
    read_all(ana)
    read_all(ben, lambda image: {"BCC": int(image.number <= 2)})
    run_jobs()
    assert sorted(assignment.image.number for assignment in read_all(cho)) == [1, 2, 10, 11, 12]
    run_jobs()
    found = client_for("manager").get("/api/v1/studies/bcc/agreement/").json()
    assert found["questions"]["BCC"]["percent_agreement"]["n"] == 3


@pytest.mark.parametrize("seed", range(4))
def test_counters_equal_a_recount_after_any_sequence_of_events(seed):
    rng, study = random.Random(seed), make_study(pictures=6, mode="fixed", repeat_percent=50, repeat_gap_days=0)
    raters, manager, held = team(study, 3), make_user("manager"), []

    def any_image():
        return rng.choice(list(study.images.all()))

    events = [
        *[lambda: held.extend(assignments.next_assignments(member=rng.choice(raters), count=2).assignments)] * 4,
        *[lambda: held and submit(rng.choice(held), PN=rng.randrange(2))] * 6,
        *[lambda: held and readings.submit_reading(assignment=rng.choice(held), answers={}, flag="Dark")] * 3,
        lambda: (backdate(hours=1), assignments.release_abandoned()),
        lambda: add_pictures(study, [f"new{rng.random()}"], training=rng.random() < 0.3),
        lambda: images.exclude_image(image=any_image(), reason="Blurred", actor=manager),
        lambda: images.restore_image(image=any_image(), actor=manager),
        lambda: members.exclude_rater(member=rng.choice(raters), reason="Left", actor=manager),
        *[lambda: members.restore_rater(member=rng.choice(raters), actor=manager)] * 2,
        lambda: studies.update_study(study=study, actor=None, readings_per_image=rng.randint(1, 3)),
    ]
    for _ in range(70):
        rng.choice(events)()

    def counters():
        return (
            Study.objects.values_list("readable_count", "training_count").get(),
            list(
                Member.objects.order_by("pk").values_list("first_count", "other_count", "flagged_count", "repeat_count")
            ),
            list(study.images.order_by("pk").values_list("taken")),
        )

    kept = counters()
    counts.count_images(study)
    counts.count_readings(study)
    counts.count_places(study.images.all())
    assert kept == counters()
    usable = Reading.objects.filter(VOTES)
    assert tally_of(study).counted == usable.count()


def test_a_flagged_image_does_not_come_back():
    (rater,) = team(make_study(pictures=1, repeat_percent=100, repeat_gap_days=0), 1)
    url = f"/api/v1/assignments/{next_assignment(rater).pk}/reading/"
    client_for(rater.user).put(url, {"answers": {}, "flag": "Blurred"})
    assert next_assignment(rater) is None
