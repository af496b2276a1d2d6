"""Takes away what an import wrote: after a failure, or because a lead undoes it."""

from annotation import jobs
from annotation.errors import Conflict
from annotation.models import Annotator, Entry, Import, Item, Job
from annotation.workflow.annotate import leases
from annotation.workflow.imports.contract import importer
from annotation.workflow.transactions import key_batches, locked, record

TASK = "sweep_imports"


def why_not_undo(source: Import) -> str:
    if source.undone:
        return "This import has been undone already."
    if not source.finished or source.job.state in Job.ACTIVE:
        return "Only an import that has ended, and that added something, can be undone."
    return importer(source.kind).why_not_undo(source)


def undo(actor: Annotator, source: Import) -> Job:
    """The import is out of sight at once, and a job deletes it. The caller holds the lock."""
    if reason := why_not_undo(source):
        raise Conflict(reason)
    source.finished, source.undone = False, True
    source.save(update_fields=["finished", "undone"])
    leases.withdraw(Entry.objects.filter(item__source=source))
    record(actor, f"undid the import of {source.name}")
    return jobs.enqueue(actor, TASK, f"Undoing the import of {source.name}", lane="data")


def sweep(attempt: jobs.Run) -> jobs.Result:
    """Delete what unfinished imports left. The lane lets only one import run at a time."""
    project, deleted = attempt.job.actor.project, 0
    left = project.imports.filter(finished=False, swept=False, job__attempts__gt=0)
    for source in left.select_related("job"):
        importer(source.kind).discard(attempt, source)
        for keys in key_batches(source.items.all()):
            with locked(project):
                attempt.report(0)  # a cancelled run must not delete what the next one stages
                Item.objects.filter(pk__in=keys).delete()
            deleted += len(keys)
        left.filter(pk=source.pk).exclude(job__state__in=Job.ACTIVE).update(swept=True)
    return {"items": deleted}
