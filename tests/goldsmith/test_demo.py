from random import Random

import pytest
from django.contrib.auth.models import User

from annotation.errors import Refusal
from annotation.models import Flag, Item, Project
from annotation.stats.agreement.alpha import krippendorff_alpha
from annotation.stats.judgments import Judgments
from annotation.workflow.accounts import user_accounts
from annotation.workflow.adjudication import adjudicating
from annotation.workflow.agreement import reports
from annotation.workflow.annotate import assistance, queue
from annotation.workflow.define import projects
from classifier.workflow.auto import control
from classifier.workflow.word_lists import lists
from goldsmith.demo import build
from goldsmith.demo.comments import corpus, simulation, story


def test_the_demo_is_three_projects_in_mid_flight_that_are_built_once(site, client):
    someone = user_accounts.add_user("Visitor", admin=True)
    projects.create(someone, "Demo")
    visitor = build.visitor()
    assert visitor.username == "visitor-2"
    assert not visitor.is_superuser
    assert not visitor.has_usable_password()

    lead, judge, marker = visitor.annotators.order_by("pk")
    project = lead.project
    assert (lead.role, project.slug, project.is_demo) == ("lead", "demo-2", True)
    others = project.annotators.exclude(pk=lead.pk).values_list("origin", "user")
    assert list(others) == [("simulated", None)] * 3
    assert {tuple(item.metadata) for item in Item.objects.of(project)} == {("topic",)}
    assert set(project.jobs.values_list("state", flat=True)) == {"done"}

    question = reports.access_question(project)
    first, second, main = project.rounds.all()
    assert (first.decision, second.decision, main.state) == ("revise", "go", "open")
    before, after = (reports.measure(project, question, r).report for r in (first, second))
    assert before.headline.value < project.target <= after.headline.value
    assert before.verdict.sentence in first.decision_reason
    assert after.verdict.sentence == second.decision_reason
    assert Item.objects.get(quoted=True).entries.filter(round=first).exists()

    assert adjudicating.disputed(project).exists()
    assert lead.adjudications.count() > 1
    assert {bool(flag.reply) for flag in Flag.objects.all()} == {True, False}
    model = control.status(project, question)
    assert model.on
    assert model.run.test_items > 0
    assert assistance.waiting(project).count() >= model.suggestions > 20
    assert len(queue.take(lead, 20)) == 20

    client.force_login(visitor)
    results = client.get("/api/v1/projects/demo-2/results/").json()
    assert results["model"].startswith("predictions-")
    assert lists.status(lists.of(project).get()).predictions > 20
    scores = client.get("/api/v1/projects/demo-replies/leaderboard/").json()["scores"]
    assert scores["careful"]["value"] > scores["hasty"]["value"]
    assert "hasty" not in scores["careful"]["not_told_apart_from"]
    assert adjudicating.disputed(marker.project).exists()
    assert queue.take(judge, 1)
    assert queue.take(marker, 1)

    assert build.visitor() == visitor
    assert Project.objects.filter(is_demo=True).count() == 3


def test_a_demo_that_fails_leaves_nothing_behind(site, monkeypatch):
    monkeypatch.setattr(story, "PILOT_DRAWS", 0)
    with pytest.raises(Refusal, match="could not be built"):
        build.visitor()
    assert not Project.objects.exists()
    assert not User.objects.exists()


@pytest.mark.parametrize(("guidelines", "passes"), [(1, False), (2, True)])
def test_nearly_every_sample_fails_the_first_pilot_and_passes_the_second(guidelines, passes):
    rng, reviews = Random(0), list(corpus.reviews().values())

    def alpha():
        rows = [
            (review.id, name, reader.answer(review, guidelines, rng))
            for review in rng.sample(reviews, story.PILOT_SIZE)
            for name, reader in simulation.READERS.items()
        ]
        return krippendorff_alpha(Judgments.from_rows(rows)).value

    assert sum((alpha() >= story.TARGET) == passes for _ in range(30)) >= 27


def test_every_text_is_distinct_and_every_doubt_has_a_second_reading():
    reviews, labels = corpus.reviews().values(), {label["name"] for label in corpus.LABELS}
    assert len({review.text for review in reviews}) == len(reviews)
    for review in reviews:
        assert review.sentiment in labels
        assert review.other in (labels - {review.sentiment} if review.doubt else {""})
        assert review.doubt in simulation.RULES
