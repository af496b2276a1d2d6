"""Django settings. Everything that differs between sites comes from GOLDSMITH_* variables."""

from pathlib import Path
from zoneinfo import ZoneInfo

from django.core.exceptions import ImproperlyConfigured

from goldsmith.assets import ASSETS
from goldsmith.settings.environment import DATA_DIR, env
from goldsmith.settings.security import *  # noqa: F403
from goldsmith.settings.services import *  # noqa: F403
from goldsmith.settings.sign_on import *  # noqa: F403

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    # Also without sign-on, so that every site and every backup has the same tables.
    "allauth.account",
    "allauth.socialaccount",
    "axes",
    "knox",
    "rest_framework",
    "drf_spectacular",
    "annotation",
    "classifier",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "annotation.web.core.request_size.refuse_oversized",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotation.web.core.errors.RefusalMiddleware",
    "allauth.account.middleware.AccountMiddleware",  # allauth does not start without it
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "goldsmith.urls"
WSGI_APPLICATION = "goldsmith.wsgi.application"

FORM_RENDERER = "django.forms.renderers.TemplatesSetting"  # so that forms can use our templates
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "annotation.web.core.components",
                "annotation.web.core.figures",
                "annotation.web.core.filters",
                "classifier.web.llm.tags",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]


STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "frontend"]
WHITENOISE_USE_FINDERS = True  # there is nothing to build, so nothing to collect
WHITENOISE_MAX_AGE = 0  # browsers ask whether a file changed, so an upgrade shows at once
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20  # a request's body, uploaded files aside

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "annotation.api.core.authentication.TokenAuthentication",
        "annotation.api.core.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotation.api.core.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
}
REST_KNOX = {"TOKEN_TTL": None, "AUTH_HEADER_PREFIX": "Bearer"}
KNOX_TOKEN_MODEL = "knox.AuthToken"
SPECTACULAR_SETTINGS = {
    "TITLE": "Goldsmith",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["annotation.api.core.schema.complete"],
}

WORDNET = env.str("WORDNET", "")
ENCODER = env.str("ENCODER", "")  # for a project whose lead has chosen none
# The only folders from which a lead can have the server read a model.
MODELS_DIR = Path(env.str("MODELS_DIR", "") or DATA_DIR / "models").expanduser().resolve()

TIME_ZONE = env.str("TIME_ZONE", "") or "UTC"
try:
    ZoneInfo(TIME_ZONE)
except (KeyError, ValueError, OSError):
    raise ImproperlyConfigured("GOLDSMITH_TIME_ZONE must be a name like Europe/Paris.") from None
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "axes": {"level": "ERROR"}},
}
