import os
import re
import signal
import socket
import sqlite3
import subprocess
from contextlib import ExitStack, closing
from urllib.request import Request

import pytest
from click import ClickException

from goldsmith import processes
from goldsmith.commands.site import serve
from tests.support.server import GOLDSMITH, Server, fetch, free_port, wait_for


def start_import(api, slug):
    question = {"name": "mood", "kind": "choice", "labels": ["good", "bad"]}
    api.post("projects/", {"slug": slug, "name": slug, "questions": [question]})
    return api.upload(f"projects/{slug}/imports/", "texts.csv", "id,text\n1,Fine\n2,Awful\n")


def survivors(server):
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pgid=,stat=,args="], text=True)
    rows = [line.split(maxsplit=2) for line in listing.splitlines()]
    return [row for row in rows if row[0] == str(server.process.pid) and row[1][0] != "Z"]


def test_a_first_run_in_a_cluttered_folder_serves_works_and_stops_quietly(tmp_path):
    folder = tmp_path / "my texts 100%?"
    folder.mkdir()
    for name in ("classifier", "annotation", "goldsmith", "chardet", "granian", "kombu"):
        (folder / f"{name}.py").write_text("raise SystemExit('A stray file was imported.')")

    with Server(folder, migrated=False, CELERY_BROKER_URL="memory://") as server:
        assert fetch(f"{server.url}/healthz").read() == b"ok\n"
        assert any(f" 127.0.0.1 {server.port} " in row[2] for row in survivors(server))
        (link,) = re.findall(r"Create the first admin: (\S+)", server.output)
        assert link.startswith(f"{server.url}/welcome/")
        assert b'type="password"' in fetch(link).read()

        api = server.add_users("lead")["lead"]
        api.finish(start_import(api, "reviews"))
        assert len(api.get("projects/reviews/items/")["results"]) == 2
        with closing(sqlite3.connect(server.data_dir / "broker.sqlite3")) as broker:
            assert broker.execute("SELECT count(*) FROM kombu_message").fetchone() == (0,)

        os.killpg(server.process.pid, signal.SIGINT)  # as a terminal sends Ctrl-C
        assert server.process.wait() == 0
        wait_for(lambda: not survivors(server), "the children to end")
        assert server.log == ""


def test_jobs_wait_for_a_separate_worker_and_links_use_the_public_address(tmp_path):
    server = Server(tmp_path, "--no-worker", GOLDSMITH_URL="https://labels.example")
    api = server.add_users("lead", admin=True)["lead"]
    with server:
        assert "first admin" not in server.output
        api.headers |= {"Host": "labels.example", "X-Forwarded-Proto": "https"}
        link = api.post("users/lead/password-link/")["link"]
        assert link.startswith("https://labels.example/welcome/")

        job = start_import(api, "reviews")
        assert not any("worker" in command.split() for *_, command in survivors(server))
        assert api.get(f"jobs/{job['id']}/")["state"] == "queued"
        worker = subprocess.Popen([*GOLDSMITH, "worker"], env=server.env, stderr=subprocess.PIPE)
        try:
            api.finish(job)
        finally:
            worker.send_signal(signal.SIGINT)
        assert worker.communicate()[1] == b"The worker is waiting for jobs. Press Ctrl-C to stop.\n"
        assert worker.returncode == 0

        server.process.terminate()
        assert server.process.wait() == 0
        wait_for(lambda: not survivors(server), "the children to end")
        assert server.log == ""


