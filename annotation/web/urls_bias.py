from django.urls import path

from annotation.web import assistance

in_project = [path("assistance/", assistance.effect, name="assistance")]
