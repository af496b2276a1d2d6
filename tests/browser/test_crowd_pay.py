"""Crowd workers at a real browser: whose work it is, and when it earns a code."""

import csv
import html
import io
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.browsers import intercept

QUESTION = {"name": "tone", "labels": ["kind", "rude"]}
DENY_STORAGE = """for (const name of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, name, { get() { throw new Error("Denied"); } })"""


class Crowd:
    """Ten items at overlap 2, and a study link with a cap of two."""

    def __init__(self, lead):
        self.lead, self.api, self.path = lead, lead.api, f"projects/{lead.name}/"
        self.api.post("projects/", {"slug": lead.name, "name": "Tone", "questions": [QUESTION]})
        rows = [{"id": f"i{n}", "text": f"Text {n}.", "split": "train"} for n in range(10)]
        lines = "\n".join(map(json.dumps, rows))
        self.api.finish(self.api.upload(f"{self.path}imports/", "items.jsonl", lines))
        plan = {"kind": "main", "overlap": 2, "skip_pilot_reason": "A test."}
        self.api.finish(self.api.post(f"{self.path}rounds/", plan)["job"])
        terms = {
            "consent": "Agreed?",
            "cap": 2,
            "completion_code": "DONE",
            "screen_out_code": "OUT",
        }
        self.link = self.api.put(f"{self.path}study/", terms)["link"]

    def change(self, what, **fields):
        self.api.patch(self.path + what, fields)

    def join(self, page, query=""):
        page.goto(self.link + query)
        with page.expect_navigation():
            button(page, "I agree").click()
        return page

    def answers(self):
        lines = self.api.get(f"{self.path}exports/annotations.jsonl").splitlines()
        rows = map(json.loads, lines)
        return sorted((row["annotator"], row["answers"]["tone"]) for row in rows)

    def paid(self, *columns):
        text = self.api.get(f"{self.path}study/workers.csv").decode("utf-8-sig")
        return [tuple(row[name] for name in columns) for row in csv.DictReader(io.StringIO(text))]


@pytest.fixture
def crowd(new_person):
    return Crowd(new_person())


def button(page, name):
    return page.get_by_role("button", name=name)


def link(page, name):
    return page.get_by_role("link", name=name)


def press(page, *keys):
    """Each key ends the item on screen: 1 is "kind", 2 is "rude", and a full stop skips."""
    texts = []
    for key in keys:
        texts.append(page.locator(".passage").inner_text())
        page.locator("body").press(key)
        expect(page.locator(".passage").filter(has_text=texts[-1])).to_have_count(0)
    return texts


def saved(*pages):
    for page in pages:
        expect(page.locator("#saving")).to_have_text("All saved")


def test_two_workers_in_one_browser_are_each_credited_with_their_own_answers(crowd, pages):
    first = crowd.join(pages.open(), "?PROLIFIC_PID=ann")
    first.wait_for_selector(".passage")
    second = crowd.join(first.context.new_page(), "?PROLIFIC_PID=bob")
    press(second, "2")
    press(first, "1")
    saved(first, second)
    first.reload()
    expect(first.get_by_text("labeled by ann")).to_be_visible()
    press(first, "1")
    saved(first)
    assert crowd.answers() == [("crowd:1", "kind"), ("crowd:1", "kind"), ("crowd:2", "rude")]
    assert crowd.paid("worker_id", "answered") == [("ann", "2"), ("bob", "1")]


def test_answers_queued_offline_reach_their_author_after_another_worker_came(crowd, pages):
    first = crowd.join(pages.open(), "?PROLIFIC_PID=ann")
    first.wait_for_selector(".passage")
    pages.allow(first, "net::ERR_")
    intercept(first, "**/api/**", lambda route: route.abort())
    press(first, "1", "1")
    second = crowd.join(first.context.new_page(), "?PROLIFIC_PID=bob")
    press(second, "2")
    saved(second)
    first.unroute("**/api/**")
    first.reload()
    expect(link(first, "Finish")).to_be_visible()
    assert crowd.answers() == [("crowd:1", "kind"), ("crowd:1", "kind"), ("crowd:2", "rude")]


