from django.urls import path

from annotation.api import gold_sources, label_files, predictions
from annotation.api.endpoints import methods

in_project = [
    path(
        "uploads/<int:upload>/gold/",
        methods(get=label_files.preview_gold, post=label_files.import_gold),
    ),
    path(
        "uploads/<int:upload>/predictions/",
        methods(get=label_files.preview_predictions, post=label_files.import_predictions),
    ),
    path("gold-sources/", methods(get=gold_sources.index)),
    path("gold-sources/<int:origin>/", methods(put=gold_sources.update)),
    path(
        "questions/<str:question>/rule/",
        methods(put=gold_sources.put_rule, delete=gold_sources.remove_rule),
    ),
    path("questions/<str:question>/rule/preview/", methods(post=gold_sources.preview_rule)),
    path("spot-checks/", methods(get=gold_sources.checks, post=gold_sources.draw_check)),
    path("spot-checks/<int:check>/", methods(get=gold_sources.show_check)),
    path("spot-checks/<int:check>/differences/", methods(get=gold_sources.check_differences)),
    path("predictions/", methods(get=predictions.index)),
    path("predictions/<int:prediction_set>/scores/", methods(get=predictions.scores)),
    path("predictions/<int:prediction_set>/differences/", methods(get=predictions.differences)),
    path("predictions/<int:prediction_set>/suggestions/", methods(put=predictions.set_suggesting)),
]
