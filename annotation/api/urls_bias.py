from django.urls import path

from annotation.api import assistance
from annotation.api.endpoints import methods

in_project = [path("assistance/", methods(get=assistance.report))]
