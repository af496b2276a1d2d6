from django.urls import path

from annotation.web import release_changes, releases

in_project = [
    path("releases/<str:version>/", releases.card, name="release"),
    path("releases/<str:version>/since/<str:since>/", release_changes.page, name="release-changes"),
    path("contacts/", releases.findings, {"sort": "contacts"}, name="release-contacts"),
    path("duplicates/", releases.findings, {"sort": "duplicates"}, name="release-duplicates"),
    path("redactions/", releases.redactions, name="release-redactions"),
]
