"""What is queued, and when. `tests/machine` mixes many more ways of changing gold."""

import json
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.db import transaction
from django.utils import timezone

from annotation import jobs
from annotation.errors import Conflict
from annotation.models import Delivery, Job, Round
from annotation.workflow.adjudication import adjudicating
from annotation.workflow.webhooks import finished_rounds
from tests.support.outside import import_gold, undo_last_import


def news():
    """Takes the messages out of the queue, after a worker's look at the rounds."""
    finished_rounds.poll()
    payloads = [json.loads(each.body) for each in Delivery.objects.order_by("pk")]
    Delivery.objects.all().delete()
    assert all(each["data"].pop("project") == "reviews" for each in payloads)
    return [(each["type"], each["data"]) for each in payloads]


def settled(*ids):
    return "item.settled", {"items": list(ids)}


def unsettled(*ids):
    return "item.unsettled", {"items": list(ids)}


def finished(round=1, complete=True):
    return "round.finished", {"round": round, "complete": complete}


def test_gold_is_announced_when_it_comes_changes_or_goes_and_at_no_other_time(team, add_webhook):
    add_webhook(events=["item.settled", "item.unsettled"])
    team.add_items(1)
    team.open_main(overlap=2)
    team.ann.label()
    assert news() == []
    held = team.bob.label()["i0"]
    assert news() == [settled("i0")]
    team.bob.answer(held, "negative")
    assert news() == [unsettled("i0")]
    for label, expected in (("neutral", 1), ("neutral", 0), ("negative", 1)):
        team.lead.post("adjudications/", item="i0", answers={"sentiment": label})
        assert news() == [settled("i0")] * expected
    team.lead.patch("items/i0/", excluded=True)
    team.lead.patch("items/i0/", excluded=False)
    team.lead.delete("adjudications/i0/")
    assert news() == [unsettled("i0"), settled("i0"), unsettled("i0")]


def test_a_merge_or_a_new_consensus_rule_names_only_the_items_whose_gold_differs(team, add_webhook):
    team.add_items(3)
    team.open_main(overlap=3)
    team.ann.label(lambda uid: "neutral" if uid == "i0" else "positive")
    team.bob.label(lambda uid: "neutral" if uid == "i0" else "positive")
    team.cy.label({"i0": "neutral", "i1": "positive", "i2": "negative"}.get)
    add_webhook()
    labels = team.label_ids()
    team.lead.post(f"labels/{labels['neutral']}/merge/", into=labels["positive"])
    assert news() == [settled("i0")]
    team.lead.delete(f"labels/{labels['neutral']}/merge/")
    assert news() == [settled("i0")]
    team.lead.patch("", consensus="unanimous")
    assert news() == [unsettled("i2")]


def test_a_merge_announces_ruled_and_imported_gold_too(team, add_webhook):
    team.add_items(1)
    team.lead.post("adjudications/", item="i0", answers={"sentiment": "neutral"})
    import_gold(team, [{"id": "given", "text": "Given.", "label": "neutral"}])
    add_webhook()
    labels = team.label_ids()
    team.lead.post(f"labels/{labels['neutral']}/merge/", into=labels["positive"])
    assert news() == [settled("i0", "given")]
    team.lead.delete(f"labels/{labels['neutral']}/merge/")
    assert news() == [settled("i0", "given")]


def test_a_file_of_gold_makes_few_small_messages_whose_ids_fetch_the_items(team, add_webhook):
    ids = ["a/b?c", "..", "007", *(f"i{n}" for n in range(200))]
    ids += [f"{n}{'語' * 250}" for n in range(20)]
    add_webhook()
    import_gold(team, [{"id": uid, "text": f"Text {uid}", "label": "neutral"} for uid in ids])
    assert max(len(each.body.encode()) for each in Delivery.objects.all()) < 20_000
    parts = [data["items"] for _, data in news()]
    assert ([len(part) for part in parts[:2]], len(parts)) == ([100, 100], 9)
    assert max(len(urlencode({"ids": part}, doseq=True)) for part in parts) < 8_000
    assert [uid for part in parts for uid in part] == ids
    fetched = {row["id"]: row["gold"] for row in team.lead.rows("items/", ids=parts[0])}
    assert fetched == {uid: {"sentiment": "neutral"} for uid in parts[0]}
    undo_last_import(team)
    assert [(kind, data["items"]) for kind, data in news()] == [
        ("item.unsettled", part) for part in parts
    ]


def test_gold_by_a_rule_is_announced_and_so_is_the_undo_of_its_items(team, add_webhook):
    add_webhook()
    team.upload([{"id": "a", "text": "One.", "stars": 5}, {"id": "b", "text": "Two.", "stars": 1}])
    cases = [{"answer": "positive", "values": ["5"]}]
    team.lead.put("questions/sentiment/rule/", field="stars", cases=cases)
    assert news() == [settled("a")]
    undo_last_import(team)
    assert news() == [unsettled("a")]


