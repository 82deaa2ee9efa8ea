"""Each image becomes a case of one picture, and each study's assignments its first round."""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.exceptions import IrreversibleError

MOVE_ROWS = [
    """
    INSERT INTO studies_picture (study_id, case_id, file_id, position, kind)
    SELECT study_id, id, file_id, 0, 'dermoscopic' FROM studies_case WHERE file_id IS NOT NULL ORDER BY id
    """,
    "UPDATE studies_case SET picture_count = 1 WHERE file_id IS NOT NULL",
    """
    INSERT INTO studies_heldpicture (hold_id, file_id, position, kind)
    SELECT id, file_id, 0, 'dermoscopic' FROM studies_hold ORDER BY id
    """,
    """
    INSERT INTO studies_erasedpicture (case_id, sha256)
    SELECT id, withdrawn_sha256 FROM studies_case WHERE withdrawn_sha256 != '' ORDER BY id
    """,
    "INSERT INTO studies_round (study_id, number) SELECT id, 1 FROM studies_study ORDER BY id",
    "UPDATE studies_study SET current_round_id = (SELECT id FROM studies_round WHERE study_id = studies_study.id)",
    """
    UPDATE studies_assignment SET round_id = studies_round.id
    FROM studies_member JOIN studies_round ON studies_round.study_id = studies_member.study_id
    WHERE studies_member.id = studies_assignment.member_id
    """,
]


def move_rows(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in MOVE_ROWS:
        editor.execute(statement)
    editor.connection.check_constraints()  # PostgreSQL alters no table while checks on it are waiting


def note_last_ids(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """SQLite alters a table by copying it, and so forgets the ids of its newest rows if they were deleted.

    They must not be given out again: an offline rater's reading would land on another image.
    """
    if editor.connection.vendor == "sqlite":
        editor.execute("CREATE TEMP TABLE last_ids AS SELECT name, seq FROM sqlite_sequence")


def restore_last_ids(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        editor.execute("DELETE FROM sqlite_sequence WHERE name IN (SELECT name FROM last_ids)")
        editor.execute("INSERT INTO sqlite_sequence (name, seq) SELECT name, seq FROM last_ids")
        editor.execute("DROP TABLE last_ids")


def refuse_unless_empty(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if apps.get_model("studies", "Study").objects.exists():
        raise IrreversibleError("Going back would lose every picture. Restore a backup from before the upgrade.")


def new_id() -> tuple[str, models.Field]:
    return ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"))


def placed_file() -> list[tuple[str, models.Field]]:
    kinds = [("dermoscopic", "Dermoscopic"), ("close-up", "Close-up"), ("overview", "Overview")]
    return [
        ("file", models.ForeignKey("images.imagefile", models.PROTECT, related_name="+")),
        ("position", models.PositiveSmallIntegerField(default=0, help_text="0, 1, 2... within the case.")),
        ("kind", models.CharField(choices=kinds, default="dermoscopic", max_length=12)),
    ]


def owner(model: str, related_name: str, **options: Any) -> models.Field:
    return models.ForeignKey(f"studies.{model}", models.CASCADE, related_name=related_name, **options)


def round_field(**options: Any) -> models.Field:
    return models.ForeignKey(
        "studies.round", models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+", **options
    )


class Migration(migrations.Migration):
    dependencies = [("images", "0002_fingerprints"), ("studies", "0013_rename_image_to_case")]

    operations = [
        migrations.RunPython(note_last_ids, migrations.RunPython.noop),
        migrations.CreateModel(
            "Picture",
            [
                new_id(),
                *placed_file(),
                ("study", owner("study", "pictures", db_index=False)),
                ("case", owner("case", "pictures", db_index=False)),
            ],
            options={
                "abstract": False,
                "ordering": ["position"],
                "constraints": [
                    models.UniqueConstraint(fields=("case", "position"), name="picture_per_position"),
                    models.UniqueConstraint(fields=("study", "file"), name="picture_per_file"),
                ],
            },
        ),
        migrations.CreateModel(
            "HeldPicture",
            [new_id(), *placed_file(), ("hold", owner("hold", "pictures"))],
            options={"abstract": False, "ordering": ["position"]},
        ),
        migrations.CreateModel(
            "ErasedPicture",
            [new_id(), ("case", owner("case", "+")), ("sha256", models.CharField(db_index=True, max_length=64))],
        ),
        migrations.CreateModel(
            "Round",
            [
                new_id(),
                ("study", owner("study", "rounds", db_index=False)),
                ("number", models.PositiveSmallIntegerField(help_text="1, 2, 3... within the study.")),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("study", "number"), name="round_per_number")]},
        ),
        migrations.AddField(
            "study",
            "current_round",
            round_field(default=0, help_text="In which images are handed out and tables imported."),
            preserve_default=False,
        ),
        migrations.RemoveIndex("assignment", "assignment_by_stage"),  # quicker to build again than to update
        migrations.AddField("assignment", "round", round_field(default=0), preserve_default=False),
        migrations.AddField(
            "case",
            "picture_count",
            models.PositiveSmallIntegerField(default=0, help_text="Kept by `services.pictures`."),
        ),
        migrations.RemoveConstraint("assignment", "assignment_per_occasion"),
        migrations.RemoveConstraint("case", "image_per_picture"),
        migrations.RemoveConstraint("case", "withdrawn_image_has_no_file"),
        migrations.RunPython(move_rows, migrations.RunPython.noop),
        migrations.RemoveField("case", "file"),
        migrations.RemoveField("case", "withdrawn_sha256"),
        migrations.RemoveField("hold", "file"),
        migrations.AlterField(
            "assignment",
            "occasion",
            models.PositiveSmallIntegerField(default=0, help_text="0, or 1 and up for a repeat within the round."),
        ),
        migrations.AddConstraint(
            "assignment",
            models.UniqueConstraint(fields=("member", "image", "occasion", "round"), name="assignment_per_slot"),
        ),
        migrations.AddConstraint(
            "case",
            models.CheckConstraint(
                condition=models.Q(withdrawn_at=None) | models.Q(picture_count=0), name="withdrawn_case_has_no_picture"
            ),
        ),
        migrations.AddIndex(
            "case",
            models.Index(fields=["study", "number"], condition=models.Q(picture_count=0), name="cases_without_picture"),
        ),
        migrations.AddIndex(
            "assignment", models.Index(fields=["member", "stage", "stage_at", "id"], name="assignment_by_stage")
        ),
        migrations.RunPython(restore_last_ids, refuse_unless_empty),
    ]
