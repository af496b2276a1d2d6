import csv
import io
from urllib.parse import urlsplit

import pytest
from django.test import Client

from tests.support.quality import mark

PROLIFIC = "?PROLIFIC_PID=5f8a&STUDY_ID=s1&SESSION_ID=x9"


class Worker:
    def __init__(self, study, query="", **options):
        self.start = urlsplit(study["link"]).path
        self.api, self.query, self.client = f"/api/v1{self.start}", query, Client(**options)

    def agree(self):
        assert self.client.post(self.start + self.query).url == f"{self.start}label/"
        return self

    def send(self, verb, path, **body):
        return getattr(self.client, verb)(self.api + path, body, content_type="application/json")

    def take(self, count=10):
        return self.send("post", "next/", count=count).json()["assignments"]

    def answer(self, assignment):
        path = f"assignments/{assignment['id']}/annotation/"
        return self.send("put", path, answers={"sentiment": "positive"}, seconds=4).status_code

    def work(self):
        return [self.answer(assignment) for assignment in self.take()]

    def finish(self):
        return self.client.get(f"{self.start}finish/")


@pytest.fixture
def study(team):
    team.add_items(8)
    team.open_main(overlap=2)
    return team.lead.put("study/", consent="We record **answers**.", cap=3, completion_code="C0DE")


def test_nothing_is_recorded_before_consent(team, study):
    page = Worker(study).client.get(study["link"] + PROLIFIC)
    assert "<strong>answers</strong>" in page.text
    assert team.lead.rows("study/workers/") == []


def test_a_worker_labels_up_to_the_cap_and_gets_the_code(study):
    worker = Worker(study, PROLIFIC).agree()
    assert worker.finish().url.endswith("/label/")
    assert worker.work() == [200] * 3
    assert worker.take() == []
    assert "C0DE" in worker.finish().text


def test_a_completion_url_takes_the_worker_back_to_the_platform(team, study):
    team.lead.patch("study/", completion_url="https://platform.example/complete?cc=1")
    worker = Worker(study).agree()
    worker.work()
    assert worker.finish().url == "https://platform.example/complete?cc=1"
    team.lead.patch("study/", 400, completion_url="javascript:alert(1)")


def test_the_same_worker_id_resumes_in_another_browser(team, study):
    first = Worker(study, PROLIFIC).agree()
    first.answer(first.take(1)[0])
    second = Worker(study, PROLIFIC)
    assert second.client.get(second.start + PROLIFIC).url.endswith("/label/")
    assert second.work() == [200] * 2
    assert len(team.lead.rows("study/workers/")) == 1


def test_an_unfilled_placeholder_is_not_taken_for_one_shared_worker(study):
    worker = Worker(study)
    assert worker.client.post(worker.start + "?PROLIFIC_PID={{%PROLIFIC_PID%}}").status_code == 400


def test_a_worker_cannot_touch_the_assignment_of_another(study):
    theirs = Worker(study).agree().take(1)[0]
    assert Worker(study).agree().answer(theirs) == 404


def test_a_workers_writes_need_the_csrf_token(study):
    worker = Worker(study).agree()
    strict = Worker(study, enforce_csrf_checks=True)
    strict.client.cookies = worker.client.cookies
    assert strict.send("post", "next/").status_code == 403


def test_skipping_is_capped_and_earns_no_code(study):
    worker = Worker(study).agree()
    for assignment in worker.take():
        worker.send("post", f"assignments/{assignment['id']}/skip/")
    assert worker.take() == []
    assert "C0DE" not in worker.finish().text


def test_closing_keeps_out_newcomers_and_lets_workers_finish(team, study):
    worker = Worker(study).agree()
    first, late, _ = worker.take()
    worker.answer(first)
    team.lead.patch("study/", open=False)
    assert Worker(study).client.post(worker.start).status_code == 409
    assert worker.take() == []
    assert worker.answer(late) == 200
    assert "C0DE" in worker.finish().text
    assert len(team.ann.take(100)) == 8


def test_the_link_admits_only_so_many_workers(team, study):
    team.lead.patch("study/", max_workers=1)
    Worker(study).agree()
    assert "all the people it needs" in Client().get(study["link"]).text


def test_the_payment_table_has_work_and_time_per_worker(team, study):
    worker = Worker(study, PROLIFIC).agree()
    worker.send("post", f"assignments/{worker.take(1)[0]['id']}/skip/")
    worker.work()
    worker.finish()
    (row,) = csv.DictReader(
        io.StringIO(team.lead.download("study/workers.csv").decode("utf-8-sig"))
    )
    assert (row["worker_id"], row["platform_study"], row["platform_session"]) == (
        "5f8a",
        "s1",
        "x9",
    )
    assert (row["answered"], row["skipped"], row["seconds_labeling"]) == ("3", "1", "12")
    assert row["finished_at"]
    assert {each["annotator"] for each in team.export("annotations")} == {"crowd:1"}


def test_a_worker_must_pass_the_quiz_first(team, study):
    mark(team, "quiz", ["i0"])
    team.lead.patch("quality/", quiz_on=True)
    worker = Worker(study).agree()
    assert worker.take() == []
    assert "Start the quiz" in worker.client.get(f"{worker.start}label/", follow=True).text
    worker.send("post", "quiz/")
    worker.send("put", "quiz/", item="i0", answers={"sentiment": "positive"})
    assert worker.send("post", "quiz/hand-in/").json()["state"] == "passed"
    assert worker.work() == [200] * 3


def test_items_are_stuck_only_once_no_more_workers_can_come(team, study):
    Worker(study).agree().work()
    Worker(study).agree()
    assert team.lead.rows("rounds/1/stuck/") == []
    team.lead.patch("study/", open=False)
    assert len(team.lead.rows("rounds/1/stuck/")) == 3


def test_a_paused_worker_has_not_finished(team, study):
    worker = Worker(study).agree()
    worker.answer(worker.take(1)[0])
    team.lead.patch(f"annotators/{team.project.annotators.get(name='crowd:1').pk}/", paused=True)
    assert worker.finish().url.endswith("/label/")
