from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0003_order_assignments_by_id_too")]

    operations = [
        migrations.AlterField(
            model_name="study",
            name="method",
            field=models.CharField(
                choices=[("auto", "Auto"), ("majority", "Majority"), ("dawid-skene", "Dawid-Skene")],
                default="auto",
                max_length=20,
                verbose_name="ground truth",
            ),
        ),
    ]
