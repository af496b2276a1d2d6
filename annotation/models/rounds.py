"""Rounds and their queues: entries, cursors, assignments and gaps."""

from collections.abc import Sequence
from typing import ClassVar, Self

from django.db import models
from django.db.models import Exists, F, OuterRef, Q

from annotation.models.items import Import, Item
from annotation.models.projects import Annotator, Project, Unstaged


class Round(models.Model):
    class Kind(models.TextChoices):
        PILOT = "pilot"
        MAIN = "main"

    class State(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Decision(models.TextChoices):
        GO = "go"
        REVISE = "revise"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=16, choices=Kind)
    # A main round on chosen items, whose answers replace the earlier ones.
    further = models.BooleanField(default=False)
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    ready = models.BooleanField(default=False)  # its job has put the items in
    size = models.PositiveIntegerField(null=True)  # how many items a pilot or a sample drew
    overlap = models.PositiveIntegerField()
    overlap_share = models.FloatField(default=1)  # the other items get one answer
    max_overlap = models.PositiveIntegerField(null=True)  # tie-breaks may go up to this
    quota = models.PositiveIntegerField(null=True)  # most items per person
    people = models.ManyToManyField(Annotator, related_name="chosen_rounds")
    everyone = models.BooleanField(default=True)  # otherwise only `people`
    # A pilot with no fixed overlap: everyone who takes part labels every item.
    overlap_is_team = models.BooleanField(default=False, db_default=False)
    guideline_version = models.PositiveIntegerField()
    skip_pilot_reason = models.TextField(blank=True)
    decision = models.CharField(max_length=16, choices=Decision, blank=True)
    decision_reason = models.TextField(blank=True)
    prioritised = models.BooleanField(default=False)  # a model has put entries first
    # The lowest rank that a model has picked. Only train entries below it are a random sample.
    lowest_pick = models.FloatField(null=True)
    # How many entries of each split came in fresh, and how many of them were started.
    enrolled = models.JSONField(default=dict)
    started = models.JSONField(default=dict)
    last_item = models.PositiveBigIntegerField(default=0)  # items up to this key are enrolled
    last_ticket = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)
    # Webhooks know that it is finished. See `workflow.webhooks.finished_rounds`.
    announced = models.BooleanField(default=False, db_default=False)
    # For answers that were given elsewhere: the file, and the tool that wrote it.
    source = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")
    imported_from = models.TextField(blank=True, db_default="")
    tool = models.CharField(max_length=80, blank=True, db_default="")
    staged = models.BooleanField(default=False, db_default=False)

    objects: ClassVar[Unstaged[Self]] = Unstaged()
    with_staged: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="round_number_unique")
        ]

    @property
    def is_pilot(self) -> bool:
        return self.kind == self.Kind.PILOT

    @property
    def is_sample(self) -> bool:
        """A main round on a random part of the items, for estimates. It shows no suggestions."""
        return not self.is_pilot and self.size is not None

    @property
    def takes_all(self) -> bool:
        """An ordinary main round: it takes in late items too, and a model may steer it."""
        return not (self.is_pilot or self.further or self.is_sample)

    @property
    def is_closed(self) -> bool:
        return self.state == self.State.CLOSED

    @property
    def is_imported(self) -> bool:
        return bool(self.imported_from)

    @property
    def purpose(self) -> str:
        what = "pilot" if self.is_pilot else "further" if self.further else "main"
        if self.is_sample:
            return "random sample"
        if self.is_imported:
            return "imported" if what == "main" else f"imported {what}"
        return what

    @property
    def title(self) -> str:
        return f"Round {self.number} ({self.purpose})"

    def overlap_for(self, draw: float) -> int:
        """How many answers the item with this `Entry.draw` is to have."""
        return self.overlap if draw < self.overlap_share else 1


class Picked(models.TextChoices):
    RANDOM = "random", "at random"
    MODEL = "model", "by the model"
    LEFTOVER = "leftover", "from what the model left"
    LEAD = "lead", "by a lead"


class EntryQuerySet(models.QuerySet["Entry"]):
    def unfinished(self) -> "EntryQuerySet":
        return self.filter(answered__lt=F("planned"))

    def not_overtaken(self) -> "EntryQuerySet":
        """Entries whose item no later round is working on or has finished."""
        later = Entry.objects.filter(
            Q(answered__gte=F("planned")) | ~Q(round__state=Round.State.CLOSED),
            item=OuterRef("item"),
            round__number__gt=OuterRef("round__number"),
        )
        return self.filter(~Exists(later))


