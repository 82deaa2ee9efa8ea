from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("consensus", "0002_imports"),
    ]

    operations = [
        migrations.AddField(
            model_name="predictionset",
            name="chances",
            field=models.BinaryField(help_text="Likewise, as 64-bit floats, the probability of each level.", null=True),
        ),
    ]
