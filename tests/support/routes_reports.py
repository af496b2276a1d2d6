import json

from tests.support.server import wait_for

TABLE = """
reviewer   GET P/model/mistakes/ | GET P/model/confidence/ | GET P/model/suspects/
reviewer   GET P/model/labels/ | GET P/model/try/ | GET P/model/runs/
reviewer   GET A/model/<question>/scores/ | GET A/model/<question>/scores/history/
reviewer   GET A/model/<question>/mistakes/ | GET A/model/<question>/learning-curve/
reviewer   GET A/model/<question>/threshold/ | GET A/model/<question>/outside-sets/
reviewer   GET A/model/<question>/suspects/ | POST A/model/<question>/suspects/send-back/
reviewer   POST A/model/<question>/suspects/take-back/ | GET A/model/<question>/labels/
reviewer   POST A/model/<question>/predict/
lead       POST A/model/<question>/learning-curve/ | PUT A/model/<question>/threshold/
lead       POST A/model/<question>/outside-sets/ | DELETE A/model/<question>/outside-sets/<outside>/
lead       POST A/model/<question>/outside-sets/<outside>/score/
lead       POST,DELETE A/model/<question>/labels/ | GET A/model/<question>/labels.<extension>
lead       GET A/model/<question>/runs/<number>/download/
lead       GET A/model/<question>/runs/<number>/gold.<extension>
"""


def route_values(team, world):
    """Run 1 and an outside set. The model is left off."""
    team.lead.put("model/sentiment/", on=True, encoder="none")
    upload = team.store([{"text": "Elsewhere.", "label": "negative"}], "other.jsonl")["id"]
    added = team.lead.post("model/sentiment/outside-sets/", upload=upload)
    team.lead.put("model/sentiment/", on=False)
    return {"outside": added["id"]}


def page_values(lead, api, values, hostile):
    """Enough gold in each split for every plot and list. The model is left off."""
    labels = [each["id"] for each in lead.api.get(f"{api}questions/")["results"][0]["labels"]]
    rows = [
        {
            "id": f"{split} {n}",
            "text": f"{'ab'[n % 2] * 5} {split}{n} {hostile}",
            "split": split,
            "tone": labels[(n + (n == 0)) % 2],
        }
        for split, items in (("train", 24), ("validation", 30), ("test", 6))
        for n in range(items)
    ]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    upload = lead.api.upload(f"{api}uploads/", "learned.jsonl", lines)["id"]
    lead.api.finish(lead.api.post(f"{api}uploads/{upload}/gold/", {}))
    model = f"{api}model/tone/"
    lead.api.put(model, {"on": True, "encoder": "none"})
    lead.api.finish(lead.api.post(f"{model}runs/"))
    wait_for(lambda: lead.api.get(f"{model}learning-curve/")["stages"], "the learning curve")
    added = lead.api.post(f"{model}outside-sets/", {"upload": upload, "name": hostile[:60]})
    lead.api.finish(added["job"])
    lead.api.put(model, {"on": False})
    return {}
