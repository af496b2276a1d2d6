from django.urls import path

from annotation.web import judgments

in_project = [
    path("uploads/<int:upload>/judgments/", judgments.preview, name="upload-judgments"),
]
