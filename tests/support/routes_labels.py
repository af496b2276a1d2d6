import json

from tests.support.outside import import_gold, import_predictions

TABLE = """
lead       GET,POST A/uploads/<upload>/gold/ | GET,POST A/uploads/<upload>/predictions/
lead       GET P/uploads/<upload>/gold/ | GET P/uploads/<upload>/predictions/
lead       GET P/outside-labels/ | GET P/questions/<question>/rule/ | GET P/spot-checks/<check>/
lead       GET P/predictions/<prediction_set>/ | GET A/gold-sources/ | PUT A/gold-sources/<origin>/
lead       PUT,DELETE A/questions/<question>/rule/ | POST A/questions/<question>/rule/preview/
lead       GET,POST A/spot-checks/ | GET A/spot-checks/<check>/
lead       GET A/spot-checks/<check>/differences/ | GET A/predictions/
lead       GET A/predictions/<prediction_set>/scores/
lead       GET A/predictions/<prediction_set>/differences/
lead       PUT A/predictions/<prediction_set>/suggestions/
"""


def route_values(team, world):
    """More path values for test_every_route. `world` holds the present ones."""
    import_gold(team, [{"id": "given", "text": "A text with gold.", "label": "neutral"}])
    predicted = import_predictions(team, [{"id": "given", "prediction": "negative"}])
    origin = team.lead.rows("gold-sources/")[0]["id"]
    cases = [{"answer": "positive", "values": ["hidden-metadata"]}]
    team.lead.put("questions/sentiment/rule/", field="note", cases=cases, ask_people=True)
    check = team.lead.post("spot-checks/", source=origin)
    return {"origin": origin, "check": check["id"], "prediction_set": predicted["result"]["set"]}


def page_values(lead, api, values, hostile):
    """Fills the project further for test_accessibility, and gives more path values."""

    def bring(kind, rows, **options):
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        upload = lead.api.upload(f"{api}uploads/", f"{kind}.jsonl", lines)["id"]
        return lead.api.finish(lead.api.post(f"{api}uploads/{upload}/{kind}/", options))["result"]

    ids = [f"outside {n}" for n in range(4)]
    bring("gold", [{"id": n, "text": f"{n} {hostile}", "tone": "calm", "by": hostile} for n in ids])
    labels = lead.api.get(f"{api}questions/")["results"][0]["labels"]
    guesses = [{"id": uid, "tone": labels[n % 2]["id"]} for n, uid in enumerate(ids)]
    predicted = bring("predictions", guesses, name=hostile[:60])
    origin = lead.api.get(f"{api}gold-sources/")["results"][0]["id"]
    rule = {"field": "by", "cases": [{"answer": "calm", "values": [hostile]}]}
    lead.api.finish(lead.api.put(f"{api}questions/tone/rule/", rule))
    check = lead.api.post(f"{api}spot-checks/", {"source": origin, "size": 1})
    return {"check": check["id"], "prediction_set": predicted["set"]}
