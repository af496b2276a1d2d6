"""The facts of a release, from which its card, citation and Croissant metadata are made.

Nothing here reads the clock or names a file, and all that the team wrote passes through `mask`.
"""

from collections import Counter
from collections.abc import Callable

from django.db.models import Max

from annotation.formats.release import layout
from annotation.formats.release.details import Details
from annotation.formats.release.layout import SPLITS, Manifest, Row
from annotation.kinds import LabelSpec, QuestionSpec, kind_of
from annotation.kinds.contract import extra_labels
from annotation.models import Adjudication, Annotation, Picked, Project, Round
from annotation.stats.agreement.alpha import krippendorff_alpha, per_stratum
from annotation.stats.diagnostics.labels import per_label
from annotation.stats.judgments import Judgments
from annotation.workflow.adjudication import audits
from annotation.workflow.agreement import reports, skips
from annotation.workflow.core import specs
from annotation.workflow.gold_sources import spot_checks
from annotation.workflow.release.contents.counts import QuestionTally, ReleaseCounts

Mask = Callable[[str], str]
ROUND_FIELDS = (
    "number",
    "overlap",
    "overlap_share",
    "max_overlap",
    "guideline_version",
    "decision",
)
MAX_POINTS = 30  # of a scale, counted one by one; gold that is a mean can have thousands


def build(
    project: Project, version: str, notes: str, details: Details, tally: ReleaseCounts, mask: Mask
) -> Manifest:
    compared = specs.compared_fields(specs.questions(project))
    return {
        "format": layout.FORMAT,
        "name": project.name,
        "slug": project.slug,
        "description": mask(project.description),
        "version": version,
        "as_of": _as_of(project),
        "notes": mask(notes),
        "license": details.license_facts(),
        "authors": details.authors,
        "homepage": details.homepage,
        "languages": details.languages,
        **{name: mask(getattr(details, name)) for name in ("source", "purpose", "limits")},
        "metadata": details.metadata,
        "simulated": project.is_demo,
        "rows": {split: tally.rows[split] for split in SPLITS},
        **{table: tally.rows[table] for table in layout.TABLES if table not in SPLITS},
        "left_out": dict(sorted(tally.left_out.items())),
        "redacted_items": tally.redacted,
        "items_with_contacts": tally.with_contacts,
        "annotators": dict(sorted(Counter(tally.annotators.values()).items())),
        "assisted": tally.assisted,
        "model_picked": tally.picked[Picked.MODEL],
        "left_over_by_model": tally.picked[Picked.LEFTOVER],
        **({"compared_fields": compared} if compared else {}),
        "skips": skips.measure(project).as_json(),
        "suggested_by": sorted(map(mask, tally.suggested_by)),
        "consensus": project.consensus,
        "target": project.target,
        "guideline_version": project.guideline_version,
        "questions": [_question(project, each, tally, mask) for each in specs.questions(project)],
        "rounds": [_round(project, each, tally, mask) for each in project.rounds.all()],
        "baselines": [each.facts(mask) for each in tally.baselines],
    }


def _as_of(project: Project) -> str:
    """The day of the latest work on the data."""
    moments = (
        Annotation.objects.filter(round__project=project).aggregate(at=Max("updated_at")),
        Adjudication.objects.filter(question__project=project).aggregate(at=Max("created_at")),
        project.imports.filter(finished=True).aggregate(at=Max("created_at")),
    )
    return max(each["at"] or project.created_at for each in moments).date().isoformat()


def _question(project: Project, question: QuestionSpec, tally: ReleaseCounts, mask: Mask) -> Row:
    questions, shape = specs.questions(project), kind_of(question).shape
    counts = tally.questions.get(question.id) or QuestionTally(question)
    described: Row = {
        "id": question.id,
        "name": question.name,
        "kind": question.kind,
        "prompt": mask(question.prompt),
        "settings": dict(sorted(question.settings.items())),
        "holds": shape.holds,
        "task": shape.task,
        "asked_after": question.parent
        and {
            "question": specs.find(questions, question.parent).name,
            "labels": [label.name for label in specs.leading_to(question, questions)],
        },
        "labels": [
            {
                "id": label.id,
                "name": label.name,
                "definition": mask(label.definition),
                **({"lemma": label.lemma} if label.lemma else {}),
                **(_place(label, question) if question.levels > 1 else {}),
                "retired": label.retired,
                "counts": _by_split(counts.labels[label.name]),
                "random": counts.random_labels[label.name],
            }
            for label in question.labels
        ],
    }
    if not kind_of(question).has_gold:
        return described
    described |= _gold(project, counts, mask) | _extra_labels(counts, mask)
    if tally.is_sampled:
        rows = described["labels"] + described["values"]
        shares = counts.random_shares.estimates(row["name"] for row in rows)
        for row in rows:
            row["share"] = shares[row["name"]].as_json()
    return described


def _extra_labels(counts: QuestionTally, mask: Mask) -> Row:
    """Nothing for a question that has no relations, attributes or notes."""
    question = counts.question

    def counted(extra: Row, *mark: str) -> Row:
        kept = ("id", "name", "retired", "heads", "tails", "labels")
        defined = {"definition": mask(extra["definition"])} if "definition" in extra else {}
        found = _by_split(counts.extra_labels[*mark, extra["name"]])
        return {key: extra[key] for key in kept if key in extra} | defined | {"counts": found}

    def options(attribute: Row) -> list[Row]:
        values = question.values_of(attribute["id"]).labels
        rows = ({"id": x.id, "name": x.name, "retired": x.retired} for x in values)
        return [counted(row, "value", attribute["name"]) for row in rows]

    named = extra_labels.for_widget(question)
    facts = {
        "relations": [counted(each, "relation") for each in named["relations"]],
        "attributes": [
            counted(each, "attribute") | {"options": options(each)} for each in named["attributes"]
        ],
        "has_notes": counts.has_notes,
    }
    return {name: value for name, value in facts.items() if value}


