"""PostgreSQL and Redis go away under a web server and workers that are never restarted."""

import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import Request

import pytest
from celery import Celery

from annotation.outages import DATABASE_AWAY
from tests.support.server import ApiError, fetch, wait_for
from tests.support.services import Redis
from tests.support.sites import FILE_STORED, FIRST_BATCH_STAGED, MANY, Site
from tests.support.workers import frozen

STOOD_IN = "runs import_file itself"


@pytest.fixture(scope="module")
def running_redis():
    with Redis() as server:
        yield server


@pytest.fixture
def redis(running_redis):
    yield running_redis
    running_redis.start()


@pytest.fixture(scope="module")
def running_site(tmp_path_factory, shared_postgres, running_redis):
    urls = {
        "GOLDSMITH_DATABASE_URL": shared_postgres.migrated_database(),
        "GOLDSMITH_BROKER_URL": running_redis.url,
    }
    with Site(tmp_path_factory.mktemp("restarts"), **urls) as site:
        yield site


def test_no_acknowledged_answer_is_lost_when_postgresql_crashes(site, postgres):
    project = site.new_project().with_round(60)
    assignments, saved, refused = project.take(60), [], []
    crashed = threading.Event()

    def label(share):
        """As the outbox does: send again until it is saved."""
        for assignment in share:
            if assignment is share[-1]:
                crashed.wait()  # so that nobody is done before the fault

            def sent(assignment=assignment):
                try:
                    return saved.append(project.answer(assignment)) is None
                except ApiError as error:
                    refused.append(error.status)

            wait_for(sent, "an answer to be saved")

    with ThreadPoolExecutor(3) as people:
        labeling = people.map(label, [assignments[n::3] for n in range(3)])
        try:
            wait_for(lambda: len(saved) >= 10, "some answers")
            postgres.stop(crash=True)
        finally:
            crashed.set()
        wait_for(lambda: len(refused) >= 3, "refusals")
        postgres.start()
        list(labeling)

    assert set(refused) == {503}
    assert project.answered() == sorted(saved) == sorted(map(str, range(60)))


def test_every_door_says_that_the_database_is_away(site, postgres):
    def visit(path):
        cookie = {"Cookie": f"goldsmith_session={'a' * 32}"}  # which has to be looked up
        with pytest.raises(HTTPError) as refusal, fetch(Request(site.url + path, headers=cookie)):
            pass
        with refusal.value as reply:
            return reply.status, reply.headers["Retry-After"], reply.read().decode()

    postgres.stop()
    for path in ("/", "/no/such/page/", "/api/v1/projects/"):
        status, retry_after, content = visit(path)
        assert (status, retry_after) == (503, "5")
        assert DATABASE_AWAY.message in content
    assert visit("/healthz")[0] == 503

    postgres.start()
    for _ in range(20):  # each of the server's threads has a connection that is dead
        assert fetch(f"{site.url}/healthz").read() == b"ok\n"


def test_jobs_go_on_by_themselves_after_postgresql_restarts(site, postgres):
    importing, releasing = site.new_project(), site.new_project().with_gold()
    site.worker.hold_after(FIRST_BATCH_STAGED, FILE_STORED)
    jobs = [importing.start_import(), releasing.post("releases/", version="1")["job"]]
    site.worker.wait_until_held()
    site.worker.wait_until_held()
    logged = len(site.log)

    postgres.stop()
    site.worker.go_on()
    site.worker.go_on()
    wait_for(lambda: site.log[logged:].count("was interrupted") == 2, "the jobs to notice")
    postgres.start()

    for job in jobs:
        assert site.lead.finish(job)["error"] is None
        assert site.attempts(job) == 2
    assert importing.item_ids() == list(range(MANY))
    assert releasing.released_rows("1") == 24
    assert len([path for path in site.files() if path.suffix == ".zip"]) == 1


def test_a_job_delivered_twice_to_two_workers_is_done_once(site, redis):
    project, first = site.new_project(), site.worker
    first.hold_after(FIRST_BATCH_STAGED)
    job = project.start_import()
    first.wait_until_held()
    second = site.start_worker(hold_after="annotation.jobs.run")
    try:
        with Celery(broker=redis.url, set_as_current=False, fixups=[]) as sender:

            def second_has_had_it():
                sender.send_task("import_file", [job["id"]])  # either worker may get this copy
                return second.is_held(within=0.5)

            wait_for(second_has_had_it, "the second delivery")
    finally:
        site.kill(second)
        first.go_on()

    assert site.lead.finish(job)["result"]["added"] == MANY
    assert site.attempts(job) == 1
    assert project.item_ids() == list(range(MANY))


def test_a_worker_that_was_taken_for_dead_wakes_and_changes_nothing(site):
    project, first = site.new_project(), site.worker
    first.hold_after(FIRST_BATCH_STAGED, "annotation.jobs._outcome")
    job = project.start_import()
    first.wait_until_held()
    with frozen(first.process.pid):
        second = site.start_worker(hold_after=FIRST_BATCH_STAGED)
        # The frozen worker may swallow one message, so the job may have to go stale twice.
        wait_for(lambda: site.skip_the_wait() or second.is_held(within=1), "the takeover")
    first.go_on()
    first.wait_until_held()
    site.kill(first)
    second.go_on()

    assert site.lead.finish(job)["result"]["added"] == MANY
    assert project.item_ids() == list(range(MANY))


def test_a_redis_that_hangs_holds_up_no_request(site, redis):
    project = site.new_project()
    with frozen(redis.process.pid):
        job = project.start_import(3)
        assert "did not take import_file" in site.log
    site.lead.finish(job)
    assert project.item_ids() == [0, 1, 2]


def test_work_goes_on_while_redis_is_down_and_returns_to_it(site, redis):
    running, later = site.new_project(), site.new_project()
    site.worker.hold_after(FIRST_BATCH_STAGED)
    job = running.start_import()
    site.worker.wait_until_held()

    redis.stop(crash=True)
    site.worker.go_on()
    site.lead.finish(job)
    site.lead.finish(later.start_import(3))
    assert (running.item_ids(), later.item_ids()) == (list(range(MANY)), [0, 1, 2])
    assert STOOD_IN in site.log

    redis.start()
    logged = len(site.log)
    site.lead.finish(later.start_import(4))
    assert later.item_ids() == [0, 1, 2, 3]
    assert "import_file" not in site.log[logged:]
