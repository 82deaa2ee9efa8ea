import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("referrals", "0005_letters_of_earlier_opinions"),
        ("studies", "0016_rounds_panels_and_plans"),
    ]

    operations = [
        migrations.AlterField(
            model_name="sampledphoto",
            name="image",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="studies.case"),
        ),
    ]
