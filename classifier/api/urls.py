from django.urls import URLPattern, URLResolver, include, path

from annotation.api.endpoints import methods
from classifier.api import model, report_urls
from classifier.api.workbench import urls as workbench_urls

in_project: list[URLPattern | URLResolver] = [
    *report_urls.urlpatterns,
    *workbench_urls.urlpatterns,
    path("", methods(get=model.index)),
    path("<str:question>/", methods(get=model.show, put=model.change)),
    path("<str:question>/runs/", methods(get=model.history, post=model.retrain)),
    path("<str:question>/embeddings/", methods(post=model.embed_again)),
]
urlpatterns = [path("projects/<slug:slug>/model/", include(in_project))]
