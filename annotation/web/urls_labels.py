from django.urls import path

from annotation.web import label_files, outside

in_project = [
    path("uploads/<int:upload>/gold/", label_files.gold_preview, name="upload-gold"),
    path(
        "uploads/<int:upload>/predictions/",
        label_files.predictions_preview,
        name="upload-predictions",
    ),
    path("outside-labels/", outside.index, name="outside"),
    path("questions/<str:question>/rule/", outside.rule_editor, name="rule"),
    path("spot-checks/<int:check>/", outside.check_page, name="spot-check"),
    path("predictions/<int:prediction_set>/", outside.scores_page, name="predictions"),
]
