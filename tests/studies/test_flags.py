"""A flagged reading takes no place, and no rater's absence holds a study up unseen."""

import random
from collections import Counter

import pytest

from annotations.studies.models import Reading, Study
from annotations.studies.progress import Shortage, shortage_of
from annotations.studies.services import assignments, readings
from tests.factories import ALL_ABSENT, add_member, make_study, next_assignment, read_all, submit

pytestmark = pytest.mark.django_db


def flag(assignment):
    readings.submit_reading(assignment=assignment, answers=ALL_ABSENT, flag="Will not load")


@pytest.mark.parametrize("mode", ["fixed", "adaptive"])
def test_another_rater_gets_a_flagged_image(mode):
    study = make_study(pictures=1, mode=mode, readings_per_image=2)
    study.images.update(wanted=2)
    ana, ben, cho, dee = (add_member(study, name) for name in ("ana", "ben", "cho", "dee"))
    flag(next_assignment(ana))
    assert [len(read_all(rater)) for rater in (ana, ben, cho, dee)] == [0, 1, 1, 0]


def test_a_correction_that_adds_or_removes_the_flag_moves_the_place():
    study = make_study(pictures=1, mode="fixed", readings_per_image=1)
    ana, ben = add_member(study, "ana"), add_member(study, "ben")
    (read,) = read_all(ana)
    flag(read)
    submit(read)
    assert next_assignment(ben) is None
    flag(read)
    assert len(read_all(ben)) == 1


def test_a_rater_past_their_share_gets_what_those_behind_have_flagged():
    study = make_study(pictures=4, mode="fixed", readings_per_image=1)
    ana, ben = add_member(study, "ana"), add_member(study, "ben")
    flagged = next_assignment(ana)
    flag(flagged)
    held = assignments.next_assignments(member=ben, count=3).assignments
    for assignment in held:
        submit(assignment)
    assert flagged.image_id in {assignment.image_id for assignment in held + read_all(ben)}


@pytest.mark.parametrize("seed", range(6))
def test_with_equal_shares_every_image_gets_its_readings_from_those_who_did_not_flag_it(seed):
    rng, study = random.Random(seed), make_study(pictures=12, mode="fixed", readings_per_image=2)
    Study.objects.update(seed=seed)
    raters = [add_member(study, f"rater{n}") for n in range(4)]
    busy, flags = list(raters), Counter()
    while busy:
        rater = rng.choices(busy, [1 + 3 * raters.index(rater) for rater in busy])[0]
        if (assignment := next_assignment(rater)) is None:
            busy.remove(rater)
            continue
        busy = list(raters)
        if rng.random() < 0.25:
            flag(assignment)
            flags[assignment.image_id] += 1
        else:
            submit(assignment)
    votes = Counter(Reading.objects.filter(flag="").values_list("assignment__image", flat=True))
    images = list(study.images.values_list("pk", flat=True))
    assert [votes[image] for image in images] == [min(2, 4 - flags[image]) for image in images]
    short = sum(count > 2 for count in flags.values())
    assert shortage_of(Study.objects.get()) == (Shortage(short, 4) if short else None)


def test_the_others_take_over_the_share_and_the_reservations_of_a_rater_who_is_turned_off():
    study = make_study(pictures=6, mode="fixed", readings_per_image=2)
    ana, ben, cho = (add_member(study, name) for name in ("ana", "ben", "cho"))
    submit(assignments.next_assignments(member=cho, count=3).assignments[0])
    cho.user.is_active = False
    cho.user.save()
    assignments.release_abandoned()
    for rater in (ana, ben, ana):
        read_all(rater)
    assert list(Counter(Reading.objects.values_list("assignment__image", flat=True)).values()) == [2] * 6
