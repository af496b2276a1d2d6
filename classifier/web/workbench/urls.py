from django.urls import include, path

from classifier.web.workbench import form, pages

pages_of_workbench = [
    path("", pages.table, name="workbench"),
    path("new/", form.page, name="workbench-new"),
    path("runs/<int:run>/", pages.run, name="workbench-run"),
    path("comparison/", pages.comparison, name="workbench-comparison"),
]
# Below projects/{slug}/model/.
urlpatterns = [path("workbench/", include(pages_of_workbench))]
