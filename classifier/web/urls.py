from django.urls import URLPattern, URLResolver, include, path

from classifier.web import report_urls, settings
from classifier.web.workbench import urls as workbench_urls

in_project: list[URLPattern | URLResolver] = [
    path("settings/", settings.page, name="model-settings"),
    *report_urls.urlpatterns,
    *workbench_urls.urlpatterns,
]
urlpatterns = [path("projects/<slug:slug>/model/", include(in_project))]
