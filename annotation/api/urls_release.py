from django.urls import path

from annotation.api import cleaning, releases
from annotation.api.endpoints import methods

in_project = [
    path("release-checklist/", methods(get=releases.checks)),
    path("release-details/", methods(get=releases.details, patch=releases.save_details)),
    path("releases/<str:version>/since/<str:since>/", methods(get=releases.compare)),
    path(
        "releases/<str:version>/since/<str:since>/changes.jsonl", methods(get=releases.all_changes)
    ),
    path("scans/", methods(post=cleaning.scan)),
    path("findings/", methods(get=cleaning.findings)),
    path("findings/redact/", methods(post=cleaning.redact_all)),
    path("findings/exclude/", methods(post=cleaning.exclude_all)),
    path("redactions/", methods(get=cleaning.redactions, post=cleaning.redact)),
    path("redactions/<int:redaction>/", methods(delete=cleaning.undo)),
]
