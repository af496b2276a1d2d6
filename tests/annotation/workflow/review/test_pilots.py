from annotation.workflow.review import pilots


def test_a_pilot_shows_divided_items_first_and_then_those_with_comments(team):
    team.add_items(3)
    team.open_pilot(3)
    held = team.ann.label()
    team.bob.label(lambda uid: "negative" if uid == "i2" else "positive")
    team.ann.post(f"/assignments/{held['i0']['id']}/flags/", comment="Irony?")
    divided, flagged = pilots.contested(team.project.rounds.get())
    camps = [(camp.answers["sentiment"], camp.names) for camp in divided.camps]
    assert (divided.item.uid, camps) == ("i2", [("positive", ["ann"]), ("negative", ["bob"])])
    assert (flagged.item.uid, flagged.comments[0].comment) == ("i0", "Irony?")
