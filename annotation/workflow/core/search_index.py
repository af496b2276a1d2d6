"""Fills and reads the full-text index: FTS5 on SQLite, and GIN on PostgreSQL.

`models.sql.search_tables` says how it follows the items. Each term starts with its project's key,
so a search never reads another project's entries.
"""

import json
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import connection
from django.db.models import BooleanField, Func, Q, TextField, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast

from annotation.errors import NotFound
from annotation.formats.text import search_terms
from annotation.models import Item, Job, Project
from annotation.workflow.core import long_texts, pacing
from annotation.workflow.core.transactions import locked

FEW = 5000  # with more matches than this, the first are found sooner by going through the items
MANY = 100_000
MAX_WAITING = 2000  # with more items than this in the queue, the index is of no use yet
MAX_TERMS_SIZE = 200_000  # characters for one item; PostgreSQL takes a megabyte
STEP = 500  # items under the project's lock at a time
REST = timedelta(seconds=0.25)  # long enough that few answers have to wait for a step
WORD, METADATA = "w", "m"


def poll() -> None:
    """Index all waiting items, with a rest after each step for as long as people are labeling."""
    with suppress(NotFound):  # a project was deleted meanwhile
        while projects := _due():
            for project in projects:
                index_some(project)
            if pacing.labeled_within(REST) and _due():
                time.sleep(REST.total_seconds())


def _due() -> list[Project]:
    """A project that is importing, or filling a round, is left until it has done."""
    filling = Job.objects.filter(task__in=("import_file", "fill_round"), state=Job.State.RUNNING)
    waits = "SELECT 1 FROM search_queue WHERE project = annotation_project.id AND NOT too_long"
    due = Project.objects.filter(RawSQL(f"EXISTS ({waits})", (), BooleanField()), deleted_at=None)
    return list(due.exclude(pk__in=filling.values("project")))


def index_some(project: Project, most: int = STEP) -> int:
    """Returns how many items it took from the queue.

    Their terms are found before the lock is taken, and again only for those that have changed.
    """
    waiting = "SELECT item FROM search_queue WHERE project = %s AND NOT too_long"
    if not (keys := _keys(f"{waiting} ORDER BY item LIMIT {most}", project.pk)):
        return 0
    last = next(long_texts.batches(Item.objects.filter(among(keys)), most), keys)[-1]
    found = {each: _terms(project, *each[1:]) for each in _contents(k for k in keys if k <= last)}
    with locked(project), connection.cursor() as cursor:
        keys = _keys(f"{waiting} AND item <= %s ORDER BY item LIMIT {most}", project.pk, last)
        rows = []
        for each in _contents(keys):
            if len(terms := found.get(each) or _terms(project, *each[1:])) <= MAX_TERMS_SIZE:
                rows.append((each[0], terms))
            else:  # it stays in the queue, where each search reads it
                mark = "UPDATE search_queue SET too_long = TRUE WHERE project = %s AND item = %s"
                cursor.execute(mark, [project.pk, each[0]])
        _write(cursor, rows)
        done = "DELETE FROM search_queue WHERE project = %s AND item <= %s AND NOT too_long"
        cursor.execute(done, [project.pk, max(keys, default=0)])
    return len(keys)


def _contents(keys: Iterable[int]) -> Iterable[tuple[int, str, str | None]]:
    """Each item's key, text and metadata, the last as JSON."""
    items = Item.objects.filter(among(list(keys))).order_by("pk")
    return items.values_list("pk", "text", Cast("metadata", TextField()))


def _terms(project: Project, text: str, metadata: str | None) -> str:
    """With a space at both ends, so that each term has one on both sides."""
    fields = (metadata and json.loads(metadata)) or {}
    words = f" {project.pk}{WORD}".join(["", *search_terms.of_text(text)])
    values = f" {project.pk}{METADATA}".join(["", *search_terms.of_metadata(fields)])
    return f"{words}{values} "


