from django.apps.registry import Apps
from django.db import migrations


def forget_headlines(apps: Apps, schema_editor: object) -> None:
    """They named differences with no allowance for chance. A fit's own page words its conclusions afresh."""
    apps.get_model("ability", "ModelFit").objects.filter(headline__contains="is right most often").update(headline="")


class Migration(migrations.Migration):
    dependencies = [("ability", "0001_initial")]

    operations = [migrations.RunPython(forget_headlines, migrations.RunPython.noop)]