class Entry(models.Model):
    """One item's place in one round's queue. `annotate.queue` explains the order of service."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="entries")
    item = models.ForeignKey(Item, models.CASCADE, related_name="entries", db_index=False)
    planned = models.PositiveIntegerField()  # answers wanted in this round
    extra = models.PositiveIntegerField(default=0, db_default=0)  # tie-breaks among `planned`
    answered = models.PositiveIntegerField(default=0)
    free = models.PositiveIntegerField()  # places that are neither answered nor leased
    prior = models.PositiveIntegerField(default=0)  # answers that count from earlier rounds
    revisit = models.BooleanField(default=False)  # the item was in an earlier round
    withdrawn = models.BooleanField(default=False)  # excluded, quoted or taken by a further round
    cut_short = models.BooleanField(default=False)  # a lead settled it with the answers at hand
    draw = models.FloatField()  # full overlap if this is under the round's `overlap_share`
    blind = models.BooleanField()  # its round or split rules out a suggestion
    # randomly chosen to hide suggestions
    control = models.BooleanField(default=False, db_default=False)
    control_share = models.FloatField(null=True)  # its chance of being a control; null until drawn
    held_out = models.CharField(max_length=16, blank=True, db_default="")  # its split, if not train
    picked = models.CharField(max_length=16, choices=Picked, default=Picked.RANDOM)
    rank = models.FloatField()
    priority = models.FloatField(null=True)
    ticket = models.PositiveBigIntegerField(null=True)
    had_gaps = models.BooleanField(default=False, db_default=False)  # whether it ever had a `Gap`
    # Gaps filled in answers that hold no place here, such as a pilot's. They count as progress.
    filled = models.PositiveIntegerField(default=0, db_default=0)
    waived = models.JSONField(null=True)  # ids of questions that a lead settled with gaps

    objects = EntryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "entries"
        constraints = [
            models.UniqueConstraint(fields=["item", "round"], name="one_entry_per_round"),
            models.CheckConstraint(
                condition=Q(planned__gte=F("answered") + F("free")), name="overlap_not_exceeded"
            ),
        ]
        indexes = [
            models.Index(
                fields=["round", "ticket"],
                condition=Q(free__gt=0, ticket__isnull=False),
                name="started_entries",
            ),
            models.Index(
                fields=["round", "rank"],
                condition=Q(free__gt=0, ticket__isnull=True),
                name="fresh_entries",
            ),
            models.Index(
                fields=["round", "held_out", "rank"],
                condition=Q(free__gt=0, ticket__isnull=True) & ~Q(held_out=""),
                name="fresh_held_out_entries",
            ),
            models.Index(
                fields=["round", "priority"],
                condition=Q(priority__isnull=False),
                name="prioritised_entries",
            ),
        ]

    @property
    def full_overlap(self) -> int:
        """The answers that the item is to have, earlier rounds' included and tie-breaks aside."""
        return self.round.overlap_for(self.draw)

    @property
    def complete(self) -> bool:
        return self.answered >= self.planned

    @property
    def ripe(self) -> bool:
        """Whether it has its regular answers, though it may still wait for a tie-break."""
        return self.answered >= self.planned - self.extra

    @property
    def awaits_tiebreak(self) -> bool:
        return self.ripe and not self.complete

    @property
    def broke_tie(self) -> bool:
        """Whether its latest answer took a tie-break's place."""
        return self.answered > self.planned - self.extra


class Cursor(models.Model):
    """How far an annotator has looked through a round's started entries."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="cursors", db_index=False)
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="cursors")
    ticket = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "annotator"], name="one_cursor")]


class Assignment(models.Model):
    class State(models.TextChoices):
        HELD = "held"
        ANSWERED = "answered"
        SKIPPED = "skipped"
        RETURNED = "returned"  # the lease ran out or was taken back

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="assignments", db_index=False)
    annotator = models.ForeignKey(
        Annotator, models.RESTRICT, related_name="assignments", db_index=False
    )
    state = models.CharField(max_length=16, choices=State, default=State.HELD)
    hidden_check = models.BooleanField(default=False, db_default=False)  # it holds no place
    suggestion = models.JSONField(null=True)  # as sent to the screen, by question id
    withheld = models.JSONField(null=True)  # what a control item would have shown; never sent
    leased_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)  # set while held
    ended_at = models.DateTimeField(null=True)  # when it was answered or skipped
    form = models.CharField(max_length=16, blank=True, db_default="")  # `forms.digest` at leasing
    stand_in = models.BooleanField(default=False, db_default=False)  # for a gap; holds no place
    asks = models.JSONField(null=True)  # ids of the questions on which a stand-in's answer counts
    spare = models.JSONField(null=True)  # unneeded parts of the answer; kept, but not counted

    missing: Sequence[str] = ()  # not stored: the gap's questions, when it returns to its author
    has_draft: bool  # not stored: `access_assignment` sets it, which saves most answers a query
    kept = False  # not stored: `queue.take` sets it if the caller has this assignment already

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["entry", "annotator"], name="one_lease_per_person")
        ]
        indexes = [
            models.Index(fields=["annotator", "state"], name="assignment_by_state"),
            models.Index(fields=["annotator", "ended_at"], name="assignment_history"),
            models.Index(
                fields=["expires_at"], condition=Q(expires_at__isnull=False), name="leases"
            ),
        ]

    @property
    def holds_place(self) -> bool:
        return not (self.hidden_check or self.stand_in)


class Gap(models.Model):
    """Required questions that an answer lacks and its item needs. See `workflow.gold.gaps`."""

    # Matches a gap whose incomplete answer is among those that its entry counts as `answered`.
    IN_PLACE = Q(assignment__entry=F("entry"), assignment__stand_in=False)

    round = models.ForeignKey(Round, models.CASCADE, related_name="gaps", db_index=False)
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="gaps")  # where it is filled
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="+", db_index=False)
    author = models.ForeignKey(Annotator, models.CASCADE, related_name="gaps")
    questions = models.JSONField()  # their ids
    kept_until = models.DateTimeField()  # reserved for its author until then
    offered = models.BooleanField(default=False)  # it was served to its author
    declined = models.BooleanField(default=False)  # its author skipped it
    stand_in = models.ForeignKey(Assignment, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment"], name="one_gap_per_answer")]
        indexes = [models.Index(fields=["round", "author", "id"], name="gap_by_author")]

    @property
    def is_taken(self) -> bool:
        lease = self.stand_in
        return lease is not None and lease.stand_in and lease.state == Assignment.State.HELD
