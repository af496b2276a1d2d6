"""“More like this”, which leads back to the data table."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from annotation.access import Can
from annotation.models import Annotator, Item
from annotation.web.core.pages import project_page, stored_results
from annotation.workflow.cache import sizes
from annotation.workflow.define.items import access_item
from classifier.workflow.uses import similar_items

MAX_QUERY_LENGTH = 7000  # proxies refuse longer addresses


@project_page(Can.REVIEW, "data/table.html", "items")
def page(request: HttpRequest, actor: Annotator, item: int) -> HttpResponse:
    project = actor.project
    similar_items.require_text(own := access_item(project, pk=item))
    slow = sizes.many_to_read(Item.objects.filter(project=project), project)
    # The table that this leads to could not say that the list is old, so it never is.
    found = stored_results(request).need(
        similar_items.find,
        project,
        own,
        slow=slow,
        lasting=True,
        basis=similar_items.basis(project),
    )
    ids = [own.uid, *(uid for uid, _ in found.items)]
    rest = {"sort": "ids"} | ({} if found.complete else {"compared": str(found.compared)})
    while len(query := urlencode({"ids": ids} | rest, doseq=True)) > MAX_QUERY_LENGTH:
        ids.pop()
    return redirect(f"{reverse('items', args=[project.slug])}?{query}")
