"""Every table, to be imported from here. `sql` holds the plain SQL of the labeling cycle."""

from annotation.models.accounts import ApiToken, Link, Strike
from annotation.models.answers import Annotation, Draft, Flag, Revision, Standing, Suggestion
from annotation.models.corrections import Correction, SecondLook
from annotation.models.crowd import CrowdWorker, Study, Submission
from annotation.models.event_kinds import EventKind
from annotation.models.events import AccountEvent, Event
from annotation.models.gold import (
    Adjudication,
    Ambiguity,
    Audit,
    AuditCase,
    Dispute,
    Gold,
    Recheck,
    Weighing,
)
from annotation.models.gold_sources import (
    AddedAnswers,
    GoldSource,
    ImportedLabel,
    SpotCase,
    SpotCheck,
)
from annotation.models.items import Claim, Import, Item, Split, Upload
from annotation.models.jobs import Job, StoredResult, Worker
from annotation.models.predictions import Adviser, Look, Model, Prediction, PredictionBatch
from annotation.models.projects import Annotator, Guideline, Project, Role
from annotation.models.quality import QuizAnswer, QuizAttempt, Reference
from annotation.models.questions import Colour, ExtraLabel, Label, Question
from annotation.models.releases import Baseline, Datasheet, Dismissal, Finding, Redaction, Release
from annotation.models.rounds import Assignment, Cursor, Entry, Gap, Picked, Round
from annotation.models.saved_views import SavedView
from annotation.models.sightings import Sighting
from annotation.models.webhooks import Delivery, Webhook, WebhookEvent
