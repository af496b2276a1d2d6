import pytest
from playwright.sync_api import expect

from tests.support.receiver import Receiver, hang, reply
from tests.support.server import wait_for


@pytest.mark.usefixtures("forget_webhooks")
def test_an_admin_adds_a_webhook_and_a_worker_sends_to_it_while_another_hangs(
    new_person, assert_accessible
):
    lead = new_person(admin=True)
    page, api, project = lead.page, lead.api, f"projects/{lead.name}/"
    questions = [{"name": "sentiment", "labels": ["positive", "negative"]}]
    api.post("projects/", {"slug": lead.name, "name": "Soup", "questions": questions})
    with Receiver() as receiver, Receiver(hang) as stuck:
        api.post("webhooks/", {"name": "Stuck", "address": stuck.address, "projects": [lead.name]})
        page.goto("/services/")
        page.get_by_role("link", name="Webhooks").click()
        page.get_by_role("link", name="Add a webhook").click()
        page.get_by_label("Name").fill("Pipeline")
        page.get_by_label("Address").fill(receiver.address)
        page.get_by_label("A job fails").uncheck()
        page.get_by_label(lead.name).check()
        assert_accessible(page)
        page.get_by_role("button", name="Add webhook").click()
        page.get_by_label("To copy").press("Enter")
        secret = page.get_by_label("To copy").input_value()
        onward = page.get_by_role("link", name="I have copied the secret")
        expect(onward).to_have_attribute("href", page.url)
        page.reload()
        expect(page.get_by_role("heading", name="Pipeline")).to_be_visible()

        api.finish(api.upload(f"{project}imports/", "texts.csv", "id,text\nsoup-1,Cold soup.\n"))
        plan = {"kind": "main", "overlap": 1, "skip_pilot_reason": "A test."}
        api.finish(api.post(f"{project}rounds/", plan)["job"])
        (held,) = api.post(f"{project}next/")["assignments"]
        api.put(f"assignments/{held['id']}/annotation/", {"answers": {"sentiment": "negative"}})
        api.finish(api.post(f"{project}releases/", {"version": "1"})["job"])
        wait_for(lambda: len(receiver.messages) == 3 and stuck.messages, "the messages")
        assert {each.type: each.verified(secret)["data"] for each in receiver.messages} == {
            "item.settled": {"project": lead.name, "items": ["soup-1"]},
            "round.finished": {"project": lead.name, "round": 1, "complete": True},
            "release.made": {"project": lead.name, "version": "1"},
        }

        receiver.answer = reply(404)
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_text("attempt failed. The receiver answered 404")).to_be_visible()
        page.get_by_role("button", name="Pause").click()
        expect(page.get_by_text("An admin has paused it.")).to_be_visible()
        page.get_by_text("Settings", exact=True).click()
        page.get_by_label("All projects").check()
        assert_accessible(page)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("release.made · all projects")).to_be_visible()
