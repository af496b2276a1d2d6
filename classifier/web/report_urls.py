from django.urls import path

from classifier.web import model

# Below projects/{slug}/model/. The page "model-settings" is in `urls`.
urlpatterns = [path("", model.page, name="model")]
