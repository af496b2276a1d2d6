"""Who gets in, and what a browser may do."""

import re
import secrets
import tempfile
from contextlib import suppress
from urllib.parse import urlsplit

from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from goldsmith.settings.environment import DATA_DIR, env


def _stored_secret() -> str:
    path = DATA_DIR / "secret-key"
    if not path.exists():
        # Linking a finished file is atomic, so processes that start together share one key.
        with tempfile.NamedTemporaryFile("w", dir=DATA_DIR) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text()


def _whole_number(name: str, default: int) -> int:
    given = env.str(name, "") or str(default)
    if not given.isdecimal():
        raise ImproperlyConfigured(f"GOLDSMITH_{name} must be a whole number, such as {default}.")
    return int(given)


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
_https = PUBLIC_URL.startswith("https:")
PROXIES = _whole_number("PROXIES", int(_https))  # between visitors and this server
if _https:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]  # health checks do not pass through the proxy
    SECURE_HSTS_SECONDS = _whole_number("HSTS_SECONDS", 365 * 24 * 3600)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Browsers' preload list is all but permanent, so joining it is for the domain's owner.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]
# Cookies ignore ports, and other Django apps on the same host use the default names.
SESSION_COOKIE_NAME = "goldsmith_session"
CSRF_COOKIE_NAME = "goldsmith_csrf"
CSRF_FAILURE_VIEW = "annotation.web.core.errors.stale_form"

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
AXES_CLIENT_IP_CALLABLE = "annotation.web.core.visitors.address"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False  # or trying too early would restart the wait
AXES_DISABLE_ACCESS_LOG = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "connect-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}
