from typing import Any

from django.db import migrations, models

PRIORITIES = [("routine", "Routine"), ("soon", "Soon"), ("urgent", "Urgent")]


def read_timelines(apps: Any, schema_editor: object) -> None:
    """The last priority that a timeline names ("Soon", or "Routine → Soon") is the one before the escalation."""
    values = {label: value for value, label in PRIORITIES}
    for referral in apps.get_model("referrals", "Referral").objects.filter(events__step="escalated"):
        if event := referral.events.filter(step__in=["submitted", "priority"]).order_by("pk").last():
            referral.escalated_from = values.get(event.detail.rpartition("→")[2].strip(), "")
            referral.save(update_fields=["escalated_from"])


class Migration(migrations.Migration):
    dependencies = [("referrals", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="referral",
            name="escalated_from",
            field=models.CharField(
                blank=True,
                choices=PRIORITIES,
                help_text="The priority that set its due time, if an opinion raised it.",
                max_length=10,
            ),
        ),
        migrations.RunPython(read_timelines, migrations.RunPython.noop),
    ]
