"""A project's members, their roles, and invite links."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.access import PERMISSIONS, Can, require
from annotation.errors import Conflict, Forbidden, Invalid, NotFound
from annotation.models import Annotator, EventKind, Link, Project, Role
from annotation.workflow.accounts import identities, user_accounts
from annotation.workflow.accounts.admission import Identity
from annotation.workflow.core.transactions import acting, locked, record
from annotation.workflow.define import imported_annotators
from annotation.workflow.overlap import leases


def members(project: Project) -> QuerySet[Annotator]:
    return project.annotators.exclude(role="")


@contextmanager
def _managing(actor: Annotator) -> Iterator[Project]:
    """Check the role again under the lock, so that a lead who was just removed can add nobody."""
    with acting(actor, Can.MANAGE) as project:
        actor.refresh_from_db(fields=["role"])
        require(actor, Can.MANAGE)
        yield project


def add_member(actor: Annotator, username: str, role: str) -> Annotator:
    with _managing(actor) as project:
        user = user_accounts.find_user(username)
        if user is None:
            message = f"There is no account named “{username}”. Send an invite link instead."
            raise Invalid("username", message)
        member = _grant(project, user, role)
        record(actor, EventKind.MEMBER_ADDED, member=member.name, role=member.role)
        return member


def _grant(project: Project, user: User, role: str) -> Annotator:
    """Add the user with this role. A member who already has a higher role keeps it."""
    member = project.annotators.filter(user=user).first()
    if member is None:
        imported_annotators.rename_namesake(project, user.username)
        if project.annotators.filter(name=user.username).exists():
            raise Conflict(f"Someone else in this project is already called “{user.username}”.")
        member = Annotator(project=project, user=user, name=user.username)
    if _is_above(role, member.role):
        member.role = role
    member.save()
    return member


def _is_above(role: str, other: str) -> bool:
    return PERMISSIONS.get(role, frozenset()) > PERMISSIONS.get(other, frozenset())


def _set_role(member: Annotator, role: str) -> None:
    """Set a role. A demotion deletes the invite links by which the member could regain theirs."""
    if _is_above(member.role, role):
        member.demoted_at = timezone.now()
        known = member.project.invites.filter(known_to=member.user) if member.user else ()
        for link in known:
            if _is_above(link.role, role):
                link.delete()
    member.role = role


def update_member(actor: Annotator, name: str, **fields: Any) -> Annotator:
    with _managing(actor) as project:
        member = access_member(project, name)
        if (role := fields.get("role", member.role)) != member.role:
            if member.origin == Annotator.Origin.CROWD:
                raise Invalid("role", "A crowd worker has no account, and can only label.")
            _keep_a_lead(member)
            _set_role(member, role)
            record(actor, EventKind.ROLE_CHANGED, member=member.name, role=role)
        if (quota := fields.get("quota", member.quota)) != member.quota:
            member.quota = quota
            leases.take_back(member.assignments.all())
            record(actor, EventKind.QUOTA_CHANGED, member=member.name, quota=quota)
        member.save()
        return member


def remove_member(actor: Annotator, name: str) -> None:
    """Remove a member. Their answers stay and still count."""
    with _managing(actor) as project:
        member = access_member(project, name)
        _keep_a_lead(member)
        _set_role(member, "")
        member.save()
        leases.take_back(member.assignments.all())
        record(actor, EventKind.MEMBER_REMOVED, member=member.name)


def access_member(project: Project, name: str) -> Annotator:
    if member := members(project).filter(name=name).first():
        return member
    raise NotFound(f"Nobody in this project is called “{name}”.")


def _keep_a_lead(leaving: Annotator) -> None:
    if not leaving.project.annotators.filter(role=Role.LEAD).exclude(pk=leaving.pk).exists():
        raise Conflict("A project needs a lead. Make someone else lead first.")


def invites(project: Project) -> QuerySet[Link]:
    return user_accounts.live_links().filter(project=project).order_by("pk")


def invite(actor: Annotator, role: str, uses: int = 1, days: int = 7) -> tuple[Link, str]:
    with _managing(actor) as project:
        record(actor, EventKind.INVITE_MADE, uses=uses, role=role)
        return user_accounts.make_link(
            Link.Purpose.INVITE, days, actor.user, project=project, role=role, uses_left=uses
        )


def revoke_invite(actor: Annotator, invite: int) -> None:
    with _managing(actor) as project:
        if not invites(project).filter(pk=invite).delete()[0]:
            raise NotFound
        record(actor, EventKind.INVITE_REVOKED)


def adds_nothing(link: Link, user: User) -> bool:
    """Whether the user has the link's role already. Raises if the link would undo a demotion."""
    member = Annotator.objects.filter(project=link.project, user=user).first()
    if member is None:
        return False
    if not _is_above(link.role, member.role):
        return True
    if member.demoted_at and link.created_at < member.demoted_at:
        change = "your role was changed" if member.role else "you left the team"
        raise Forbidden(f"This link was made before {change}. Ask a lead for a new one.")
    return False


def accept_invite(link: Link, user: User) -> Annotator:
    assert link.project is not None
    with locked(link.project) as project:
        is_needless = adds_nothing(link, user)
        if not is_needless:
            user_accounts.spend(link)
        link.known_to.add(user)
        if is_needless:
            return project.annotators.get(user=user)
        member = _grant(project, user, link.role)
        record(member, EventKind.MEMBER_JOINED, role=link.role)
        return member


@transaction.atomic
def sign_up(link: Link, username: str, password: str) -> User:
    user = user_accounts.add_user(username, password=password)
    accept_invite(link, user)
    return user


@transaction.atomic
def sign_on(link: Link, identity: Identity) -> User:
    user = identities.sign_in(identity, invited=True)
    accept_invite(link, user)
    return user
