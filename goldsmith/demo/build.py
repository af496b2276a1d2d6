"""Finds the demo, or builds it."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Annotator
from annotation.workflow.accounts import user_accounts


@transaction.atomic
def visitor() -> User:
    """The lead of the demo's projects. The first call builds them, all or none."""
    leads = Annotator.objects.filter(project__is_demo=True, user__isnull=False)
    if (lead := leads.order_by("pk").first()) and lead.user:
        return lead.user

    # The stories load scikit-learn, for which later starts need not wait.
    from goldsmith.demo.comments.story import GuestComments
    from goldsmith.demo.repairs.story import RepairNotes
    from goldsmith.demo.replies.story import GuestReplies
    from goldsmith.demo.stage import first_free

    # Always a new account, since the demo's link signs in as it with no password.
    name = first_free("visitor", lambda each: bool(user_accounts.find_user(each)))
    user = user_accounts.add_user(name)
    for story in (GuestComments, GuestReplies, RepairNotes):
        story(user).play()
    return user
