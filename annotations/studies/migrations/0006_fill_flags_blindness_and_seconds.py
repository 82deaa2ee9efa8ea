from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import Count, Exists, F, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone


def state_blindness(apps: Any, schema_editor: Any) -> None:
    readings = apps.get_model("studies", "Reading").objects
    readings.filter(blind=False).update(after_unblinding=True)
    readings.filter(imported=True).update(blind=None)
    readings.filter(imported=False, submitted_at__gt=F("assignment__member__first_look_at")).update(blind=False)


def keep_the_readings_seconds(apps: Any, schema_editor: Any) -> None:
    readings = apps.get_model("studies", "Reading").objects
    first = readings.filter(assignment=OuterRef("assignment"), revision=1)
    readings.filter(revision__gt=1).update(correction_seconds=F("seconds"), seconds=Subquery(first.values("seconds")))


def recount(apps: Any, schema_editor: Any) -> None:
    assignments = apps.get_model("studies", "Assignment").objects
    flags = apps.get_model("studies", "Reading").objects.filter(is_current=True).exclude(flag="")
    flagged = Exists(flags.filter(assignment=OuterRef("pk")))

    def count(of: str, *conditions: Any) -> Coalesce:
        found = assignments.filter(*conditions, **{of: OuterRef("pk")})
        return Coalesce(Subquery(found.values(of).annotate(n=Count("pk")).values("n")), 0)

    images = apps.get_model("studies", "StudyImage").objects.filter(pk__in=flags.values("assignment__image"))
    holds_a_place = Q(occasion=0, stage__in=["reserved", "done"], member__excluded_reason="")
    images.update(taken=count("image", ~flagged, holds_a_place))
    done = Q(stage="done", image__excluded_reason="", image__is_training=False)
    apps.get_model("studies", "Member").objects.update(
        flagged_count=count("member", done, flagged, Q(occasion=0, image__file__isnull=False)),
        repeat_count=count("member", done, Q(occasion__gt=0)),
    )


def put_away_what_is_being_repeated(apps: Any, schema_editor: Any) -> None:
    held = apps.get_model("studies", "Assignment").objects.filter(stage="reserved", occasion__gt=0)
    for member in apps.get_model("studies", "Member").objects.filter(pk__in=held.values("member")):
        member.put_away_until = timezone.now() - timedelta(days=member.study.repeat_gap_days / 2)
        member.save(update_fields=["put_away_until"])


class Migration(migrations.Migration):
    dependencies = [("studies", "0005_flags_blindness_and_seconds")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (state_blindness, keep_the_readings_seconds, recount, put_away_what_is_being_repeated)
    ]
