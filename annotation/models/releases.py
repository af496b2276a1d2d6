from django.db import models

from annotation.models.projects import Annotator, Project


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
