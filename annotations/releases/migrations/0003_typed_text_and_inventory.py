from django.apps.registry import Apps
from django.db import migrations, models


def publish_no_more_typed_text(apps: Apps, schema_editor: object) -> None:
    """Built releases hold sites as typed. Nobody chose the names in unbuilt ones, or the reasons in kept reports."""
    releases = apps.get_model("releases", "Release").objects
    releases.exclude(built_at=None).update(typed_sites=True)
    releases.filter(built_at=None).update(rename_images=True)
    apps.get_model("releases", "Prepared").objects.exclude(content="").delete()  # the others wait for their jobs


class Migration(migrations.Migration):
    dependencies = [("releases", "0002_prepared")]

    operations = [
        migrations.AddField(
            model_name="contents",
            name="inventory",
            field=models.TextField(blank=True, help_text="See `inventory.py`. If blank, it is read from the ZIP."),
        ),
        migrations.AddField(
            model_name="release",
            name="typed_sites",
            field=models.BooleanField(default=False, verbose_name="publish sites as they were typed"),
        ),
        migrations.AlterField(
            model_name="release",
            name="rename_images",
            field=models.BooleanField(default=True, verbose_name="replace the images' names with their numbers"),
        ),
        migrations.RunPython(publish_no_more_typed_text, migrations.RunPython.noop),
    ]