def test_nothing_outlives_a_server_that_is_killed(tmp_path):
    with Server(tmp_path) as server:
        assert len(survivors(server)) >= 3
        server.process.kill()
        wait_for(lambda: not survivors(server), "the children to end")
        assert server.log == ""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A server in a data folder that was there before, and its lead."""
    server = Server(tmp_path_factory.mktemp("running"), "--published-at", "192.0.2.7:8100")
    (server.data_dir / "files/uploads").mkdir(parents=True)
    (server.data_dir / "files/uploads/earlier").touch()
    for path in (server.data_dir, *server.data_dir.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    lead = server.add_users("lead")["lead"]
    with server:
        yield server, lead


def children_of(parent):
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "ppid=,pid=,args="], text=True)
    rows = [line.split(maxsplit=2) for line in listing.splitlines()]
    return {int(pid): words for ppid, pid, words in rows if int(ppid) == parent}


def answers(server):
    try:
        return fetch(f"{server.url}/healthz", timeout=5).status == 200
    except OSError:
        return False


def test_stalled_uploads_and_answers_keep_nobody_from_working(running):
    server, lead = running
    lead.finish(start_import(lead, "stalled"))
    part = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\nFine\n'
    end = b"\r\n--x--\r\n"
    with ExitStack() as sockets:
        stalled = []
        for length in [100_000, 1000] * 40:
            link = sockets.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            link.sendall(
                b"POST /api/v1/projects/stalled/uploads/ HTTP/1.1\r\nHost: localhost\r\n"
                b"Content-Type: multipart/form-data; boundary=x\r\n"
                + f"Authorization: Bearer {lead.token}\r\nContent-Length: {length}\r\n\r\n".encode()
                + part
            )
            stalled.append((link, length))
        lead.finish(start_import(lead, "meanwhile"))
        assert lead.get("projects/meanwhile/exports/items.jsonl").count(b"\n") == 2

        for link, length in stalled[:2]:  # those that go on after all are taken
            link.sendall(end.rjust(length - len(part), b"a"))
            assert link.recv(12) == b"HTTP/1.1 201"
    assert len(lead.get("projects/stalled/items/")["results"]) == 2


def test_all_that_is_stored_is_readable_by_its_owner_alone(running):
    server, lead = running
    lead.finish(start_import(lead, "private"))
    modes = {path.name: path.stat().st_mode & 0o777 for path in server.data_dir.rglob("*")}
    assert modes.keys() >= {"goldsmith.sqlite3-wal", "broker.sqlite3", "earlier", "address"}
    assert {name: mode for name, mode in modes.items() if mode & 0o077} == {}

    with (backup := server.folder / "site.zip").open("wb") as out:
        backup.chmod(0o644)
        subprocess.run([*GOLDSMITH, "backup", "-"], env=server.env, stdout=out, check=True)
    assert backup.stat().st_mode & 0o777 == 0o600


def test_a_published_address_is_accepted_and_printed(running):
    server, _ = running
    assert "Goldsmith runs at http://192.0.2.7:8100/" in server.output
    request = Request(f"{server.url}/sign-in/", headers={"Host": "192.0.2.7:8100"})
    assert fetch(request).status == 200


def test_children_that_die_are_started_again_and_leave_no_orphans(running):
    server, lead = running
    children = children_of(server.process.pid)
    (web,) = (pid for pid, words in children.items() if "webserver" in words)
    before = {*children, *children_of(web)}
    for child in children:
        os.kill(child, signal.SIGKILL)
    wait_for(lambda: not before & set(server.processes()), "the old processes to end")
    wait_for(lambda: answers(server), "the web server")
    lead.finish(start_import(lead, "afterwards"))
    assert "The worker was killed by signal 9. It starts again in 1 s." in server.log


def test_the_delay_doubles_while_a_child_dies_young_and_then_starts_over(monkeypatch, caplog):
    monkeypatch.setattr(processes, "PYTHON", ("false",))
    child, now = processes.Child("worker"), 0
    for lifetime in [0] * 7 + [processes.SETTLED_SECONDS]:
        child.keep_running(now)
        child.process.wait()
        child.keep_running(now := now + lifetime)
        delay = caplog.records[-1].args[-1]
        child.keep_running(now + delay - 0.5)
        assert child.process is None
        now += delay
    assert [record.args[-1] for record in caplog.records] == [1, 2, 4, 8, 16, 30, 30, 1]


def test_of_two_servers_that_start_together_the_second_is_told_that_the_port_is_taken():
    port = free_port()
    first = serve._claim_port("127.0.0.1", port)  # it does not listen yet
    with first, pytest.raises(ClickException, match=f"port {port}: Address already in use"):
        serve._claim_port("127.0.0.1", port)
    serve._claim_port("127.0.0.1", port).close()
