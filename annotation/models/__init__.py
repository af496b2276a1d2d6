from annotation.models.accounts import ApiToken, Link
from annotation.models.answers import Annotation, Flag, Revision, Standing, Suggestion
from annotation.models.audits import Audit, AuditCase
from annotation.models.crowd import CrowdWorker, Study
from annotation.models.gold import Adjudication, Ambiguity, Dispute, Gold, Weighing
from annotation.models.items import Import, Item, Split, Upload
from annotation.models.jobs import Job, Worker
from annotation.models.outside import (
    Adviser,
    GoldSource,
    ImportedLabel,
    Prediction,
    PredictionFile,
    PredictionSet,
    SpotCase,
    SpotCheck,
)
from annotation.models.projects import Annotator, Event, Guideline, Project, Role
from annotation.models.quality import QuizAnswer, QuizAttempt, Reference
from annotation.models.questions import Colour, Label, Question
from annotation.models.releases import Datasheet, Finding, Redaction, Release
from annotation.models.rounds import Assignment, Cursor, Entry, Picked, Round

__all__ = [
    "Adjudication",
    "Adviser",
    "Ambiguity",
    "Annotation",
    "Annotator",
    "ApiToken",
    "Assignment",
    "Audit",
    "AuditCase",
    "Colour",
    "CrowdWorker",
    "Cursor",
    "Datasheet",
    "Dispute",
    "Entry",
    "Event",
    "Finding",
    "Flag",
    "Gold",
    "GoldSource",
    "Guideline",
    "Import",
    "ImportedLabel",
    "Item",
    "Job",
    "Label",
    "Link",
    "Picked",
    "Prediction",
    "PredictionFile",
    "PredictionSet",
    "Project",
    "Question",
    "QuizAnswer",
    "QuizAttempt",
    "Redaction",
    "Reference",
    "Release",
    "Revision",
    "Role",
    "Round",
    "Split",
    "SpotCase",
    "SpotCheck",
    "Standing",
    "Study",
    "Suggestion",
    "Upload",
    "Weighing",
    "Worker",
]
