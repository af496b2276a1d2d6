import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing

from tests.support.server import GOLDSMITH, Server, fetch, wait_for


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
    for name in ("classifier", "annotation", "goldsmith", "chardet", "granian", "sqlalchemy"):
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
