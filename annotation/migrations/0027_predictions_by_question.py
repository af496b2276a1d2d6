from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0026_sign_in_links")]

    operations = [
        migrations.AlterField(
            "prediction",
            "question",
            models.ForeignKey(
                "annotation.question", models.CASCADE, related_name="predictions", db_index=False
            ),
        ),
        migrations.AddIndex(
            "prediction", models.Index(fields=["question", "batch"], name="prediction_by_question")
        ),
        migrations.AddIndex(
            "prediction",
            models.Index(
                fields=["question", "batch", "confidence", "item"],
                condition=models.Q(confidence__isnull=False),
                name="prediction_by_confidence",
            ),
        ),
    ]
