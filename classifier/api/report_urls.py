from django.urls import URLPattern, URLResolver

# Below projects/{slug}/model/, ahead of the routes that take any name for a question.
urlpatterns: list[URLPattern | URLResolver] = []
