from django.urls import path

from annotation.api import judgments
from annotation.api.endpoints import methods

in_project = [
    path("uploads/<int:upload>/judgments/", methods(get=judgments.preview, post=judgments.start)),
]
