from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from goldsmith import boot

boot.setup()
application = get_wsgi_application()
get_resolver().url_patterns  # noqa: B018 (load the views now, not in the first request)
