from django.db import models

from annotation.models.projects import Annotator, Project


class Event(models.Model):
    """Something that a lead or reviewer did, in words."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="events")
    actor = models.ForeignKey(Annotator, models.RESTRICT, related_name="+")
    item = models.ForeignKey("Item", models.SET_NULL, null=True, related_name="events")
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)


class AccountEvent(models.Model):
    """Something that was done to an account, or that outlives its project. Admins read these."""

    actor = models.CharField(max_length=150)  # a username, or "the command line"
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
