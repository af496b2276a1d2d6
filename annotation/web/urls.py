from django.urls import path

from annotation.web import errors

urlpatterns = [path("welcome/<str:secret>/", errors.not_found, name="link")]
