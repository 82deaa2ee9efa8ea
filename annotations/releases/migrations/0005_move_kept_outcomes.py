from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("releases", "0004_pseudonym_of_a_former_rater"), ("studies", "0012_kept_outcome")]

    operations = [
        migrations.RunSQL(
            """
            INSERT INTO studies_keptoutcome (study_id, name, revision, job_id, content)
            SELECT study_id, name, revision, job_id, content FROM releases_prepared ORDER BY id
            """,
            migrations.RunSQL.noop,
        ),
        migrations.DeleteModel("Prepared"),
    ]
