"""A small project on the real server, open for labeling, with its lead at the browser."""

import json

from playwright.sync_api import expect

from tests.support.server import wait_for


class Study:
    """With a `colleague`, who answers through the API, every item gets two answers."""

    def __init__(self, lead, questions, items, colleague=None):
        self.api, self.page, self.colleague = lead.api, lead.page, colleague
        self.path = f"projects/{lead.name}/"
        self.api.post("projects/", {"slug": lead.name, "name": "Study", "questions": questions})
        if colleague:
            self.api.post(f"{self.path}members/", {"username": colleague.name, "role": "annotator"})
        rows = "".join(json.dumps({"split": "train", **item}) + "\n" for item in items)
        self.api.finish(self.api.upload(f"{self.path}imports/", "items.jsonl", rows))
        plan = {"kind": "main", "overlap": 2 if colleague else 1, "skip_pilot_reason": "A test."}
        self.api.finish(self.api.post(f"{self.path}rounds/", plan)["job"])
        self.visit("label/")

    def visit(self, page, ready=".sheet"):
        self.page.goto(f"/{self.path}{page}")
        self.page.wait_for_selector(ready)

    def press(self, keys):
        """Key names with spaces between. ← → ↑ ↓ are the arrows, and ⇧ is Shift."""
        names = {
            "←": "ArrowLeft",
            "→": "ArrowRight",
            "↑": "ArrowUp",
            "↓": "ArrowDown",
            "⇧": "Shift+",
        }
        for key in keys.translate(str.maketrans(names)).split():
            self.page.keyboard.press(key)

    def tab_to(self, control):
        for _ in range(60):
            if control.evaluate("element => element === document.activeElement"):
                return
            self.press("Tab")
        raise AssertionError(f"Tab does not reach {control}.")

    def annotations(self):
        """The exported annotations, once the last item is saved."""
        expect(self.page.locator("#finished")).to_be_visible()
        expect(self.page.locator("#saving")).to_have_text("All saved")
        rows = self.api.get(f"{self.path}exports/annotations.jsonl").splitlines()
        return [json.loads(row) for row in rows]

    def answers(self):
        return [row["answers"] for row in self.annotations()]

    def colleague_answers(self, answers):
        (assignment,) = self.colleague.api.post(f"{self.path}next/", {"count": 1})["assignments"]
        self.colleague.api.put(f"assignments/{assignment['id']}/annotation/", {"answers": answers})

    def release(self):
        """Make a release on its page, by keyboard, and return the zip's bytes."""
        self.visit("releases/", ready="h1")
        self.tab_to(self.page.get_by_role("button", name="Make release"))
        self.press("Enter")
        (made,) = wait_for(lambda: self.api.get(f"{self.path}releases/")["results"], "the release")
        return self.api.get(f"{self.path}releases/{made['version']}/download/")
