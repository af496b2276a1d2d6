from django.urls import path

from annotation.web import imports

in_project = [
    path("import/", imports.import_page, name="imports"),
    path("uploads/<int:upload>/", imports.upload_page, name="upload"),
    path("uploads/<int:upload>/items/", imports.items_preview, name="upload-items"),
]
