"""Projects, the people in them, and their guidelines."""

import secrets
from typing import ClassVar, Self, TypeVar

from django.conf import settings
from django.db import models

from annotation.formats.text import tokenizers

M = TypeVar("M", bound=models.Model)


class Unstaged(models.Manager[M]):
    """Hides what an import of judgments has written and not yet committed.

    As the default manager it serves the related sets too, so that no query can forget to.
    """

    def get_queryset(self) -> models.QuerySet[M]:
        return super().get_queryset().filter(staged=False)


def new_stamp() -> str:
    return secrets.token_hex(8)


def new_pseudonym() -> str:
    return f"annotator-{secrets.token_hex(4)}"


class Project(models.Model):
    class Consensus(models.TextChoices):
        MAJORITY = "majority", "More than half agree"
        UNANIMOUS = "unanimous", "Everyone agrees"
        WEIGHTED = "weighted", "One label leads, with annotators weighted by reliability"

    slug = models.SlugField(max_length=50, unique=True)
    name = models.CharField(max_length=120)
    description = models.TextField(blank=True)
    target = models.FloatField(default=0.8)  # the alpha that the lead aims for
    consensus = models.CharField(max_length=16, choices=Consensus, default=Consensus.MAJORITY)
    validation_share = models.FloatField(default=0.1)
    test_share = models.FloatField(default=0.1)
    lease_minutes = models.PositiveIntegerField(default=30)
    tokenizer = models.CharField(max_length=16, default=tokenizers.DEFAULT)
    # How items' fields are shown, as `formats.display.layout` reads it. Empty for plain text.
    display = models.JSONField(default=list, db_default=[])
    guideline_version = models.PositiveIntegerField(default=0)  # the latest; 0 before the first
    guideline_draft = models.TextField(blank=True)
    # Changes with every edit of a question or label, so that processes can cache them.
    setup_stamp = models.CharField(max_length=16, default=new_stamp)
    # Rises with every change of gold, so that a classifier can tell when it is out of date.
    gold_changes = models.PositiveBigIntegerField(default=0)
    # `gold_changes` at the last weighted fit
    weighed_changes = models.PositiveBigIntegerField(default=0)
    quiz_on = models.BooleanField(default=False)
    quiz_size = models.PositiveIntegerField(default=10)  # items per attempt
    quiz_pass_mark = models.FloatField(default=0.8)
    quiz_attempts = models.PositiveIntegerField(default=2)
    check_rate = models.FloatField(default=0)  # the share of hidden checks among the items served
    # The share of train items whose suggestion is hidden, as a control group.
    control_share = models.FloatField(default=0.2)
    has_paused = models.BooleanField(default=False)  # whether anyone is paused; saves a query
    archived_at = models.DateTimeField(null=True)  # from then on it can only be read
    # the project stays archived until its rows are gone
    deleted_at = models.DateTimeField(null=True)
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    # Not stored: taking the project's lock finds it out, which saves most answers a query.
    site_has_webhooks = True


class Role(models.TextChoices):
    LEAD = "lead"
    REVIEWER = "reviewer"
    ANNOTATOR = "annotator"


class Annotator(models.Model):
    """A person in a project. Leads and reviewers have a row too, since they may also answer.

    The row outlives the membership: removing someone empties `role` and keeps their work.
    """

    class Origin(models.TextChoices):
        ACCOUNT = "account"
        CROWD = "crowd"
        SIMULATED = "simulated"
        IMPORTED = "imported"

    class Qualified(models.TextChoices):
        PASSED = "passed"
        WAIVED = "waived"

    project = models.ForeignKey(Project, models.CASCADE, related_name="annotators")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="annotators"
    )
    origin = models.CharField(max_length=16, choices=Origin, default=Origin.ACCOUNT)
    name = models.CharField(max_length=200)
    pseudonym = models.CharField(max_length=32, default=new_pseudonym)
    role = models.CharField(max_length=16, choices=Role, blank=True)
    quota = models.PositiveIntegerField(null=True)  # most items in the whole project
    guideline_read = models.PositiveIntegerField(default=0)
    # how they got past the quiz
    qualified = models.CharField(max_length=16, choices=Qualified, blank=True)
    extra_attempts = models.PositiveIntegerField(default=0)
    paused = models.BooleanField(default=False)
    set_aside = models.BooleanField(default=False)  # their answers do not count; implies `paused`
    joined_at = models.DateTimeField(auto_now_add=True)
    demoted_at = models.DateTimeField(null=True)  # when their role was last lowered or taken away
    # The id in the imported file. `name` is the same, unless a member already has it.
    imported_as = models.CharField(max_length=200, blank=True, db_default="")
    source = models.ForeignKey("Import", models.SET_NULL, null=True, related_name="+")
    staged = models.BooleanField(default=False, db_default=False)

    objects: ClassVar[Unstaged[Self]] = Unstaged()
    with_staged: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="one_annotator_per_user"),
            models.UniqueConstraint(fields=["project", "name"], name="annotator_name_unique"),
            models.UniqueConstraint(fields=["project", "pseudonym"], name="pseudonym_unique"),
        ]


class Guideline(models.Model):
    """One published version of the guidelines. It never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="guidelines")
    version = models.PositiveIntegerField()
    text = models.TextField()
    note = models.TextField(blank=True)  # what changed, for annotators
    author = models.ForeignKey(Annotator, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["version"]
        constraints = [
            models.UniqueConstraint(fields=["project", "version"], name="guideline_version_unique")
        ]
