"""A labeled project whose disagreements are known."""


def truth(uid):
    return ("positive", "negative", "neutral")[int(uid[1:]) % 3]


def blurred(uid):
    """Calls the neutral ones among the even items negative."""
    return "negative" if truth(uid) == "neutral" and int(uid[1:]) % 2 == 0 else truth(uid)


def label_sixty(team):
    """ann and bob always agree. cy differs on 10 items, all of the shop `east`."""
    shops = ("east", "west")
    rows = [
        {"id": f"i{n}", "text": f"Text {n}.", "shop": shops[n % 2], "2020": n % 2, "split": "train"}
        for n in range(60)
    ]
    team.upload(rows)
    team.lead.post("guidelines/", text="Be fair.")
    team.open_main(3)
    team.ann.label(truth)
    team.bob.label(truth)
    team.cy.label(blurred)
