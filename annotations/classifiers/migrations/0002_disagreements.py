from typing import Any

from django.db import migrations, models


def read_scores(apps: Any, schema_editor: object) -> None:
    rows = apps.get_model("classifiers", "ExperimentImage").objects
    for experiment in apps.get_model("classifiers", "Experiment").objects.filter(results__isnull=False):
        order, criteria = experiment.results["order"], experiment.results["comparison"]["criteria"]
        differing = list(rows.filter(experiment=experiment, distance__gt=0))
        for row in differing:
            apart = [key for key in order if row.scores[key]["a"]["present"] != row.scores[key]["b"]["present"]]
            marks = (f"{order.index(key)}{'a' if row.scores[key]['a']['present'] else 'b'}" for key in apart)
            row.criteria_distance, row.only = len(set(criteria).intersection(apart)), f" {' '.join(marks)} "
        rows.bulk_update(differing, ["criteria_distance", "only"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [
        ("classifiers", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="experimentimage",
            name="criteria_distance",
            field=models.PositiveSmallIntegerField(default=0, help_text="On how many criteria."),
        ),
        migrations.AddField(
            model_name="experimentimage",
            name="only",
            field=models.TextField(
                default="",
                help_text='Where one model alone says yes: " 0a 3b " is A to the first question and B to the fourth.',
            ),
        ),
        migrations.AddIndex(
            model_name="experimentimage",
            index=models.Index(
                condition=models.Q(("distance__gt", 0)),
                fields=["experiment", "-distance", "image"],
                name="disagreements",
            ),
        ),
        migrations.RunPython(read_scores, migrations.RunPython.noop),
    ]
