"""Builds the project that `lead_pages.py` measures. Django must be set up, on an empty database.

Its beginning goes through the API: a team, a pilot, imported gold, predictions, hidden checks and
a main round. The bulk of that round is then written by SQL, as the queue would have left it, and so
are a language model's replies on every item. The other models are made by their own jobs.
"""

import json
from contextlib import nullcontext
from datetime import timedelta
from random import Random
from typing import Any
from unittest.mock import patch

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.db.models import F, JSONField, Max, Model
from django.utils import timezone
from rest_framework.test import APIClient

from annotation import models as m
from annotation.workflow.accounts import user_accounts
from classifier.models import llm
from classifier.workflow.data import datasets
from goldsmith.celery import app

SLUG = "large"
LABELS = ("billing", "delivery", "quality", "returns", "other")
PEOPLE, FIRST_ITEMS, PILOT_ITEMS, DAYS = 36, 600, 30, 30
LEARNED_FROM = 3000  # train items, unless the build is thorough
FILLER = "the parcel came on monday and i wrote to you about it twice but nobody has replied"


class Person:
    def __init__(self, name: str) -> None:
        known = User.objects.filter(username=name).first()
        self.user = known or user_accounts.add_user(name, admin=name == "lead")
        token = user_accounts.create_token(self.user, "benchmark")[1]
        self.client = APIClient(headers={"Authorization": f"Bearer {token}"})

    def call(self, verb: str, path: str, **body: Any) -> Any:
        url = f"/api/v1{path}" if path.startswith("/") else f"/api/v1/projects/{SLUG}/{path}"
        options = {} if verb == "get" else {"format": "multipart" if "file" in body else "json"}
        reply = getattr(self.client, verb)(url, body, **options)
        assert reply.status_code < 300, (path, reply.content)
        return reply.json() if reply.content else None

    def do(self, verb: str, path: str, **body: Any) -> Any:
        """With the jobs that it starts."""
        reply = self.call(verb, path, **body)
        run_jobs()
        return reply

    def upload(self, rows: list[dict[str, Any]]) -> int:
        return int(self.call("post", "uploads/", file=as_file(rows))["id"])

    def answer(self, label: str = "") -> None:
        held = self.call("post", "next/", count=1)["assignments"][0]
        label = label or held["item"]["text"].split()[0]
        self.call("put", f"/assignments/{held['id']}/annotation/", answers={"topic": label})


def as_file(rows: list[dict[str, Any]]) -> SimpleUploadedFile:
    return SimpleUploadedFile("a.jsonl", "".join(json.dumps(r) + "\n" for r in rows).encode())


def be_the_worker() -> None:
    """Jobs wait for `run_jobs`, so that a request's time is its own."""
    app.loader.import_default_modules()
    app.send_task = lambda *args, **options: None  # type: ignore[method-assign]


def run_jobs() -> None:
    while job := m.Job.objects.filter(state=m.Job.State.QUEUED).order_by("pk").first():
        app.tasks[job.task](job.pk)
        job.refresh_from_db()
        assert job.state == m.Job.State.DONE, (job.title, job.state, job.error)


