import json
import shutil
import ssl
import subprocess
import time
from datetime import timedelta
from email.utils import formatdate

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from standardwebhooks import WebhookVerificationError

from annotation import announcements
from annotation.models import Delivery, Webhook, WebhookEvent
from annotation.workflow.define import deletion
from annotation.workflow.webhooks import deliveries, posting, sending
from tests.support.receiver import Receiver, endless, hang, reply
from tests.support.server import PATIENCE, wait_for
from tests.support.services import lacking


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def hook(team, receiver, add_webhook):
    return add_webhook(receiver.address)


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now()) as traveller:
        yield traveller


def queue(team, count=1):
    project, messages = team.project, [{"version": str(n)} for n in range(count)]
    listeners = announcements.listeners(project)
    announcements.announce_to(listeners, project, WebhookEvent.RELEASE_MADE, messages)


def send():
    for thread in sending.poll():
        thread.join(PATIENCE)


def states():
    return list(Delivery.objects.order_by("pk").values_list("state", flat=True))


def test_messages_are_signed_and_go_in_order_over_one_connection(team, hook, receiver):
    queue(team, 3)
    send()
    send()
    payloads = [each.verified(hook["secret"]) for each in receiver.messages]
    assert [each["data"] for each in payloads] == [
        {"project": "reviews", "version": str(n)} for n in range(3)
    ]
    assert list(payloads[0]) == ["type", "timestamp", "data"]
    assert len({each.id for each in receiver.messages}) == 3
    assert len({each.port for each in receiver.messages}) == 1
    assert receiver.messages[0].path == "/hook?token=in-the-address"
    assert states() == ["delivered"] * 3


def test_a_message_keeps_its_id_for_ten_attempts_and_can_then_be_sent_again(
    team, admin, hook, receiver, clock
):
    receiver.answer = reply(500)
    queue(team)
    send()
    for tried, seconds in enumerate(sending.RETRIES, 1):
        clock.shift(0.5 * seconds)
        send()
        assert len(receiver.messages) == tried
        clock.shift(0.6 * seconds + 6)
        send()
        assert receiver.messages[tried].verified(hook["secret"])  # so its timestamp is fresh
    (row,) = admin.rows(f"{hook['path']}deliveries/", state="failed")
    assert (row["attempts"], row["status"]) == (10, 500)
    assert row["fault"] == "The receiver answered 500 Internal Server Error."
    receiver.answer = reply(200)
    assert admin.post(f"{hook['path']}deliveries/retry/") == {"deliveries": 1}
    send()
    admin.post(f"{hook['path']}deliveries/{row['id']}/retry/")
    send()
    assert len(receiver.messages) == 12
    assert len({(each.id, each.body) for each in receiver.messages}) == 1
    assert (states(), admin.get(hook["path"])["failures"]) == (["delivered"], 0)


def test_a_dead_receiver_costs_few_requests_however_many_messages_wait(team, hook, receiver, clock):
    receiver.answer = reply(503)
    queue(team, 120)
    for _ in range(30):
        send()
        clock.shift(60)
    assert 8 <= len(receiver.messages) <= 11
    Webhook.objects.update(rests_until=timezone.now() + timedelta(minutes=1))
    with CaptureQueriesContext(connection) as queries:
        assert sending.poll() == []
    assert len(queries) == 2
    receiver.answer = reply(200)
    clock.shift(330)
    send()
    assert states() == ["delivered"] * 120


def test_a_message_that_is_rejected_lets_the_others_pass(team, hook, receiver, clock):
    def reject_the_first(handler):
        reply(400 if b'"0"' in receiver.messages[-1].body else 200)(handler)

    receiver.answer = reject_the_first
    queue(team, 3)
    send()
    clock.shift(6)
    send()
    assert states() == ["waiting", "delivered", "delivered"]


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("3600", 3600), ("a date", 3600), ("9" * 400, 24 * 3600), ("soon", 5), ("-1", 5)],
)
def test_retry_after_holds_back_all_messages(team, hook, receiver, header, seconds):
    header = formatdate(time.time() + 3600, usegmt=True) if header == "a date" else header
    receiver.answer = reply(429, retry_after=header)
    queue(team, 2)
    began = timezone.now()
    send()
    rests_until = Webhook.objects.get().rests_until
    assert began + timedelta(seconds=seconds - 30) < rests_until
    assert rests_until < timezone.now() + timedelta(seconds=seconds + 1)


def test_gone_pauses_the_webhook_and_only_a_test_passes_a_pause(team, admin, hook, receiver, clock):
    receiver.answer = reply(410)
    queue(team, 2)
    send()
    assert admin.get(hook["path"])["paused_by"] == "gone"
    receiver.answer = reply(200)
    clock.shift(3600)
    admin.post(f"{hook['path']}deliveries/retry/", 409)
    admin.post(f"{hook['path']}test/")
    send()
    assert [each.type for each in receiver.messages] == ["release.made", "webhook.test"]
    admin.patch(hook["path"], paused=False)
    send()
    assert states() == ["delivered"] * 3


def test_a_receiver_that_hangs_holds_up_no_other_and_gets_one_request_at_a_time(
    team, hook, receiver, add_webhook
):
    with Receiver(hang) as stuck:
        add_webhook(stuck.address, "A stuck one")
        queue(team, 2)
        threads = sending.poll()
        wait_for(lambda: states().count("delivered") == 2 and stuck.messages, "the other receiver")
        team.add_items(1)
        team.lead.post("adjudications/", item="i0", answers={"sentiment": "neutral"})
        wait_for(lambda: send() or len(receiver.messages) == 3, "a later message")
        assert len(stuck.messages) == 1
    for thread in threads:
        thread.join(PATIENCE)
    assert Webhook.objects.get(name="A stuck one").failures == 1


