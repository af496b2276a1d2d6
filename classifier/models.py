from django.db import models

from annotation.models import Annotator, Question
from annotation.stats.estimate import Estimate


class Suggester(models.Model):
    """A question for which a lead has turned the model on. Turning it off deletes the row."""

    question = models.OneToOneField(Question, models.CASCADE, related_name="+")
    lead = models.ForeignKey(Annotator, models.RESTRICT, related_name="+")
    # How the project stood when training was last tried, whether or not that went well.
    seen_gold = models.PositiveBigIntegerField(default=0)
    seen_setup = models.TextField(blank=True)


class Run(models.Model):
    """One trained model: the gold that it saw, its settings and its scores."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="+", db_index=False)
    number = models.PositiveIntegerField()
    recipe = models.JSONField()
    seed = models.PositiveIntegerField()
    digest = models.CharField(max_length=64)  # of the recipe, and the train and test gold
    train_items = models.PositiveIntegerField()
    test_items = models.PositiveIntegerField()
    left_out = models.PositiveIntegerField()  # train and test gold with a retired label
    label_counts = models.JSONField()  # in training, by the label's name at the time
    scores = models.JSONField()  # estimates on the test split, by name
    curve = models.JSONField()  # [{"labels": training items, "accuracy": estimate}]
    seconds = models.FloatField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["question", "number"], name="run_number_unique")
        ]

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {name: Estimate(**fields) for name, fields in self.scores.items()}
