"""Bringing in gold and predictions."""


def import_gold(team, content, file="gold.jsonl", **options):
    """Returns the job."""
    upload = team.store(content, file)["id"]
    return team.job(team.lead.post(f"uploads/{upload}/gold/", **options))


def import_predictions(team, content, file="model.jsonl", **options):
    upload = team.store(content, file)["id"]
    return team.job(team.lead.post(f"uploads/{upload}/predictions/", **options))


def undo_last_import(team, expect=None):
    return team.lead.delete(f"imports/{team.lead.rows('imports/')[0]['id']}/", expect)


def settled(team, uid, question="sentiment"):
    """The item's gold and its method."""
    item = team.lead.get(f"items/{uid}/")
    return item["gold"].get(question), item["settled"].get(question, {}).get("method")