def _place(label: LabelSpec, question: QuestionSpec) -> Row:
    return {"parent": question.parent_name(label), "heading": label.heading}


def _by_level(counts: QuestionTally, level: str) -> Row:
    found = [
        {"label_level": n, **krippendorff_alpha(pool.judgments(), level).as_json()}
        for n, (_, pool) in enumerate(counts.pools_by_level, 1)
    ]
    return {"alpha_by_level": found} if found else {}


def _by_criterion(judgments: Judgments, question: QuestionSpec) -> Row:
    """Alpha for each criterion of a rubric, whose criteria are the strata of its judgments."""
    kind = kind_of(question)
    rows = [] if kind.picks_labels else per_stratum(judgments, kind.level(question))
    found = [{"name": row.name, **row.alpha.as_json()} for row in rows]
    return {"alpha_by_criterion": found} if found else {}


def _gold(project: Project, counts: QuestionTally, mask: Mask) -> Row:
    question, judgments = counts.question, counts.pool.judgments()
    kind = kind_of(question)
    level, extras = kind.level(question), kind.extra_agreement(counts.for_extras, question)
    with_set_aside = None
    if counts.pool_with_set_aside:
        with_set_aside = krippendorff_alpha(counts.pool_with_set_aside.judgments(), level).as_json()
    points = [] if question.labels or len(counts.labels) > MAX_POINTS else counts.labels
    return {
        "gold": _by_split(counts.gold),
        "random_gold": counts.random_gold,
        "counted": counts.shape.counted,
        "values": [
            {
                "name": point,
                "counts": _by_split(counts.labels[point]),
                "random": counts.random_labels[point],
            }
            for point in sorted(points, key=float if kind.is_numeric else None)
        ],
        "methods": dict(sorted(counts.methods.items())),
        "outside": [_gold_source(project, counts, key, mask) for key in sorted(counts.sources)],
        "settled": counts.shape.settled(question.settings),
        "level": level,
        "compared": counts.shape.compared,
        "unit": judgments.unit_name,
        "krippendorff_alpha": krippendorff_alpha(judgments, level).as_json(),
        "with_set_aside": with_set_aside,
        "changed_answers": counts.changed,
        "extra_agreement": [{"name": name, **found.as_json()} for name, found in extras],
        "alpha_by_label": [
            {"name": row.label, **row.alpha.as_json()}
            for row in per_label(judgments, level)
            if row.uses
        ],
        **_by_criterion(judgments, question),
        **_by_level(counts, level),
        "left_out_of_alpha": [
            {"reason": reason, "words": words, "answers": counts.left_out[reason]}
            for reason, words in reports.REASONS.items()
            if counts.left_out[reason]
        ],
        **_audit(project, counts),
    }


def _audit(project: Project, counts: QuestionTally) -> Row:
    """The latest finished audit. Its rate is omitted if gold has changed beyond its corrections."""
    outcomes = audits.outcomes(project, question=counts.question.id)
    latest = next((each for each in outcomes if each.finished), None)
    if latest is None or not audits.still_describes(latest, counts.gold_digest):
        return {"audit": None, "audit_outdated": latest is not None}
    details = {
        "wrong": latest.wrong,
        "corrected": audits.corrected(latest).count(),
        "tolerance": latest.tolerance,
    }
    return {"audit": latest.error_rate.as_json() | details, "audit_outdated": False}


def _gold_source(project: Project, counts: QuestionTally, key: int, mask: Mask) -> Row:
    source = project.gold_sources.get(pk=key)
    outcomes = spot_checks.outcomes(project, source=key, question=counts.question.id)
    checks = (
        {
            "measures": {each.name: each.estimate.as_json() for each in outcome.card.measures},
            "sentence": outcome.sentence,
            "caveats": outcome.caveats,
        }
        for outcome in outcomes
        if outcome.compared and not outcome.outdated
    )
    return {
        "method": "rule" if source.is_rule else "imported",
        "field": mask(source.name) if source.is_rule else None,
        "labels": counts.sources[key],
        "check": next(checks, None),
    }


def _round(project: Project, round: Round, tally: ReleaseCounts, mask: Mask) -> Row:
    measured = specs.with_gold(project) if round.is_pilot else []
    planned_here = not (round.further or round.is_imported)  # otherwise no lead wrote the reason
    return {
        "kind": "further" if round.further else round.kind,
        "imported": round.is_imported,
        **{name: getattr(round, name) for name in ROUND_FIELDS},
        "decision_reason": mask(round.decision_reason),
        "skip_pilot_reason": mask(round.skip_pilot_reason) if planned_here else "",
        "annotations": tally.by_round[round.number],
        "agreement": [_in_pilot(project, question, round) for question in measured],
    }


def _in_pilot(project: Project, question: QuestionSpec, pilot: Round) -> Row:
    chosen = reports.choose(project, question, pilot)
    with_set_aside = reports.alpha_with_set_aside(chosen, question)
    return {
        "question": question.name,
        "krippendorff_alpha": reports.alpha(chosen.votes, question).as_json(),
        "with_set_aside": with_set_aside and with_set_aside.as_json(),
    }


def _by_split(counts: Counter[str]) -> dict[str, int]:
    return {split: counts[split] for split in SPLITS}
