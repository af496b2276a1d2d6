from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("classifier", "0007_encoder_choice_and_passages")]

    operations = [
        migrations.AddIndex(
            "reply",
            models.Index(
                fields=["prompt", "id"], condition=models.Q(abstained=True), name="abstentions"
            ),
        )
    ]
