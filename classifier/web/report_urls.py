from django.urls import path

from classifier.web import model, uses

# Below projects/{slug}/model/. The page "model-settings" is in `urls`.
urlpatterns = [
    path("", model.page, name="model"),
    path("mistakes/", model.mistakes, name="model-mistakes"),
    path("confidence/", model.confidence, name="model-confidence"),
    path("suspects/", uses.doubtful, name="model-suspects"),
    path("labels/", uses.labels, name="model-labels"),
    path("try/", uses.use, name="model-use"),
    path("runs/", model.runs, name="model-runs"),
]
