import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_job_failing_since"),
        ("studies", "0011_left_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="KeptOutcome",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(help_text="A newer one of the same name replaces it.", max_length=100)),
                ("revision", models.PositiveBigIntegerField(help_text="The study's, when it was asked for.")),
                (
                    "content",
                    models.TextField(
                        blank=True, help_text="JSON, once the job is done. As text, since jsonb reorders keys."
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="jobs.job"),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.study"
                    ),
                ),
            ],
        ),
    ]
