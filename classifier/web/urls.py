from django.urls import path

from classifier.web import model

urlpatterns = [path("projects/<slug:slug>/model/", model.page, name="model")]