def test_a_rollback_queues_nothing(team, add_webhook):
    team.add_items(1)
    add_webhook()
    with transaction.atomic():
        adjudicating.adjudicate(team.lead.actor, "i0", {"sentiment": "neutral"})
        assert Delivery.objects.count() == 1
        transaction.set_rollback(True)
    assert news() == []


def test_a_webhook_hears_only_of_its_events_and_projects(team, add_webhook):
    team.lead.post("/projects/", slug="other", name="Other")
    add_webhook(name="Elsewhere", projects=["other"])
    add_webhook(name="Releases", events=["release.made"])
    here = add_webhook(name="Here", projects=["reviews"], paused=True)
    team.add_items(1)
    team.lead.post("adjudications/", item="i0", answers={"sentiment": "neutral"})
    assert [each.webhook_id for each in Delivery.objects.all()] == [here["id"]]
    news()
    team.lead.post("releases/", version="1.0")
    assert news() == [("release.made", {"version": "1.0"})] * 2


def test_a_round_is_announced_each_time_that_it_finishes(team, add_webhook):
    add_webhook(events=["round.finished"])
    team.add_items(2)
    team.open_main()
    first, second = team.ann.take(2)
    team.ann.answer(first)
    assert news() == []
    team.ann.answer(second)
    assert (news(), news()) == ([finished()], [])
    team.add_items(1)
    assert news() == []
    team.lead.patch("items/i2/", excluded=True)
    assert news() == [finished()]
    team.lead.post("questions/", name="topic", labels=["food", "service"])
    assert news() == []
    team.ann.label({"sentiment": "positive", "topic": "food"})
    assert news() == [finished()]
    team.lead.patch("rounds/1/", state="closed")
    assert news() == []


def test_work_that_comes_and_is_done_between_two_looks_is_announced(team, add_webhook):
    add_webhook(events=["round.finished"])
    team.add_items(1)
    team.open_main()
    team.ann.label()
    assert news() == [finished()]
    team.add_items(1)
    team.ann.label()
    assert (news(), news()) == ([finished()], [])
    team.lead.post("questions/", name="topic", labels=["food", "service"])
    team.ann.label({"sentiment": "positive", "topic": "food"})
    team.lead.patch("rounds/1/", state="closed")
    assert news() == [finished()]


def test_a_round_is_not_announced_while_a_job_may_add_work(team, add_webhook):
    add_webhook(events=["round.finished"])
    team.add_items(1)
    team.open_main()
    team.ann.label()
    job = Job.objects.create(project=team.project, actor=team.lead.actor, task="replan_round")
    assert news() == []
    job.delete()
    assert news() == [finished()]


def test_looking_costs_no_query_for_each_round(team, add_webhook, django_assert_num_queries):
    team.add_items(1)
    team.open_main()
    plan = {"kind": "main", "ready": True, "overlap": 1, "guideline_version": 0}
    Round.objects.bulk_create(Round(project=team.project, number=n, **plan) for n in range(2, 30))
    add_webhook()
    with django_assert_num_queries(2):
        finished_rounds.poll()


def test_a_round_that_is_closed_says_whether_it_was_complete(team, add_webhook):
    add_webhook(events=["round.finished"])
    team.add_items(4)
    team.open_pilot(1)
    team.ann.label()
    team.bob.label()
    team.decide(1, "go")  # before a worker has looked
    team.open_main()
    team.lead.patch("rounds/2/", state="closed")
    assert news() == [finished(1), finished(2, complete=False)]


def test_a_round_that_finished_before_anyone_listened_stays_quiet(team, add_webhook):
    team.add_items(1)
    team.open_main()
    team.ann.label()
    add_webhook()
    team.lead.patch("rounds/1/", state="paused")
    assert news() == []


@pytest.mark.parametrize("lane", ["data", jobs.RESULTS_LANE])
def test_a_failed_job_is_announced_without_its_error_also_if_its_worker_died(
    team, add_webhook, lane
):
    def refuse(attempt):
        raise Conflict("Words of a text.")

    add_webhook()
    about = {"project": team.project, "actor": team.lead.actor, "task": "work", "lane": lane}
    refused = Job.objects.create(**about)
    jobs.run(refused.pk, refuse)
    long_ago = timezone.now() - timedelta(hours=1)
    dead = Job.objects.create(**about, state="running", attempts=3, touched_at=long_ago)
    jobs.tend("a worker")
    jobs.tend("another")
    failures = [("job.failed", {"job": job.pk, "task": "work"}) for job in (refused, dead)]
    assert news() == (failures if lane == "data" else [])
