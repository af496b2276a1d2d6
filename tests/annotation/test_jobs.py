import pytest
from django.utils import timezone

from annotation import jobs
from annotation.models import Item, Job


@pytest.fixture
def queued(team, broker):
    """An import whose message the broker has lost."""
    with broker.held():
        job = team.upload([{"text": "Hi"}])
    broker.messages.clear()
    return job


def age(**changes):
    Job.objects.update(touched_at=timezone.now() - 2 * jobs.STALE_AFTER, **changes)


def test_a_job_says_when_no_worker_is_running(team, queued):
    assert (queued["state"], queued["no_worker"]) == ("queued", True)
    jobs.tend("a worker")
    assert (team.job(queued)["state"], team.job(queued)["no_worker"]) == ("queued", False)


def test_a_message_delivered_twice_does_the_work_once(team, queued):
    for result in ({"run": 1}, {"run": 2}):
        jobs.run(queued["id"], lambda attempt, result=result: result)
    assert team.job(queued)["result"] == {"run": 1}


@pytest.mark.parametrize(
    ("state", "attempts", "outcome"),
    [("queued", 0, "done"), ("running", 1, "done"), ("running", jobs.MAX_ATTEMPTS, "failed")],
)
def test_a_stale_job_is_sent_again_but_not_for_ever(team, queued, state, attempts, outcome):
    age(state=state, attempts=attempts)
    jobs.tend("a worker")
    assert team.job(queued)["state"] == outcome


def test_a_run_that_was_taken_for_dead_cannot_write(team, queued):
    def stand_still(attempt):
        Job.objects.update(attempts=2)
        attempt.report(0.5)

    jobs.run(queued["id"], stand_still)
    assert (team.job(queued)["state"], team.job(queued)["progress"]) == ("running", 0)


def test_a_lane_keeps_its_order_and_moves_on_after_a_cancellation(team, queued):
    second = team.upload([{"text": "Bye"}])
    assert second["state"] == "queued"
    assert team.lead.post(f"/jobs/{queued['id']}/cancel/")["state"] == "cancelled"
    assert [item.text for item in Item.objects.all()] == ["Bye"]
    team.lead.post(f"/jobs/{second['id']}/cancel/", 409)


def test_an_unexpected_error_fails_the_job(team, queued):
    jobs.run(queued["id"], lambda attempt: 1 / 0)
    assert team.job(queued)["state"] == "failed"
    assert "division by zero" in team.job(queued)["error"]


def test_a_broker_that_is_down_loses_no_job(team, monkeypatch):
    def refuse(*arguments, **options):
        raise ConnectionError

    with monkeypatch.context() as patch:
        patch.setattr("goldsmith.celery.app.send_task", refuse)
        job = team.upload([{"text": "Hi"}])
    age()
    jobs.tend("a worker")
    assert team.job(job)["state"] == "done"