def build(annotations: int, *, thorough: bool = False) -> None:
    """With `thorough`, the models and releases are made of all the gold, which takes minutes.

    Without it the models learn from little, and are still scored on all validation and test gold.
    """
    lead = _begin()
    if not thorough:
        _release(lead)
    add_bulk(m.Project.objects.get(slug=SLUG), annotations // 3 + 1)
    lead.do("post", "audits/", size=20)
    with nullcontext() if thorough else patch.object(datasets, "gold", _with_little_train):
        add_models(lead)
    if thorough:
        _release(lead)


def _with_little_train(question: Any, split: str, read: Any = datasets.gold) -> datasets.Dataset:
    gold: datasets.Dataset = read(question, split)
    return gold.take(range(min(len(gold), LEARNED_FROM))) if split == m.Split.TRAIN else gold


def _begin() -> Person:
    lead, rng = Person("lead"), Random(0)
    question = {"name": "topic", "kind": "choice", "labels": LABELS}
    lead.do("post", "/projects/", slug=SLUG, name="Large", questions=[question])
    team = [Person(f"person{n:02}") for n in range(PEOPLE)]
    for person in team:
        lead.do("post", "members/", username=person.user.username, role="annotator")
    for text in ("Choose the topic.", "Choose the main topic."):
        lead.do("post", "guidelines/", text=text)
    lead.do("post", "guidelines/2/read/")
    rows = [
        {"id": f"first{n}", "text": f"{LABELS[n % 5]} {FILLER} {n}", "shop": f"shop {n % 7}"}
        for n in range(FIRST_ITEMS)
    ]
    lead.do("post", "imports/", file=as_file(rows))
    lead.do("post", "rounds/", kind="pilot", size=PILOT_ITEMS, overlap=3)
    for person in team[:3] * PILOT_ITEMS:
        person.answer(rng.choice(LABELS) if rng.random() < 0.2 else "")
    lead.do("post", "rounds/1/decision/", decision="go")
    lead.do("post", "references/", purpose="check", count=5)
    labeled = [{"id": row["id"], "topic": row["text"].split()[0]} for row in rows]
    lead.do("post", f"uploads/{lead.upload(labeled[100:])}/gold/")
    lead.do("post", f"uploads/{lead.upload(labeled)}/predictions/", name="An LLM")
    lead.do("post", "rounds/", kind="main", overlap=3)
    lead.do("post", "spot-checks/", source=m.GoldSource.objects.get().pk, size=1)
    team[0].answer()
    return lead


def _release(lead: Person) -> None:
    for version in ("1", "2"):
        lead.do("post", "releases/", version=version)


def add_models(lead: Person) -> None:
    """One of each kind, a crowd study, and a file that waits to be imported."""
    lead.do("put", "model/topic/", on=True, encoder="none")
    lead.do("post", "model/topic/workbench/runs/", family="linear", options={"epochs": 2})
    lead.do("post", "word-lists/", words={label: [label] for label in LABELS[:4]})
    prompt = _language_model(lead)
    for model in ("run-2", prompt.model.key):
        lead.do("post", "model/topic/workbench/test-scores/", model=model)
    if m.Gold.objects.count() > 10_000:  # less gold vouches for no precision
        lead.do("post", "model/topic/labels/", precision=0.5, model=prompt.model.key)
    lead.do("put", "study/", consent="Do you agree?", cap=10)
    latest = m.Item.objects.order_by("-pk").values_list("uid", "text")[:FIRST_ITEMS]
    rows = [{"id": uid, "text": text, "annotator": "outsider"} for uid, text in latest]
    lead.upload([row | {"topic": LABELS[0]} for row in rows])


def _language_model(lead: Person) -> llm.Prompt:
    """It has replied on every item, and abstained on one in fifty. No service is ever asked."""
    service = llm.Service.objects.create(name="Unused", address="http://127.0.0.1/v1")
    made = lead.do("post", "language-models/", service_model=service.models.create(name="any").pk)
    prompt, question = llm.Prompt.objects.get(pk=made["id"]), m.Question.objects.get()
    project, batch = question.project, prompt.model.batches.get()
    actor, items = project.annotators.get(role="lead"), m.Item.objects.count()
    run = prompt.runs.create(
        job=project.jobs.create(actor=actor, lane="language", state=m.Job.State.DONE),
        **{"items": "all", "retry": False, "address": service.address, "currency": "USD"},
        **{"input_price": 0, "output_price": 0, "budget": 0, "planned": items, "answered": items},
    )
    ids = dict(question.labels.values_list("name", "pk"))
    first_word = " ".join(f"WHEN text LIKE '{name} %%' THEN '{ids[name]}'" for name in LABELS)
    _run(f"""
        CREATE TEMPORARY TABLE said AS
        SELECT id, digest, id %% 50 = 7 AS silent, {_chance(10, "id")} / 1e3 AS sure,
            CASE WHEN {_chance(10, "id")} < 100 THEN '{ids["other"]}' {first_word} END AS label
        FROM {m.Item._meta.db_table} ORDER BY id""")
    answer = """'"value": "' || label || '", "confidence": ' || sure"""
    reading = f"""CASE WHEN silent THEN '"abstention": "refused"' ELSE {answer} END"""
    _insert(
        llm.Reply,
        "said",
        {"prompt": prompt.pk, "run": run.pk, "final": True, "content": FILLER},
        item="id",
        text_digest="digest",
        request_digest="'request ' || id",
        readings=f"""'{{"{question.pk}": {{"reason": "{FILLER}", ' || {reading} || '}}}}'""",
        abstained="silent",
    )
    _insert(
        m.Prediction,
        "said WHERE NOT silent",
        {"question": question.pk, "batch": batch.pk},
        item="id",
        value="""'"' || label || '"'""",
        confidence="sure",
    )
    _run("DROP TABLE said")
    silent = prompt.replies.filter(abstained=True).order_by("item").values_list("item", flat=True)
    batch.abstained = {question.pk: list(silent)}
    batch.save()
    return prompt


def build_varied(items: int) -> None:
    """For `data_table.py`: a quarter of the items are labeled, and texts and metadata vary."""
    _begin()
    word = [f"' w' || ({_chance(salt)} * {_chance(salt + 9)} / 20)" for salt in range(20, 24)]
    chinese = "CASE WHEN n %% 50000 = 49999 THEN ' 包裹已经损坏了' ELSE '' END"
    day = f"'2025-0' || (1 + n * 9 / {items}) || '-' || (10 + n %% 19)"
    add_bulk(
        m.Project.objects.get(slug=SLUG),
        items // 4,
        items,
        text=f"word || ' {FILLER}' || {' || '.join(word)} || {chinese}",
        metadata=f"""'{{"shop": "shop ' || (n %% 7) || '", "customer": "c' || (n %% 99991)
            || '", "stars": "' || (1 + n %% 5) || '", "date": "' || {day} || '"}}'""",
    )


def add_bulk(project: m.Project, labeled: int, items: int = 0, **columns: str) -> None:
    """Items in the open main round: `labeled` ones with three answers each, and others that wait.

    By default a fifth as many wait. `columns` holds SQL for columns of the items.
    """
    round = project.rounds.get(kind="main", further=False)
    people = list(project.annotators.filter(role="annotator").values_list("pk", flat=True))
    first, question = _next_key(m.Item), project.questions.all()[0]
    with transaction.atomic():
        _draw(labeled, items or labeled + labeled // 5, people, list(question.labels.all()))
        _items(project, round, first, columns)
        _answers(project, round, first, question)
        _outcomes(project, round, first, question)
        _run("DROP TABLE drawn")
        _run("DROP TABLE cast_votes")
        project.rounds.filter(pk=round.pk).update(
            last_item=_next_key(m.Item) - 1,
            last_ticket=F("last_ticket") + labeled,
            created_at=timezone.now() - timedelta(days=DAYS),
        )
        m.Project.objects.filter(pk=project.pk).update(gold_changes=F("gold_changes") + labeled)
    if connection.vendor == "postgresql":
        for model in (m.Item, m.Entry, m.Assignment):
            table = model._meta.db_table
            _run(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), MAX(id)) FROM {table}")
        if not connection.in_atomic_block:
            _run("VACUUM ANALYZE")  # as autovacuum would have, by now


def _chance(salt: int, of: str = "n") -> str:
    """SQL for a number from 0 to 999 that both databases compute alike."""
    mixed = f"(({of} * 7919 + {salt * 104729}) %% 1000003)"
    return f"({mixed} * {mixed} %% 1000003 %% 1000)"


def _one_of(values: list[Any], index: str) -> str:
    cases = " ".join(f"WHEN {n} THEN {value!r}" for n, value in enumerate(values))
    return f"CASE {index} {cases} END"


def _draw(labeled: int, items: int, people: list[int], labels: list[m.Label]) -> None:
    """People's accuracy runs from 40% to 85%. A tenth of the train items had a suggestion."""
    ids, names = [each.pk for each in labels], [each.name for each in labels]
    truth, third = f"{_chance(1)} %% {len(ids)}", len(people) // 3
    guess = f"CASE WHEN {_chance(2)} < 850 THEN {truth} ELSE {_chance(3)} %% {len(ids)} END"
    _run(f"""
        CREATE TEMPORARY TABLE drawn AS
        WITH RECURSIVE counter(n) AS (
            SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM counter WHERE n < {items - 1}
        )
        SELECT n, n < {labeled} AS done, {_one_of(ids, truth)} AS truth,
            {_one_of(names, guess)} AS word, {_one_of(ids, guess)} AS guess,
            CASE n %% 10 WHEN 8 THEN 'validation' WHEN 9 THEN 'test' ELSE 'train' END AS part,
            n %% 10 = 0 AND n %% 50 > 0 AS shown, n %% 50 = 0 AS hidden,
            {DAYS * 86400} * ({labeled} - n) / {labeled} AS age
        FROM counter""")
    who = f"(seat * {third} + {_chance(4, '(3 * n + seat)')} %% {third})"
    right = f"{_chance(5, '(3 * n + seat)')} < 400 + 450 * {who} / {len(people)}"
    other = _one_of(ids, f"{_chance(6, '(3 * n + seat)')} %% {len(ids)}")
    _run(f"""
        CREATE TEMPORARY TABLE cast_votes AS
        SELECT n, seat, shown, hidden, guess, age, {_one_of(people, who)} AS person,
            CASE WHEN {right} THEN truth ELSE {other} END AS label
        FROM drawn CROSS JOIN (SELECT 0 AS seat UNION SELECT 1 UNION SELECT 2) AS seats
        WHERE done ORDER BY n, seat""")


def _items(project: m.Project, round: m.Round, first: int, columns: dict[str, str]) -> None:
    usual = {
        "text": f"word || ' {FILLER} ' || ({first} + n)",
        "metadata": """'{"shop": "shop ' || (n %% 7) || '"}'""",
    }
    _insert(
        m.Item,
        "drawn",
        {"project": project.pk, "source": project.imports.filter(kind="items")[0].pk},
        id=f"{first} + n",
        uid=f"'item' || ({first} + n)",
        digest=f"{first} + n",
        split="part",
        **usual | columns,
    )
    _insert(
        m.Entry,
        "drawn",
        {"round": round.pk, "planned": 3, "draw": 0.5},
        id=f"{first * 10} + n",
        item=f"{first} + n",
        answered="CASE WHEN done THEN 3 ELSE 0 END",
        free="CASE WHEN done THEN 0 ELSE 3 END",
        blind="part <> 'train'",
        control="hidden",
        control_share="CASE WHEN shown OR hidden THEN 0.2 END",
        held_out="CASE WHEN part = 'train' THEN '' ELSE part END",
        rank=f"{_chance(7)} / 1000.0 + n / 1e10",
        ticket=f"CASE WHEN done THEN {round.last_ticket} + n + 1 END",
    )


def _answers(project: m.Project, round: m.Round, first: int, question: m.Question) -> None:
    key = f"{_next_key(m.Assignment)} + 3 * n + seat"
    when = "NOW() - age * INTERVAL '1 second'"
    if connection.vendor == "sqlite":
        when = "DATETIME('now', -age || ' seconds')"
    offer = f"""'{{"{question.pk}": {{"value": "' || guess || '", "source": "run 1"}}}}'"""
    _insert(
        m.Assignment,
        "cast_votes",
        {"state": "answered"},
        id=key,
        entry=f"{first * 10} + n",
        annotator="person",
        suggestion=f"CASE WHEN shown THEN {offer} END",
        withheld=f"CASE WHEN hidden THEN {offer} END",
        leased_at=when,
        ended_at=when,
    )
    _insert(
        m.Annotation,
        "cast_votes",
        {"round": round.pk, "standing": "counted", "picked": "random"}
        | {"guideline_version": project.guideline_version},
        assignment=key,
        item=f"{first} + n",
        annotator="person",
        answers=f"""'{{"{question.pk}": "' || label || '"}}'""",
        assisted="shown",
        seconds=f"2 + {_chance(8, '(3 * n + seat)')} / 100.0",
        created_at=when,
        updated_at=when,
    )
    _insert(
        m.Flag,
        "cast_votes WHERE seat = 0 AND n %% 100 = 1",
        {"round": round.pk, "comment": "Two topics at once."},
        item=f"{first} + n",
        annotator="person",
        created_at=when,
    )


def _outcomes(project: m.Project, round: m.Round, first: int, question: m.Question) -> None:
    """A reviewer has ruled on a third of the ties."""
    about, item = {"question": question.pk}, f"{first} + n"
    a, b, c = (f"MAX(CASE seat WHEN {seat} THEN label END)" for seat in range(3))
    _run(f"""
        CREATE TEMPORARY TABLE tallied AS
        SELECT n, COUNT(DISTINCT label) AS labels,
            CASE WHEN {a} = {b} THEN {a} ELSE {c} END AS winner
        FROM cast_votes GROUP BY n ORDER BY n""")
    ruled, value = "labels = 3 AND n %% 3 = 0", """'"' || winner || '"'"""
    _insert(
        m.Gold,
        f"tallied WHERE labels < 3 OR {ruled}",
        about | {"votes": 3},
        item=item,
        value=value,
        label_ids="winner",
        method=_one_of(["unanimous", "consensus", "adjudicated"], "labels - 1"),
    )
    reviewer = {"reviewer": project.annotators.filter(role="lead")[0].pk}
    _insert(m.Adjudication, f"tallied WHERE {ruled}", about | reviewer, item=item, value=value)
    _insert(m.Dispute, "tallied WHERE labels = 3 AND n %% 3 > 0", about, item=item)
    _run("DROP TABLE tallied")
    said = {"item": item, "value": """'"' || guess || '"'""", "confidence": f"{_chance(9)} / 1e3"}
    for batch in m.PredictionBatch.objects.filter(model__project=project)[:1]:
        _insert(m.Prediction, "drawn", about | {"batch": batch.pk}, **said)
    waiting = "drawn WHERE NOT done AND n %% 20 = 0"
    _insert(m.Suggestion, waiting, about | {"source": "run 1"}, **said)


def _insert(model: type[Model], source: str, given: dict[str, Any], **computed: str) -> None:
    """`computed` holds SQL. A column that is not named gets its default."""
    columns, values, parameters = [], [], []
    fields: Any = model._meta.concrete_fields
    for field in fields:
        if field.name in computed:
            as_json = isinstance(field, JSONField) and connection.vendor == "postgresql"
            values.append(f"({computed[field.name]}){'::jsonb' * as_json}")
        elif field.name in given or not (field.primary_key or field.null or field.has_db_default()):
            value = given.get(field.name, field.get_default())
            parameters.append(field.get_db_prep_save(value, connection))
            values.append("%s")
        else:
            continue
        columns.append(connection.ops.quote_name(field.column))
    into = f"{model._meta.db_table} ({', '.join(columns)})"
    _run(f"INSERT INTO {into} SELECT {', '.join(values)} FROM {source}", *parameters)


def _next_key(model: Any) -> int:
    return int(model.objects.aggregate(last=Max("pk", default=0))["last"]) + 1


def _run(sql: str, *parameters: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