def test_a_second_person_on_the_link_for_anyone_is_asked_and_the_first_can_return(
    crowd, pages, assert_accessible
):
    page = crowd.join(pages.open())
    press(page, "1")
    saved(page)
    link(page, "Not you?").click()
    expect(page.get_by_text("Agreed?")).to_be_visible()
    assert_accessible(page)
    button(page, "I agree").click()
    expect(page.get_by_text("0 of 2 labeled")).to_be_visible()
    press(page, "2")
    saved(page)
    page.goto(crowd.link)
    link(page, "Go on as crowd:1").click()
    press(page, "1")
    saved(page)
    assert crowd.answers() == [("crowd:1", "kind"), ("crowd:1", "kind"), ("crowd:2", "rude")]


def test_one_browser_cannot_fill_an_overlap_and_the_lead_is_told(crowd, pages, assert_accessible):
    page, seen = pages.open(), []
    for worker in "ab":
        seen += press(crowd.join(page, f"?worker={worker}"), "1", "1")
        saved(page)
    assert len(set(seen)) == 4
    crowd.lead.page.goto(f"/{crowd.path}crowd/")
    expect(crowd.lead.page.get_by_text("2 workers share a browser")).to_be_visible()
    expect(crowd.lead.page.get_by_text("browser of crowd:1")).to_have_count(2)
    assert_accessible(crowd.lead.page)


def test_a_paused_round_gives_no_code_and_the_worker_goes_on_afterwards(crowd, pages):
    page = crowd.join(pages.open())
    page.wait_for_selector(".passage")
    crowd.change("rounds/1/", state="paused")
    press(page, "1")
    expect(page.get_by_text("The study is paused")).to_be_visible()
    page.goto(page.url.replace("/label/", "/finish/"))
    expect(page.get_by_text("The study is paused")).to_be_visible()
    assert crowd.paid("status") == [("unfinished",)]
    crowd.change("rounds/1/", state="open")
    page.reload()
    press(page, "1")
    link(page, "Finish").click()
    expect(page.get_by_text("DONE")).to_be_visible()


def test_skipping_earns_no_code_and_skipped_items_do_not_pass_the_cap(crowd, pages):
    page = crowd.join(pages.open())
    press(page, "1", ".")
    saved(page)
    press(page, ".")
    expect(page.get_by_text("You have skipped too much")).to_be_visible()
    expect(link(page, "Finish")).to_be_hidden()
    for _ in range(2):
        button(page, "History").click()
        button(page, "skipped").first.click()
        page.wait_for_selector(".passage")
        page.keyboard.press("2")
        saved(page)
    expect(page.get_by_text("2 of 2 labeled")).to_be_visible()
    assert crowd.paid("answered", "status") == [("2", "completed")]
    assert len(crowd.answers()) == 2


def test_the_last_answer_can_be_undone_and_a_new_study_needs_new_work(crowd, pages):
    page = crowd.join(pages.open(), "?PROLIFIC_PID=ann&STUDY_ID=s1&SESSION_ID=x")
    press(page, "1", "1")
    expect(link(page, "Finish")).to_be_visible()
    button(page, "Undo").click()
    press(page, "2")
    link(page, "Finish").click()
    expect(page.get_by_text("DONE")).to_be_visible()
    assert crowd.answers() == [("crowd:1", "kind"), ("crowd:1", "rude")]

    crowd.change("study/", completion_code="NEXT")
    crowd.join(page, "?PROLIFIC_PID=ann&STUDY_ID=s2&SESSION_ID=y")
    expect(page.get_by_text("0 of 2 labeled")).to_be_visible()
    press(page, "1", "1")
    link(page, "Finish").click()
    expect(page.get_by_text("NEXT")).to_be_visible()
    assert crowd.paid("platform_study", "answered") == [("s1", "2"), ("s2", "2")]