def test_what_a_killed_worker_was_sending_is_sent_when_its_lease_ends(
    team, hook, receiver, clock, monkeypatch
):
    queue(team)
    with monkeypatch.context() as killed:
        killed.setattr(sending, "_record", lambda *arguments: False)
        send()
    send()
    assert (len(receiver.messages), states()) == (1, ["waiting"])
    clock.shift(sending.LEASE)
    send()
    assert [each.id for each in receiver.messages] == [Delivery.objects.get().message_id] * 2
    assert states() == ["delivered"]


def test_an_old_secret_signs_too_for_a_day(admin, hook, receiver, clock):
    def test():
        admin.post(f"{hook['path']}test/")
        send()
        return receiver.messages[-1]

    new = [admin.post(f"{hook['path']}secret/")["secret"] for _ in range(2)]
    message = test()
    assert all(message.verified(secret) for secret in (hook["secret"], *new))
    clock.shift(timedelta(hours=25))
    message = test()
    assert message.verified(new[1])["data"] == {"webhook": hook["id"]}
    with pytest.raises(WebhookVerificationError):
        message.verified(hook["secret"])


def test_under_another_secret_key_nothing_is_sent_until_a_new_secret_is_made(
    team, admin, hook, receiver, settings, clock
):
    settings.SECRET_KEY = "another" * 8
    queue(team)
    send()
    found = admin.get(hook["path"])
    assert (found["paused_by"], found["secret_state"]) == ("secret", "unreadable")
    assert "Make a new secret" in admin.browser().get(hook["path"]).text
    admin.patch(hook["path"], 409, paused=False)
    secret = admin.post(f"{hook['path']}secret/")["secret"]
    admin.patch(hook["path"], paused=False)
    clock.shift(6)
    send()
    assert [each.verified(secret)["type"] for each in receiver.messages] == ["release.made"]


@pytest.mark.parametrize("change", ["events", "projects", "deletion"])
def test_what_is_no_longer_wanted_is_not_sent(team, admin, hook, receiver, change, monkeypatch):
    queue(team)
    if change == "events":
        admin.patch(hook["path"], events=["job.failed"])
    elif change == "projects":
        team.lead.post("/projects/", slug="other", name="Other")
        admin.patch(hook["path"], all_projects=False, projects=["other"])
    else:
        admin.patch(hook["path"], all_projects=False, projects=["reviews"])
        team.lead.post("deletion/", name="Reviews")
    send()
    assert (receiver.messages, states()) == ([], ["dropped"])
    admin.post(f"{hook['path']}deliveries/{Delivery.objects.get().pk}/retry/", 409)
    if change == "deletion":
        monkeypatch.setattr(deletion, "GRACE", timedelta())
        wait_for(lambda: deletion.sweep(lambda project: None) or not states(), "the sweep")
        found = admin.patch(hook["path"], name="Orphan", all_projects=False, projects=[])
        assert (found["all_projects"], found["projects"]) == (False, [])


def test_the_log_is_pruned_and_a_deleted_webhook_goes_with_its_own(
    team, admin, hook, receiver, clock
):
    queue(team)
    clock.shift(timedelta(days=29))
    queue(team, 2)
    deliveries.prune()
    assert len(states()) == 3
    clock.shift(timedelta(days=2))
    deliveries.prune()
    assert [json.loads(each.body)["data"]["version"] for each in Delivery.objects.all()] == [*"01"]
    admin.delete(hook["path"])
    queue(team)
    send()
    deliveries.prune()
    assert (receiver.messages, states()) == ([], [])
    clock.shift(timedelta(hours=2))
    deliveries.prune()
    assert not Webhook.objects.exists()


def post(address):
    client = posting.ReceiverConnection()
    try:
        return client.post(address, {}, "{}")
    finally:
        client.close()


OK = b"HTTP/1.1 200 OK\r\n"


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (hang, "No reply within"),
        (endless(OK + b"a: ", b"a", pause=0.01), "No reply within"),
        (endless(b"", b"HTTP/1.1 102 Processing\r\n\r\n"), "No reply within"),
    ],
)
def test_one_deadline_covers_the_whole_request(answer, fault, monkeypatch):
    monkeypatch.setattr(posting, "DEADLINE_SECONDS", 0.2)
    with Receiver(answer) as receiver:
        assert post(receiver.address).fault.startswith(fault)


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (endless(OK + b"\r\n", b"a" * 65536), ""),
        (endless(OK + b"\r\n", b"a", pause=0.01), ""),
        (endless(OK, b"a: b\r\n" * 1000), "The connection broke, or the reply was not HTTP."),
        (endless(b"secret\r\n\r\n", b"", 1), "The connection broke, or the reply was not HTTP."),
    ],
)
def test_a_reply_without_end_is_cut_off_and_none_of_it_is_kept(answer, fault):
    with Receiver(answer) as receiver:
        assert post(receiver.address).fault == fault


def test_no_redirect_proxy_or_netrc_is_used(receiver, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login ann password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with Receiver() as other:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.origin)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        receiver.answer = reply(307, location=other.address)
        assert "Redirects are not followed" in post(receiver.address).fault
    assert other.messages == []
    assert "authorization" not in receiver.messages[0].headers


def test_a_closed_port_and_an_untrusted_certificate_are_told_apart(tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        lacking("No openssl to make a certificate with.")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext"
    words = [*making.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(words, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setattr(posting, "_certificates", posting._certificates.__wrapped__)
    with Receiver(tls=tls) as receiver:
        assert "certificate is not trusted" in post(receiver.address).fault
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert post(receiver.address) == posting.PostOutcome(200)
    assert "Is the receiver running?" in post(receiver.address).fault
