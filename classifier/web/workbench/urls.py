from django.urls import path

from classifier.web.workbench import form, pages

urlpatterns = [
    path("", pages.table, name="workbench"),
    path("new/", form.page, name="workbench-new"),
    path("runs/<int:run>/", pages.run, name="workbench-run"),
    path("comparison/", pages.comparison, name="workbench-comparison"),
]