def test_a_worker_who_fails_the_quiz_gets_the_screen_out_code(crowd, pages):
    crowd.api.put(f"{crowd.path}references/i0/", {"purpose": "quiz", "answers": {"tone": "kind"}})
    crowd.change("quality/", quiz_on=True, quiz_attempts=1)
    page = crowd.join(pages.open())
    button(page, "Start the quiz").click()
    press(page, "2")
    button(page, "Hand in").click()
    expect(page.get_by_text("OUT", exact=True)).to_be_visible()
    assert crowd.paid("status") == [("screened_out",)]


def test_a_worker_withdraws_consent_and_their_answers_are_erased(crowd, pages, assert_accessible):
    page = crowd.join(pages.open())
    press(page, "1")
    saved(page)
    link(page, "Stop or withdraw").click()
    page.wait_for_url("**/leave/")
    assert_accessible(page)
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Withdraw and erase").click()
    expect(page.get_by_text("You have withdrawn")).to_be_visible()
    assert (crowd.answers(), crowd.paid("status", "answered")) == ([], [("withdrawn", "1")])


class StandIn(BaseHTTPRequestHandler):
    """Plays MTurk: a page that frames the address in `?url=`, and takes the HIT's form."""

    def do_GET(self):
        url = parse_qs(urlsplit(self.path).query).get("url", [""])[0]
        self.reply(f'<iframe src="{html.escape(url)}" width="1100" height="650"></iframe>')

    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.forms.append((self.path, dict(parse_qsl(form))))
        self.reply("The HIT is submitted.")

    def reply(self, page):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mturk():
    """As `localhost` it is another site than 127.0.0.1, so the frame gets no cookies."""
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as site:
        site.forms, site.origin = [], f"http://localhost:{site.server_port}"
        Thread(target=site.serve_forever, args=[0.05], daemon=True).start()
        yield site
        site.shutdown()


def open_hit(page, mturk, study_link, **query):
    hit = f"{study_link}?{urlencode({'hitId': 'H1', **query})}"
    page.goto(f"{mturk.origin}/?{urlencode({'url': hit})}")
    return page.frame_locator("iframe")


def test_a_hit_is_previewed_done_and_submitted_in_mturks_frame(crowd, pages, mturk):
    page = pages.open()
    frame = open_hit(page, mturk, crowd.link, assignmentId="ASSIGNMENT_ID_NOT_AVAILABLE")
    expect(frame.get_by_text("Accept the HIT")).to_be_visible()
    expect(button(frame, "I agree")).to_have_count(0)

    frame = open_hit(
        page, mturk, crowd.link, assignmentId="3X", workerId="A1", turkSubmitTo=mturk.origin
    )
    button(frame, "I agree").click()
    press(frame, "1", "2")
    link(frame, "Finish").click()
    button(frame, "Submit the HIT").click()
    expect(frame.get_by_text("The HIT is submitted.")).to_be_visible()
    form = {"assignmentId": "3X", "status": "completed", "code": "DONE"}
    assert mturk.forms == [("/mturk/externalSubmit", form)]
    assert page.context.cookies() == []

    frame = open_hit(page, mturk, crowd.link, assignmentId="3Y", workerId="A2")
    button(frame, "I agree").click()
    expect(frame.get_by_text("labeled by A2")).to_be_visible()
    assert crowd.paid("worker_id", "answered", "shared_browser") == [
        ("A1", "2", "crowd:1"),
        ("A2", "0", "crowd:1"),
    ]


def test_a_hit_can_be_done_in_a_frame_that_may_store_nothing(crowd, pages, mturk):
    page = pages.open()
    page.add_init_script(DENY_STORAGE)
    frame = open_hit(page, mturk, crowd.link, assignmentId="3X", workerId="A1")
    button(frame, "I agree").click()
    press(frame, "1", "2")
    link(frame, "Finish").click()
    expect(frame.get_by_text("DONE")).to_be_visible()
    assert crowd.answers() == [("crowd:1", "kind"), ("crowd:1", "rude")]
