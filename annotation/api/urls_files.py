from django.urls import path

from annotation.api import imports
from annotation.api.endpoints import methods

in_project = [
    path("uploads/", methods(post=imports.upload_file)),
    path("uploads/<int:upload>/", methods(get=imports.show_upload)),
    path(
        "uploads/<int:upload>/items/", methods(get=imports.preview_items, post=imports.import_items)
    ),
    path("imports/", methods(get=imports.history, post=imports.start)),
    path("imports/<int:source>/", methods(delete=imports.undo)),
    path("imports/<int:source>/rejected/", methods(get=imports.rejected_rows)),
    path("imports/<int:source>/retry/", methods(post=imports.retry)),
]
