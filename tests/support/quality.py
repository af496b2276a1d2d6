"""Short ways to set up reference items and to steer people."""


def mark(team, purpose, items, answer="positive"):
    for item in items:
        body = {"answers": {"sentiment": answer}, "explanation": f"Because of {item}."}
        team.lead.put(f"references/{item}/", purpose=purpose, **body)


def steer(team, person, expect=None, **changes):
    reply = team.lead.patch(f"annotators/{person.actor.pk}/", expect, **changes)
    if reply.get("job"):
        job = team.job(reply)
        assert job["state"] != "failed", job
        return job["result"]
    return reply


def standings(team, name):
    rows = team.export("annotations")
    return [row["standing"] for row in rows if row["annotator"] == name]


def page(person, path, expect=200):
    response = person.browser().get(f"/projects/reviews/{path}")
    assert response.status_code == expect, path
    return response.content.decode()
