"""Models of every kind, the one store of their predictions, and their evaluations on test items.

A prediction is never gold by itself, and never part of agreement.
"""

from django.db import models

from annotation.models.items import Import, Item
from annotation.models.projects import Project
from annotation.models.questions import Question


class Model(models.Model):
    """Whatever predicts. A trained one has the question and number of the classifier's run."""

    class Kind(models.TextChoices):
        IMPORTED = "imported"  # files of predictions, for one question or several
        AUTOMATIC = "automatic"  # one run of the automatic model
        WORKBENCH = "workbench"
        LANGUAGE = "language"  # a language model with one prompt
        WORDS = "words"  # a word list
        SNAPSHOT = "snapshot"  # a trained model's answers on all items, which Results can use

    STORED = (Kind.IMPORTED, Kind.LANGUAGE)  # their predictions cannot be made again at will
    SETS = (*STORED, Kind.WORDS)  # all of their predictions are in the store

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.IMPORTED)
    name = models.CharField(max_length=120)
    examples = models.JSONField(null=True)  # keys of the items that it was shown with their gold
    # A word list can be edited. Its revision rises whenever its predictions change, and its scores
    # leave out the test items until a lead asks for them, which is counted.
    revision = models.PositiveIntegerField(default=0, db_default=0)
    hides_test = models.BooleanField(default=False, db_default=False)
    question = models.ForeignKey(Question, models.CASCADE, null=True, related_name="+")
    # The rest is known only of a model that was trained here.
    number = models.PositiveIntegerField(null=True)
    train_items = models.PositiveIntegerField(null=True)
    train_digest = models.CharField(max_length=64, blank=True)  # equal for equal train gold

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=models.Q(number=None), name="one_model_name"
            ),
            models.UniqueConstraint(fields=["question", "number"], name="one_model_number"),
        ]

    @property
    def key(self) -> str:
        """Its name in the API: `auto`, `run-3`, `language-4`, `words-5` or `predictions-6`."""
        if self.kind in (self.Kind.LANGUAGE, self.Kind.WORDS):
            return f"{self.kind}-{self.pk}"
        if self.kind == self.Kind.AUTOMATIC:
            return "auto"
        return f"run-{self.number}" if self.number else f"predictions-{self.pk}"

    @property
    def called(self) -> str:
        """Its name within a sentence."""
        if self.kind == self.Kind.AUTOMATIC:
            return "the automatic model"
        return f"run {self.number}" if self.number else f"“{self.name}”"

    @property
    def signature(self) -> str:
        """The `source` of its suggestions, which stays on record with each assignment."""
        if self.kind == self.Kind.LANGUAGE:
            return f"language model “{self.name}”"
        if self.kind == self.Kind.WORDS:
            return f"word list “{self.name}”"
        return f"run {self.number}" if self.number else f"predictions “{self.name}”"


class PredictionBatch(models.Model):
    """A model's predictions that came together. A file's count while its import is `finished`."""

    # Matches a batch that is complete, and is not from an unfinished or undone import.
    COUNTS = (models.Q(file=None) | models.Q(file__finished=True)) & models.Q(staged=False)

    model = models.ForeignKey(Model, models.CASCADE, related_name="batches")
    file = models.ForeignKey(Import, models.CASCADE, null=True, related_name="prediction_batches")
    gold = models.JSONField(null=True)  # [item, gold] at the time, to tell what has changed since
    # By question id, the keys of the items on which the model was asked and gave no answer.
    abstained = models.JSONField(null=True)
    staged = models.BooleanField(default=False, db_default=False)  # hidden while it is rewritten


class Prediction(models.Model):
    batch = models.ForeignKey(PredictionBatch, models.CASCADE, related_name="predictions")
    item = models.ForeignKey(Item, models.CASCADE, related_name="predictions", db_index=False)
    question = models.ForeignKey(
        Question, models.CASCADE, related_name="predictions", db_index=False
    )
    value = models.JSONField()
    confidence = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "question", "batch"], name="one_prediction")
        ]
        indexes = [
            models.Index(fields=["question", "batch"], name="prediction_by_question"),
            # Partial, so that only a query about confidence gets its rows in this order.
            models.Index(
                fields=["question", "batch", "confidence", "item"],
                condition=models.Q(confidence__isnull=False),
                name="prediction_by_confidence",
            ),
        ]


class Adviser(models.Model):
    """Which model makes a question's suggestions. There is one at a time."""

    question = models.OneToOneField(Question, models.CASCADE, related_name="adviser")
    # Null stands for the classifier's current run, which changes with each retraining.
    model = models.ForeignKey(Model, models.CASCADE, null=True, related_name="advisers")


class Look(models.Model):
    """One evaluation of a model on a question's test items. It is kept if the model is deleted."""

    class Origin(models.TextChoices):
        WORKBENCH = "workbench"  # a lead asked for it
        AUTOMATIC = "automatic"  # each run of the automatic model is scored on test
        IMPORTED = "imported"  # an imported file had predictions for test items
        LANGUAGE = "language"  # a language model was run on test items
        WORDS = "words"  # a lead asked for a word list's score there
        EXPORTED = "exported"  # an export had a model's labels on test items that people labeled

    question = models.ForeignKey(Question, models.CASCADE, related_name="looks")
    origin = models.CharField(max_length=16, choices=Origin)
