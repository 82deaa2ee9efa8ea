"""What the migrations make of rows that were stored before them."""

from datetime import timedelta
from functools import partial

import pytest
from django.db import connection
from django.db.migrations.exceptions import IrreversibleError
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from annotations.studies.models import Assignment, ErasedPicture, Study

BEFORE, AFTER = ("studies", "0004_auto_by_default"), ("studies", "0006_fill_flags_blindness_and_seconds")


def migrate(*targets):
    executor = MigrationExecutor(connection)
    return executor.migrate(list(targets) or executor.loader.graph.leaf_nodes()).apps


def store_old_readings(apps):
    def create(model, **values):
        return apps.get_model("studies", model).objects.create(**values)

    now = timezone.now()
    study = create("Study", slug="old", repeat_percent=50, repeat_gap_days=0)
    file = apps.get_model("images", "ImageFile").objects.create(sha256="0" * 64, width=1, height=1, size=1)
    image = create("StudyImage", study=study, number=1, file=file, taken=4, everyone_draw=0, repeat_draw=0)

    def read(name, *revisions, **member):
        member = create("Member", study=study, name=name, **member)
        assignment = create("Assignment", member=member, image=image, stage="done")
        for number, values in enumerate(revisions, 1):
            last = number == len(revisions)
            state = {"revision": number, "is_current": last, "is_counted": last, **values}
            create("Reading", assignment=assignment, **state)
        return member

    early = {"seconds": 20, "submitted_at": now - timedelta(days=2)}
    looker = read("looker", early, {"seconds": 2}, first_look_at=now - timedelta(days=1))
    create("Assignment", member=looker, image=image, occasion=1, stage="done")
    late = read("late", {"blind": False, "is_counted": False})
    create("Assignment", member=late, image=image, occasion=1, stage="reserved")
    read("flagger", {"flag": "Blurred"})
    read("table", {"imported": True})


def store_old_images(apps):
    def create(model, **values):
        return apps.get_model("studies", model).objects.create(**values)

    files = [
        apps.get_model("images", "ImageFile").objects.create(sha256=n * 64, width=1, height=1, size=1) for n in "ab"
    ]
    for slug in ("first", "second"):
        study = create("Study", slug=slug)
        image = partial(create, "Case", study=study, everyone_draw=0, repeat_draw=0)
        shown = image(number=1, name="shown", file=files[0])
        create("Hold", study=study, image=image(number=2, name="held"), file=files[1], is_identical=True)
        image(number=3, name="erased", withdrawn_at=timezone.now(), withdrawn_sha256="c" * 64)
        image(number=4, name="awaited")
        member = create("Member", study=study, name="ana")
        create("Assignment", member=member, image=shown)
    deleted = create("Assignment", member=member, image=shown, occasion=1)
    highest_id = deleted.pk
    deleted.delete()
    return highest_id


def test_each_image_becomes_a_case_of_one_picture_in_one_round(transactional_db):
    try:
        highest_id = store_old_images(migrate(("studies", "0013_rename_image_to_case")))
    finally:
        migrate()
    for study in Study.objects.all():
        assert list(study.images.order_by("number").values_list("picture_count", flat=True)) == [1, 0, 0, 0]
        placed = study.pictures.values_list("case__name", "file__sha256", "position", "kind")
        assert list(placed) == [("shown", "a" * 64, 0, "dermoscopic")]
        assert study.holds.get().pictures.get().file.sha256 == "b" * 64
        assert ErasedPicture.objects.get(case__study=study, case__name="erased").sha256 == "c" * 64
        first = Assignment.objects.get(member__study=study)
        assert first.round == study.first_round == study.rounds.get(number=1)
    assert (
        Assignment.objects.create(member=first.member, image=first.image, round=first.round, occasion=1).pk > highest_id
    )
    with pytest.raises(IrreversibleError):
        migrate(("studies", "0013_rename_image_to_case"))


def test_old_readings_are_brought_up_to_date(transactional_db):
    try:
        store_old_readings(migrate(BEFORE))
        apps = migrate(AFTER)
        readings, members, images = (apps.get_model("studies", n).objects for n in ("Reading", "Member", "StudyImage"))
        columns = ("blind", "after_unblinding", "is_counted", "seconds", "correction_seconds")
        assert list(readings.order_by("pk").values_list(*columns)) == [
            (True, False, False, 20, None),
            (False, False, True, 20, 2),
            (False, True, False, None, None),
            (True, False, True, None, None),
            (None, False, True, None, None),
        ]
        counters = members.order_by("pk").values_list("flagged_count", "repeat_count")
        assert list(counters) == [(0, 1), (0, 0), (1, 0), (0, 0)]
        assert images.get().taken == 3
        assert members.exclude(put_away_until=None).get().name == "late"
    finally:
        migrate()