def _write(cursor: Any, rows: list[tuple[int, str]]) -> None:
    if connection.vendor == "sqlite":
        cursor.executemany("INSERT INTO search_terms VALUES (%s, %s)", rows)
        cursor.executemany("INSERT INTO search_words (rowid, terms) VALUES (%s, %s)", rows)
        return
    with connection.wrap_database_errors, cursor.copy("COPY search_terms FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def compact() -> None:
    """Drop the words of deleted items, which FTS5 only marks. PostgreSQL's vacuum does the same."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("INSERT INTO search_words (search_words) VALUES ('optimize')")


def waiting(project: Project) -> list[int] | None:
    """The keys of the items that are not in the index yet, or None if they are many.

    Ask before searching: an item that is indexed in between is then found twice, and not missed.
    """
    keys = _keys(
        f"SELECT item FROM search_queue WHERE project = %s LIMIT {MAX_WAITING + 1}", project.pk
    )
    return keys if len(keys) <= MAX_WAITING else None


def matching(
    project: Project, words: Sequence[str], values: Sequence[Sequence[str]], also: Sequence[int]
) -> Q:
    """Indexed items with all these terms of a text, and those with the keys in `also`.

    Where it saves time, they must also have one of each list of metadata terms. So the caller has
    to compare the metadata itself too.
    """
    own = [f"{project.pk}{WORD}{term}" for term in words]
    groups = [[term] for term in own]
    groups += [[f"{project.pk}{METADATA}{term}" for term in terms] for terms in values]
    if connection.vendor == "sqlite":
        hits = "SELECT rowid FROM search_words WHERE search_words MATCH %s ORDER BY rowid"
    else:  # MATERIALIZED keeps the limit from tempting the planner into reading the whole table
        hits = "SELECT item FROM search_terms WHERE terms @@ %s::tsquery"
        hits = f"WITH hits AS MATERIALIZED ({hits}) SELECT item FROM hits"
    keys = _keys(f"{hits} LIMIT {FEW + 1}", _query(groups))
    if len(keys) <= FEW:
        return among([*keys, *also])  # one list, since an OR would make the database read all items
    found = Q()
    if connection.vendor == "sqlite":
        found = Q(pk__gte=keys[0])
        if own:
            found &= Q(_HasTerms("pk", *(Value(_spaced(term)) for term in own)))
    elif own:
        having = "SELECT item FROM search_terms WHERE terms @@ %s::tsquery"
        found = Q(pk__in=RawSQL(having, [_query(groups[: len(own)])]))
    elif Item.objects.filter(project=project, pk__lt=min(keys) - FEW).exists():
        found = _from_first(hits, groups)
    return found | among(also) if found and also else found


def _from_first(hits: str, groups: Sequence[Sequence[str]]) -> Q:
    """Skip the items before the first hit, as those of one month may lie together at the end."""
    all_seen = f"HAVING COUNT(*) BETWEEN 1 AND {MANY - 1}"
    keys = _keys(f"SELECT MIN(item) FROM ({hits} LIMIT {MANY}) AS found {all_seen}", _query(groups))
    return Q(pk__gte=keys[0]) if keys else Q()


class _HasTerms(Func):
    """For SQLite, which looks up one item's terms sooner than it asks FTS5 about that item."""

    output_field = BooleanField()

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **options: Any) -> Any:
        key, *terms = map(compiler.compile, self.get_source_expressions())
        tests = " AND ".join(f"instr(terms, {sql})" for sql, _ in terms)
        values = [value for _, values in terms for value in values]
        return f"EXISTS (SELECT 1 FROM search_terms WHERE item = {key[0]} AND {tests})", values


def among(keys: Sequence[int]) -> Q:
    """Items with these keys, of which there may be more than a statement takes parameters."""
    if connection.vendor == "sqlite":
        return Q(pk__in=RawSQL("SELECT value FROM json_each(%s)", [json.dumps(keys)]))
    return Q(pk__in=RawSQL("SELECT unnest(%s::bigint[])", ["{" + ",".join(map(str, keys)) + "}"]))


def _spaced(term: str) -> str:
    return f" {term[:-1]}" if term.endswith("*") else f" {term} "


def _query(groups: Sequence[Sequence[str]]) -> str:
    """One term of each group. Terms hold no quotation marks or other syntax."""
    sqlite = connection.vendor == "sqlite"
    quote, prefix, either, both = ('"', "*", " OR ", " AND ") if sqlite else ("'", ":*", "|", "&")

    def quoted(term: str) -> str:
        return f"{quote}{term.rstrip('*')}{quote}{prefix * term.endswith('*')}"

    return both.join(f"({either.join(map(quoted, group))})" for group in groups)


def _keys(sql: str, *values: Any) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return [key for (key,) in cursor.fetchall()]
