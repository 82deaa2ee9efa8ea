from django.db import migrations, models


class Migration(migrations.Migration):
    """The old sentences made no allowance for chance. Such a fit's conclusion is drawn afresh from its result."""

    dependencies = [("ability", "0001_initial")]

    operations = [
        migrations.RemoveField(model_name="modelfit", name="headline"),
        migrations.AddField(model_name="modelfit", name="conclusion", field=models.JSONField(null=True)),
    ]
