from annotation.models.accounts import ApiToken, Link
from annotation.models.answers import Annotation, Flag, Revision, Standing, Suggestion
from annotation.models.gold import Adjudication, Dispute, Gold, Release
from annotation.models.items import Import, Item, Split
from annotation.models.jobs import Job, Worker
from annotation.models.projects import Annotator, Event, Guideline, Project, Role
from annotation.models.questions import Colour, Label, Question
from annotation.models.rounds import Assignment, Cursor, Entry, Picked, Round

__all__ = [
    "Adjudication",
    "Annotation",
    "Annotator",
    "ApiToken",
    "Assignment",
    "Colour",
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
    "Release",
    "Revision",
    "Role",
    "Round",
    "Split",
    "Standing",
    "Suggestion",
    "Worker",
]
