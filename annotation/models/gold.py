from django.db import models

from annotation.models.items import Item
from annotation.models.projects import Annotator, Project
from annotation.models.questions import Question


class Gold(models.Model):
    """Derived from annotations and adjudications by `workflow.gold.settle`, and by nothing else."""

    class Method(models.TextChoices):
        SINGLE = "single", "one answer"
        UNANIMOUS = "unanimous", "all agreed"
        CONSENSUS = "consensus", "by consensus"
        ADJUDICATED = "adjudicated", "adjudicated"

    item = models.ForeignKey(Item, models.CASCADE, related_name="gold", db_index=False)
    question = models.ForeignKey(Question, models.CASCADE, related_name="gold")
    value = models.JSONField()
    label_ids = models.TextField(blank=True)  # those in `value`, so that a query can find them
    method = models.CharField(max_length=16, choices=Method)
    votes = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "question"], name="one_gold")]


class Dispute(models.Model):
    """An open dispute. Like gold it is derived, and goes when the question is settled."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="disputes", db_index=False)
    question = models.ForeignKey(Question, models.CASCADE, related_name="disputes")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "question"], name="one_dispute")]


class Adjudication(models.Model):
    """A reviewer's ruling. A later one takes its place, and it stays on record."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="adjudications")
    question = models.ForeignKey(Question, models.CASCADE, related_name="adjudications")
    value = models.JSONField(null=True)  # null: an optional question has no answer here
    note = models.TextField(blank=True)
    reviewer = models.ForeignKey(Annotator, models.RESTRICT, related_name="adjudications")
    stands = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item", "question"],
                condition=models.Q(stands=True),
                name="one_standing_adjudication",
            )
        ]


class Release(models.Model):
    """A finished release. The row is made only once its zip is stored, and never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    version = models.CharField(max_length=40)
    file = models.FileField(max_length=200)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    manifest = models.JSONField()
    gold_changes = models.PositiveBigIntegerField()  # the project's count when it was built
    author = models.ForeignKey(Annotator, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "version"], name="release_version_unique")
        ]
