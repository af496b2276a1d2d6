from django.urls import include, path

from classifier.web import report_urls, settings

in_project = [path("settings/", settings.page, name="model-settings"), *report_urls.urlpatterns]
urlpatterns = [path("projects/<slug:slug>/model/", include(in_project))]
