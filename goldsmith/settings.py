"""Django settings. Everything that differs between sites comes from GOLDSMITH_* variables."""

import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from zoneinfo import ZoneInfo

import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

from goldsmith.assets import ASSETS

env = environ.Env()
env.prefix = "GOLDSMITH_"

DATA_DIR = Path(env.str("DATA_DIR", "") or user_data_path("goldsmith")).expanduser().resolve()
try:
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=DATA_DIR).close()
except OSError as error:
    raise ImproperlyConfigured(
        f"Cannot keep data in {DATA_DIR}: {error.strerror}. "
        "Set GOLDSMITH_DATA_DIR to a folder that you may write to."
    ) from None


def _stored_secret() -> str:
    path = DATA_DIR / "secret-key"
    if not path.exists():
        # Linking a finished file is atomic, so processes that start together share one key.
        with tempfile.NamedTemporaryFile("w", dir=DATA_DIR) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text()


SECRET_KEY = env.str("SECRET_KEY", "") or _stored_secret()
DEBUG = env.bool("DEBUG", False)

# The address at which people reach the site, where that is not the server's own.
PUBLIC_URL = env.str("URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("ALLOWED_HOSTS", default=[])]
if PUBLIC_URL:
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?", PUBLIC_URL):
        raise ImproperlyConfigured("GOLDSMITH_URL must look like https://host, with no path.")
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")  # or invite links would say http
# Cookies ignore ports, and other Django apps on the same host use the default names.
SESSION_COOKIE_NAME = "goldsmith_session"
CSRF_COOKIE_NAME = "goldsmith_csrf"
CSRF_FAILURE_VIEW = "annotation.web.errors.stale_form"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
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
    "annotation.web.request_size.refuse_oversized",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotation.web.errors.RefusalMiddleware",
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
                "annotation.web.figures",
                "annotation.web.filters",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]


def _database_at(url: str) -> dict[str, Any]:
    with suppress(ValueError):
        if urlsplit(url).scheme in ("postgres", "postgresql", "sqlite"):
            database = env.db_url_config(url)
            if database["NAME"] != ":memory:":  # each process would have its own
                return database
    # The URL may hold a password, so it is not repeated.
    raise ImproperlyConfigured(
        "GOLDSMITH_DATABASE_URL must look like postgres://user:password@host/name "
        "or sqlite:////path/to/file."
    )


_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "goldsmith.sqlite3",
}
if _url := env.str("DATABASE_URL", ""):
    _database = _database_at(_url)
if "sqlite" in _database["ENGINE"]:
    _database["OPTIONS"] = {
        # FULL puts each commit on disk before it is acknowledged. IMMEDIATE takes the write lock
        # at the start, since a transaction that asks for it later fails without waiting.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    }
else:
    _database.setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_embedded_broker = "sqla+sqlite:///" + quote(str(DATA_DIR / "broker.sqlite3"))
CELERY_BROKER_URL = env.str("BROKER_URL", "") or _embedded_broker
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

MEDIA_ROOT = DATA_DIR / "files"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "frontend"]
WHITENOISE_USE_FINDERS = True  # there is nothing to build, so nothing to collect
WHITENOISE_MAX_AGE = 0  # browsers ask whether a file changed, so an upgrade shows at once
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20  # a request's body, uploaded files aside

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "projects"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = 0.25  # hours
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # a team may share one address
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "knox.auth.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotation.api.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
}
REST_KNOX = {"TOKEN_TTL": None, "AUTH_HEADER_PREFIX": "Bearer"}
KNOX_TOKEN_MODEL = "knox.AuthToken"
SPECTACULAR_SETTINGS = {
    "TITLE": "Goldsmith",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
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
