"""A project with imported gold and a trained model."""

from tests.support.outside import import_gold

WORDS = {"positive": "wonderful", "negative": "dreadful", "neutral": "ordinary"}
MODEL = "model/sentiment/"


def rows(split, each, gold=True):
    """`each` of every label. An id holds the split, the true label and a number."""
    return [
        {"id": f"{split}-{label}-{n}", "text": f"{word} meal {split}{n}", "split": split}
        | ({"sentiment": label} if gold else {})
        for label, word in WORDS.items()
        for n in range(each)
    ]


def mislabeled(uid, split, text, label):
    return {"id": uid, "text": text, "split": split, "sentiment": label}


def train(team, gold, question="sentiment"):
    assert import_gold(team, gold)["state"] == "done"
    team.lead.put(f"model/{question}/", on=True)


def retrain(team, question="sentiment"):
    job = team.job(team.lead.post(f"model/{question}/runs/"))
    assert job["state"] == "done", job


def page(person, path=""):
    response = person.browser().get(f"/projects/reviews/{path}")
    assert response.status_code == 200
    return " ".join(response.content.decode().split())
