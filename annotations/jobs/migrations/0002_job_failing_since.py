from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="failing_since",
            field=models.DateTimeField(help_text="Of a job with a key. Only a success clears it.", null=True),
        ),
    ]
