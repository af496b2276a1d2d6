import secrets

from django.db import models

from annotation.models.projects import Annotator, Project


def new_token() -> str:
    return secrets.token_urlsafe(18)


class Study(models.Model):
    """A project's one link for crowd workers. It is handed to strangers, so it is no secret."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="study")
    token = models.CharField(max_length=40, unique=True, default=new_token)
    is_open = models.BooleanField(default=True)
    consent = models.TextField()
    cap = models.PositiveIntegerField()  # items per worker
    max_workers = models.PositiveIntegerField(default=200)
    max_per_minute = models.PositiveIntegerField(default=100)  # new workers
    max_per_address = models.PositiveIntegerField(default=30)  # the same, in a quarter of an hour
    completion_code = models.CharField(max_length=100, blank=True)
    completion_url = models.URLField(max_length=500, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "studies"


class CrowdWorker(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="workers")
    annotator = models.OneToOneField(Annotator, models.CASCADE, related_name="crowd_worker")
    # The platform's id, or a random one. Whoever brings it to the link resumes this work.
    worker_id = models.CharField(max_length=100)
    platform_study = models.CharField(max_length=100, blank=True)
    platform_session = models.CharField(max_length=100, blank=True)
    consent = models.TextField()  # the words that they agreed to
    consented_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "worker_id"], name="worker_id_unique")
        ]

    @property
    def seconds_in_all(self) -> float | None:
        return (self.finished_at - self.consented_at).total_seconds() if self.finished_at else None
