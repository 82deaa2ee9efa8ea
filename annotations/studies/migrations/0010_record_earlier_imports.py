"""Gather the labels that a study imported before imports had records into one record, which can be undone."""

from typing import Any

from django.db import migrations
from django.db.models import Count, Min


def record_earlier_imports(apps: Any, schema_editor: Any) -> None:
    Import, Member, Reading, StudyImage = (
        apps.get_model("studies", name) for name in ("Import", "Member", "Reading", "StudyImage")
    )
    imported = Reading.objects.filter(imported=True)
    by_study = imported.values_list("assignment__member__study").annotate(
        Min("assignment__stage_at"), Count("assignment", distinct=True)
    )
    for study, first, readings in sorted(by_study):
        record = Import.objects.create(study_id=study, purpose="labels", created_at=first)
        imported.filter(assignment__member__study=study).update(source=record)
        # Only a table of labels makes a rater without a login, or an image without a picture.
        raters = Member.objects.filter(study=study, user=None)
        raters.update(source=record)
        images = StudyImage.objects.filter(study=study, file=None, withdrawn_at=None, hold=None)
        record.report = {
            "added": readings,
            "corrected": 0,
            "unchanged": 0,
            "withdrawn": 0,
            "new_images": images.update(source=record),
            "new_raters": sorted(raters.values_list("name", flat=True)),
            "description": "Every table of labels that was imported before imports had a record of their own.",
            "remembered": None,
        }
        record.save()


class Migration(migrations.Migration):
    dependencies = [("studies", "0009_imports")]

    operations = [migrations.RunPython(record_earlier_imports, migrations.RunPython.noop)]
