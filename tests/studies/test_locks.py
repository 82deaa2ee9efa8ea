import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection, transaction

from annotations.studies.models import Member, Reading, Study
from annotations.studies.services import assignments, counts, images, row_queries, studies
from annotations.studies.services.revisions import locked, locked_for_rater
from tests.factories import add_member, at_once, make_study, make_user, next_assignment, read_all, submit

pytestmark = pytest.mark.django_db(transaction=True)
on_postgres = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer and no planner cache")


def elsewhere(pool, function):
    return pool.submit(lambda: at_once(function)[0])


@contextmanager
def held_elsewhere(lock):
    taken, done = threading.Event(), threading.Event()

    def hold():
        with lock():
            taken.set()
            done.wait(60)

    with ThreadPoolExecutor(2) as pool:
        elsewhere(pool, hold)
        assert taken.wait(60)
        try:
            yield pool
        finally:
            done.set()


@on_postgres
def test_one_raters_slow_request_holds_up_no_other_rater():
    study = make_study(pictures=2)
    slow, quick = add_member(study, "slow"), add_member(study, "quick")
    with held_elsewhere(lambda: locked_for_rater(slow)) as pool:
        assert len(elsewhere(pool, lambda: read_all(quick)).result(30)) == 2


@pytest.mark.parametrize("holder", ["manager", "the same rater"])
def test_a_reading_waits_for(holder):
    study = make_study(pictures=1)
    rater = add_member(study, "ana")
    assignment = next_assignment(rater)
    with held_elsewhere(lambda: locked(study.pk) if holder == "manager" else locked_for_rater(rater)) as pool:
        receipt = elsewhere(pool, lambda: submit(assignment))
        with pytest.raises(TimeoutError):
            receipt.result(0.5)
    assert receipt.result().applied


def test_a_managers_change_waits_for_a_reading_under_way():
    study = make_study(pictures=1)
    rater = add_member(study, "ana")
    with held_elsewhere(lambda: locked_for_rater(rater)) as pool:
        closing = elsewhere(pool, lambda: studies.close_study(study=study, actor=None))
        with pytest.raises(TimeoutError):
            closing.result(0.5)
    closing.result()
    assert Study.objects.get().closed_at


@pytest.mark.parametrize("design", [{}, {"mode": "fixed", "readings_per_image": 3}])
def test_raters_in_two_tabs_each_and_a_busy_manager_leave_exact_counters(design):
    study, manager = make_study(pictures=10, repeat_percent=30, repeat_gap_days=0, **design), make_user("manager")
    raters = [add_member(study, f"rater{n}") for n in range(4)]
    before, changes = Study.objects.get().revision, 10

    def read(rater):
        while batch := assignments.next_assignments(member=rater, count=3).assignments:
            for assignment in batch:
                submit(assignment)

    def manage():
        for image in random.Random(0).sample(list(study.images.order_by("pk")), changes // 2):
            images.exclude_image(image=image, reason="Blurred", actor=manager)
            images.restore_image(image=image, actor=manager)

    def counters():
        members = Member.objects.order_by("pk").values_list("first_count", "other_count")
        return list(members), list(study.images.order_by("pk").values_list("taken"))

    at_once(manage, *(lambda rater=rater: read(rater) for rater in raters * 2))
    kept = counters()
    counts.count_readings(study)
    counts.count_places(study.images.all())
    assert kept == counters()
    assert max(kept[1]) == (design.get("readings_per_image", 4),)
    assert not Reading.objects.filter(revision__gt=1).exists()
    assert Study.objects.get().revision == before + changes + Reading.objects.count()


@on_postgres
@pytest.mark.parametrize("behind_a_pooler", [False, True])
def test_compiled_queries_outlive_a_rollback_and_a_lost_connection(behind_a_pooler, monkeypatch):
    rater = add_member(make_study(), "ana")
    monkeypatch.setitem(connection.settings_dict, "DISABLE_SERVER_SIDE_CURSORS", behind_a_pooler)
    connection.close()
    with transaction.atomic():
        assert row_queries.member(rater.pk) == [rater]
        transaction.set_rollback(True)
    assert row_queries.member(rater.pk) == [rater]
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_prepared_statements")
        assert cursor.fetchone() == (0 if behind_a_pooler else 1,)
