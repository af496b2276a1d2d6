from annotation.models.accounts import ApiToken, Link
from annotation.models.answers import Annotation, Flag, Revision, Standing, Suggestion
from annotation.models.audits import Audit, AuditCase
from annotation.models.crowd import CrowdWorker, Study
from annotation.models.gold import Adjudication, Ambiguity, Dispute, Gold, Release, Weighing
from annotation.models.items import Import, Item, Split, Upload
from annotation.models.jobs import Job, Worker
from annotation.models.projects import Annotator, Event, Guideline, Project, Role
from annotation.models.quality import QuizAnswer, QuizAttempt, Reference
from annotation.models.questions import Colour, Label, Question
from annotation.models.rounds import Assignment, Cursor, Entry, Picked, Round

__all__ = [
    "Adjudication",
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
    "Dispute",
    "Entry",
    "Event",
    "Flag",
    "Gold",
    "Guideline",
    "Import",
    "Item",
    "Job",
    "Label",
    "Link",
    "Picked",
    "Project",
    "Question",
    "QuizAnswer",
    "QuizAttempt",
    "Reference",
    "Release",
    "Revision",
    "Role",
    "Round",
    "Split",
    "Standing",
    "Study",
    "Suggestion",
    "Upload",
    "Weighing",
    "Worker",
]
