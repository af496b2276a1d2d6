import json

from annotation.models import Redaction

TABLE = """
lead       GET P/releases/<version>/ | GET P/releases/<version>/since/<since>/
lead       GET P/contacts/ | GET P/duplicates/ | GET P/redactions/
lead       GET A/release-checklist/ | GET,PATCH A/release-details/
lead       GET A/releases/<version>/since/<since>/
lead       GET A/releases/<version>/since/<since>/changes.jsonl
lead       POST A/scans/ | GET A/findings/ | POST A/findings/redact/ | POST A/findings/exclude/
lead       GET,POST A/redactions/ | DELETE A/redactions/<redaction>/
lead       GET,POST A/dismissals/ | DELETE A/dismissals/<dismissal>/
"""


def route_values(team, world):
    """More path values for test_every_route. `world` holds the present ones."""
    (made,) = team.lead.post("redactions/", item=world["uid"], words="Text")["redactions"]
    item = Redaction.objects.get(pk=made["id"]).item
    kept = item.dismissals.create(words="0123 456 789", author=item.source.job.actor)
    return {"redaction": made["id"], "dismissal": kept.pk}


def page_values(lead, api, values, hostile):
    """Fills the project further for test_accessibility, and gives more path values."""
    rows = (json.dumps({"id": f"copy {n}", "text": f"{hostile} jo@example.org"}) for n in "12")
    lead.api.finish(lead.api.upload(f"{api}imports/", "copies.jsonl", "\n".join(rows)))
    lead.api.finish(lead.api.post(f"{api}scans/"))
    item = lead.api.get(f"{api}items/?status=gold")["results"][0]
    lead.api.post(f"{api}redactions/", {"item": item["id"], "words": item["text"][:1000]})
    details = {"source": hostile, "authors": [hostile], "license": "cc0-1.0"}
    lead.api.finish(lead.api.post(f"{api}releases/", {"version": "2", **details})["job"])
    return {}
