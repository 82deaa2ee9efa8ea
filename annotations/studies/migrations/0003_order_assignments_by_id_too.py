from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0002_invitation_issued_by"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="assignment",
            name="assignment_by_stage",
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["member", "stage", "stage_at", "id"], name="assignment_by_stage"),
        ),
    ]
