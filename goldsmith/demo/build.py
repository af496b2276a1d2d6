"""Finds the demo, or builds it."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Annotator


@transaction.atomic
def visitor() -> User:
    """The demo's lead. The first call builds the demo, all of it or nothing."""
    leads = Annotator.objects.filter(project__is_demo=True, user__isnull=False)
    lead = leads.order_by("pk").first()
    if lead is None:
        # The story loads scikit-learn, for which later starts need not wait.
        from goldsmith.demo.story import Demo

        lead = Demo().play()
    assert lead.user is not None
    return lead.user
