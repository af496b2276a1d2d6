"""An admin sets up webhooks, and a project's leads can see where its events go."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from annotation import announcements
from annotation.access import Can, require, require_admin
from annotation.errors import Conflict, Invalid, NotFound
from annotation.models import Annotator, EventKind, Project, Webhook, WebhookEvent
from annotation.workflow.accounts import account_log
from annotation.workflow.core import outside_addresses
from annotation.workflow.webhooks import finished_rounds, signing

MAX_WEBHOOKS = 25  # each takes a thread and a connection to the database while it is sent to


def all_webhooks(admin: User) -> QuerySet[Webhook]:
    projects = Prefetch("projects", offered_projects(admin))
    return Webhook.objects.filter(deleted_at=None).prefetch_related(projects).order_by("name")


def offered_projects(admin: User) -> QuerySet[Project]:
    require_admin(admin)
    return Project.objects.filter(deleted_at=None).only("slug").order_by("slug")


def access_webhook(admin: User, webhook: int) -> Webhook:
    """Inside a transaction, it also locks the row."""
    rows = all_webhooks(admin).filter(pk=webhook)
    if transaction.get_connection().in_atomic_block:
        rows = rows.select_for_update(no_key=True)  # a full lock would hold up new deliveries
    if found := rows.first():
        return found
    raise NotFound("There is no such webhook.")


def of_project(actor: Annotator) -> QuerySet[Webhook]:
    require(actor, Can.MANAGE)
    return Webhook.objects.filter(pk__in=announcements.listeners(actor.project)).order_by("name")


def add(
    admin: User,
    name: str,
    address: str,
    events: Sequence[str] = tuple(WebhookEvent.values),
    all_projects: bool = False,
    projects: Sequence[str] = (),
    paused: bool = False,
) -> tuple[Webhook, str]:
    """The webhook, and its secret, which cannot be had again."""
    with transaction.atomic(), finished_rounds.from_now_on():
        if all_webhooks(admin).count() >= MAX_WEBHOOKS:
            raise Conflict(f"A site can have {MAX_WEBHOOKS} webhooks. Delete one first.")
        webhook = Webhook(
            name=name,
            address=_checked_address(address),
            events=_checked_events(events),
            all_projects=all_projects,
            paused_by=Webhook.Pause.ADMIN if paused else "",
        )
        chosen = _checked_projects(admin, all_projects, projects)
        secret = signing.renew(webhook)
        _save(webhook)
        webhook.projects.set(chosen)
        account_log.record(admin, EventKind.WEBHOOK_ADDED, webhook=name, address=webhook.origin)
    return webhook, secret


def change(admin: User, webhook: int, paused: bool | None = None, **settings: Any) -> Webhook:
    """Takes what `add` takes. Waiting messages go to the new address, if they are still wanted."""
    with transaction.atomic(), finished_rounds.from_now_on():
        found = access_webhook(admin, webhook)
        changed = _change_projects(admin, found, settings)
        for name, check in (("address", _checked_address), ("events", _checked_events)):
            if name in settings:
                settings[name] = check(settings[name])
        changed += [name for name, value in settings.items() if getattr(found, name) != value]
        vars(found).update(settings)
        if "address" in changed:
            found.failures, found.rests_until = 0, None
        if changed:
            about = {"webhook": found.name, "address": found.origin, "settings": changed}
            account_log.record(admin, EventKind.WEBHOOK_CHANGED, **about)
        if paused is not None and paused != found.paused:
            _set_paused(admin, found, paused)
        _save(found)
    return access_webhook(admin, webhook)


def _change_projects(admin: User, webhook: Webhook, settings: dict[str, Any]) -> list[str]:
    """Takes `projects` out of the settings, and names it if it has changed."""
    if not settings.keys() & {"all_projects", "projects"}:
        return []
    present = [project.slug for project in webhook.projects.all()]
    to_all = settings.get("all_projects", webhook.all_projects)
    slugs = settings.pop("projects", [] if to_all else present)
    if (to_all, set(slugs)) == (webhook.all_projects, set(present)):
        return []
    webhook.projects.set(_checked_projects(admin, to_all, slugs))
    return ["projects"] if set(slugs) != set(present) else []


def _set_paused(admin: User, webhook: Webhook, paused: bool) -> None:
    if not (paused or signing.is_readable(webhook)):
        raise Conflict("Its secret cannot be read. Make a new secret first.")
    webhook.paused_by, webhook.rests_until = Webhook.Pause.ADMIN if paused else "", None
    happened = EventKind.WEBHOOK_PAUSED if paused else EventKind.WEBHOOK_RESUMED
    account_log.record(admin, happened, webhook=webhook.name)


def renew_secret(admin: User, webhook: int) -> str:
    with transaction.atomic():
        found = access_webhook(admin, webhook)
        secret = signing.renew(found)
        found.save(update_fields=["encrypted_secrets"])
        account_log.record(admin, EventKind.WEBHOOK_SECRET_RENEWED, webhook=found.name)
    return secret


def remove(admin: User, webhook: int) -> None:
    """Nothing more is sent. `deliveries.prune` removes the rows."""
    with transaction.atomic():
        found = access_webhook(admin, webhook)
        found.deleted_at, found.address, found.encrypted_secrets = timezone.now(), "", ""
        found.save()
        account_log.record(admin, EventKind.WEBHOOK_REMOVED, webhook=found.name)


def _save(webhook: Webhook) -> None:
    try:
        webhook.save()
    except IntegrityError:
        raise Invalid("name", "Another webhook has this name.") from None


def _checked_address(address: str) -> str:
    parts = outside_addresses.parse(address, example="https://example.org/goldsmith")
    if "@" in parts.netloc or "#" in address:
        raise Invalid(
            "address", "The address may hold no password or “#”. The signature shows who sent it."
        )
    return address


def _checked_events(events: Sequence[str]) -> list[str]:
    if not events:
        raise Invalid("events", "Choose at least one event.")
    return [each for each in WebhookEvent.values if each in events]


def _checked_projects(admin: User, to_all: bool, slugs: Sequence[str]) -> list[Project]:
    if to_all and slugs:
        raise Invalid("projects", "Choose either all projects or some of them, not both.")
    if not (to_all or slugs):
        raise Invalid("projects", "Choose at least one project, or all projects.")
    found = list(offered_projects(admin).filter(slug__in=slugs))
    if unknown := set(slugs) - {project.slug for project in found}:
        raise Invalid("projects", f"There is no project {', '.join(sorted(unknown)[:10])}.")
    return found
