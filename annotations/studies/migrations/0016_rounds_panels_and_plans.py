"""Later rounds and what they show, panels, deadlines and plans. Every stored study keeps its one round."""

from importlib import import_module

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

last_ids = import_module("annotations.studies.migrations.0014_pictures_and_rounds")


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0015_regions"),
    ]

    operations = [
        migrations.RunPython(last_ids.note_last_ids, migrations.RunPython.noop),
        migrations.RenameField("study", "current_round", "first_round"),
        migrations.AddField(
            model_name="assignment",
            name="follows",
            field=models.BooleanField(
                default=False, help_text="Its rater had the case in another round, which is now locked."
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="set_name",
            field=models.CharField(blank=True, help_text="Of the set by which panels read it.", max_length=60),
        ),
        migrations.AddField(
            model_name="imagealias",
            name="position",
            field=models.PositiveSmallIntegerField(
                help_text="Of the picture that had this name before grouping.", null=True
            ),
        ),
        migrations.AddField(
            model_name="member",
            name="fields",
            field=models.JSONField(default=dict, help_text="Other facts about them, as text by name."),
        ),
        migrations.AddField(
            model_name="member",
            name="reminded_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="member",
            name="starts_later",
            field=models.BooleanField(help_text="In a counterbalanced study, they begin with round 2.", null=True),
        ),
        migrations.AddField(
            model_name="round",
            name="advice",
            field=models.CharField(
                blank=True,
                choices=[
                    ("model", "A model’s predictions"),
                    ("votes", "The panel’s anonymous votes, on disputed cases only"),
                ],
                max_length=5,
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="basis",
            field=models.JSONField(default=dict, help_text="The model's name, or what made a case disputed."),
        ),
        migrations.AddField(
            model_name="round",
            name="counterbalanced",
            field=models.BooleanField(default=False, help_text="Half the raters read it before the first round."),
        ),
        migrations.AddField(
            model_name="round",
            name="fields",
            field=models.JSONField(default=list, help_text="The names of the case's fields that raters see."),
        ),
        migrations.AddField(
            model_name="round",
            name="name",
            field=models.CharField(blank=True, max_length=60),
        ),
        migrations.AddField(
            model_name="round",
            name="pictures",
            field=models.JSONField(default=list, help_text="The kinds of picture that raters see. If none, all."),
        ),
        migrations.AddField(
            model_name="round",
            name="source",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="studies.import",
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="timing",
            field=models.CharField(
                blank=True,
                choices=[
                    ("at-once", "Straight after each case"),
                    ("washout", "After a washout"),
                    ("afterwards", "Once the rater has finished the round before"),
                    ("imported", "Read elsewhere, and imported"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="washout_days",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="study",
            name="deadline",
            field=models.DateField(blank=True, null=True, verbose_name="deadline for reading"),
        ),
        migrations.AddField(
            model_name="study",
            name="reported",
            field=models.JSONField(
                blank=True, default=dict, help_text="How the report measures accuracy, and by which fields."
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="rounds_version",
            field=models.PositiveIntegerField(default=0, help_text="0 while it has one round that shows no field."),
        ),
        migrations.AddField(
            model_name="study",
            name="truth_round",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                help_text="Whose readings give the results. By default, the first.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="studies.round",
            ),
        ),
        migrations.AlterField(
            model_name="member",
            name="other_count",
            field=models.PositiveIntegerField(
                default=0, help_text="Training, repeats, later rounds, images with no file."
            ),
        ),
        migrations.AlterField(
            model_name="reading",
            name="blind",
            field=models.BooleanField(
                help_text="False in a later round, after unblinding, or after a look at hidden data. Else unknown if imported.",
                null=True,
            ),
        ),
        migrations.AlterField(
            model_name="reading",
            name="other_answers",
            field=models.TextField(
                default="{}", help_text='JSON: a level or a remark by key; null is "cannot assess".'
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="first_round",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="studies.round",
            ),
        ),
        migrations.CreateModel(
            name="Panel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60, verbose_name="name")),
                ("sets", models.JSONField(default=list, help_text="Names, as in `Case.set_name`.")),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="panels",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="member",
            name="panel",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="members", to="studies.panel"
            ),
        ),
        migrations.CreateModel(
            name="SizePlan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content", models.JSONField(help_text="What `plan --json` prints.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("before_readings", models.BooleanField()),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="size_plans", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Advice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "shown",
                    models.JSONField(
                        help_text="By question: a model's `answer` and `probability`, or the `votes` for each answer."
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.case"),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="advice_rows",
                        to="studies.round",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("round", "image"), name="advice_per_case")],
            },
        ),
        migrations.AddConstraint(
            model_name="panel",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="panel_per_name"),
        ),
        migrations.RunPython(last_ids.restore_last_ids, migrations.RunPython.noop),
    ]
