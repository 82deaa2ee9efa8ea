from django.db import migrations


class Migration(migrations.Migration):
    # Every migration that knows the model by its old name must come first.
    dependencies = [
        ("classifiers", "0002_disagreements"),
        ("consensus", "0002_imports"),
        ("referrals", "0003_held_back"),
        ("releases", "0005_move_kept_outcomes"),
        ("studies", "0012_kept_outcome"),
    ]

    operations = [
        # Both databases follow a renamed table. On SQLite, RenameModel would copy every table that refers to this one.
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.RenameModel("StudyImage", "Case")],
            database_operations=[
                migrations.RunSQL(
                    "ALTER TABLE studies_studyimage RENAME TO studies_case",
                    "ALTER TABLE studies_case RENAME TO studies_studyimage",
                ),
                migrations.RunSQL(
                    "ALTER TABLE releases_release_images RENAME COLUMN studyimage_id TO case_id",
                    "ALTER TABLE releases_release_images RENAME COLUMN case_id TO studyimage_id",
                ),
            ],
        ),
    ]
