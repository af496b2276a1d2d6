"""The system's own Chromium and Firefox, as the tests start them."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from itertools import count

from tests.support.server import PATIENCE, wait_for
from tests.support.services import lacking

# The headless shell draws no window around a page, and so opens one in a third of the time.
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
# Pages live for seconds here, so optimizing scripts or emulating a GPU costs more than it saves.
CHROMIUM_OPTIONS = [
    "--disable-quic",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--js-flags=--no-opt --no-maglev",
]
FIREFOXES = ["firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"]

# Under automation Firefox turns off its updates and reports by itself. These make sure of it.
NO_BACKGROUND_CONNECTIONS = {
    "network.dns.disabled": True,  # the tests' servers are on loopback, so nothing else is reached
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.auto": False,
    "browser.region.network.url": "",
    "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "messaging-system.rsexperimentloader.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}
FIREFOX_PREFERENCES = NO_BACKGROUND_CONNECTIONS | {
    # Without a screen it reports no mouse, and pages would take it for a phone. 6 is fine + hover.
    "ui.primaryPointerCapabilities": 6,
    "ui.allPointerCapabilities": 6,
    # Playwright's mouse and keys do not reach a frame that has a process of its own.
    "fission.webContentIsolationStrategy": 0,
    # It would start processes ahead of need.
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtab.preload": False,
}
# Without this, a release ignores the preference for its settings server.
FIREFOX_ENVIRONMENT = {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}


def _find(programs, advice):
    return next(filter(None, map(shutil.which, programs)), None) or lacking(advice)


def _firefox_path():
    return _find(FIREFOXES, "No Firefox: put `firefox-esr` or `firefox` on PATH.")


def chromium(playwright):
    advice = "No Chromium: put it on PATH, or run `.venv/bin/playwright install chromium`."
    path = _find([*CHROMIUMS, playwright.chromium.executable_path], advice)
    return playwright.chromium.launch(executable_path=path, args=CHROMIUM_OPTIONS)


def firefox(playwright):
    """The Firefox that people use, over WebDriver BiDi, and not Playwright's patched build."""
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=_firefox_path(),
        firefox_user_prefs=FIREFOX_PREFERENCES,
        env=os.environ | FIREFOX_ENVIRONMENT,
    )


@contextmanager
def firefox_by_webdriver(profile):
    """Gives a function that sends a WebDriver command to a new Firefox, over Marionette.

    It is for double clicks. Firefox counts clicks only within one command, and Playwright sends
    each press as a command of its own.
    """
    preferences = FIREFOX_PREFERENCES | {"marionette.port": 0}
    lines = (
        f"user_pref({json.dumps(name)}, {json.dumps(to)});" for name, to in preferences.items()
    )
    (profile / "user.js").write_text("\n".join(lines))
    words = [_firefox_path(), "--headless", "--marionette", "--no-remote", "--profile", profile]
    with ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(words, env=os.environ | FIREFOX_ENVIRONMENT))
        stack.callback(process.kill)
        told = profile / "MarionetteActivePort"
        port = int(wait_for(lambda: told.exists() and told.read_text(), "Firefox"))
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE))
        replies, serials = stack.enter_context(connection.makefile("rb")), count()

        def receive():
            """A message is its length in digits, a colon, and JSON."""
            length = b""
            while (byte := replies.read(1)).isdigit():
                length += byte
            return json.loads(replies.read(int(length)))

        def send(command, **arguments):
            message = json.dumps([0, next(serials), f"WebDriver:{command}", arguments]).encode()
            connection.sendall(b"%d:%s" % (len(message), message))
            *_, error, result = receive()
            assert not error, error
            return result.get("value")

        receive()  # its greeting
        send("NewSession", timeouts={"implicit": PATIENCE * 1000})
        yield send


def intercept(page, pattern, handler, **options):
    """`page.route`, once it holds. Chromium can let a request through just after that returns."""
    page.route(pattern, handler, **options)
    wait_until_routed(page)


def wait_until_routed(page):
    probe = "**/healthz?probe"
    page.route(probe, lambda route: route.fulfill(status=202, body=""))
    ask = "fetch('/healthz?probe', { cache: 'no-store' }).then((reply) => reply.status)"
    wait_for(lambda: page.evaluate(ask) == 202, "requests to be intercepted")
    page.unroute(probe)
