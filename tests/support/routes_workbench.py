from annotation.models import Job
from classifier.learning.workbench.presets import make_recipe
from classifier.models.workbench import Experiment

W = "model/<question>/workbench"
TABLE = f"""
reviewer   GET P/model/workbench/ | GET P/model/workbench/runs/<run>/
reviewer   GET P/model/workbench/comparison/ | GET A/{W}/ | GET A/{W}/options/
reviewer   GET A/{W}/runs/ | GET A/{W}/runs/<run>/ | GET A/{W}/runs/<run>/card/
reviewer   GET A/{W}/comparison/ | GET A/{W}/differences/ | GET A/{W}/test-scores/
lead       GET P/model/workbench/new/ | POST A/{W}/preview/ | POST A/{W}/runs/
lead       DELETE A/{W}/runs/<run>/ | GET A/{W}/runs/<run>/download/
lead       POST A/{W}/runs/<run>/explain/ | PUT,DELETE A/{W}/runs/<run>/baseline/
lead       PUT A/{W}/suggester/ | POST A/{W}/test-scores/
"""


def route_values(team, world):
    """A run that was cancelled, which takes no training."""
    lead = team.lead.actor
    run = Experiment.objects.create(
        question=team.project.questions.get(name="sentiment"),
        number=50,
        name="Cancelled",
        job=Job.objects.create(project=team.project, actor=lead, state=Job.State.CANCELLED),
        preset="standard",
        options={},
        recipe=make_recipe("linear").as_json(),
    )
    return {"run": run.number}


def page_values(lead, api, values, hostile):
    """On the gold that `routes_reports` has added."""
    bench = f"{api}model/tone/workbench/"
    asked = {"family": "linear", "name": hostile[:80], "options": {"epochs": 2, "stemming": "none"}}
    run = lead.api.post(f"{bench}runs/", asked)
    lead.api.finish(run["job"])
    lead.api.finish(lead.api.post(f"{bench}test-scores/", {"model": run["model"]}))
    return {"run": run["number"]}
