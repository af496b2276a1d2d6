import json

import pytest


@pytest.mark.parametrize("name", ["bob", "reviewer"])
def test_no_labeling_route_shows_another_answer_gold_or_metadata(team, name):
    team.upload([{"id": "a", "text": "Hi", "split": "test", "group": "SECRET", "by": "SECRET"}])
    team.lead.post("guidelines/", text="Be fair.")
    team.open_main(2)
    (other,) = team.ann.label("negative").values()
    team.ann.post(f"/assignments/{other['id']}/flags/", comment="SECRET")
    team.lead.post("adjudications/", item="a", answers={"sentiment": "neutral"}, note="SECRET")
    team.lead.put("guidelines/draft/", text="SECRET")

    person = getattr(team, name)
    (held,) = person.take()
    replies = [held, person.post(f"/assignments/{held['id']}/flags/", comment="Hm")]
    replies.append(person.answer(held, "positive"))
    replies += map(person.get, ["my/history/", "my/flags/", "guidelines/", "guidelines/1/"])
    seen = json.dumps(replies)
    hidden = ["SECRET", "negative", "neutral", '"ann"', '"test"', *team.label_ids().values()]
    assert [word for word in hidden if word in seen] == []
    assert "SECRET" not in json.dumps([person.get(""), person.get("questions/")])
