"""World Maps as real processes, driven from outside."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import requests

from tests.harness.plugin import ROOT

MANAGE = [sys.executable, str(ROOT / "manage.py")]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return value


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Server:
    def __init__(self, folder, redis=True, mirror=False, **variables):
        self.folder, self.home = folder, folder / "home"
        self.environment = os.environ | {"WORLDMAPS_HOME": "home", "WORLDMAPS_EXAMPLES": "0"}
        self.environment |= variables
        del self.environment["WORLDMAPS_SECRET_KEY"]
        self.environment.pop("DATABASE_URL", None)  # a laptop's, even under --postgres
        if not mirror:
            self.environment.pop("WORLDMAPS_DATA_MIRROR", None)
        if not redis:
            self.environment["PATH"] = str(folder)
        # A user's own file, in the folder where they run it, must not hide our package.
        (folder / "tasks.py").write_text("raise SystemExit('the wrong tasks')")
        self.session = requests.Session()
        self.session.trust_env = False
        self._spawned = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._spawned:
            if process.poll() is None:
                process.kill()
            process.wait()
        for log in self.folder.glob("*.log"):
            print(log.read_text())

    def spawn(self, *arguments):
        log = self.folder / f"{len(self._spawned)}-{arguments[0]}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [*MANAGE, *arguments],
                cwd=self.folder,
                env=self.environment,
                stdout=file,
                stderr=file,
            )
        self._spawned.append(process)
        process.log = log
        return process

    def start(self):
        self.process = self.spawn("serve", "--port", "0")

        def link():
            assert self.process.poll() is None
            return re.search(r"(http://[\d.:]+)/sign-in/\S+", self.process.log.read_text())

        self.link, self.url = wait_for(link).group(0, 1)
        return self

    def stop(self, number=signal.SIGINT):
        """Returns the processes that were still there after the ten seconds allowed."""
        family = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(number)
        self.process.wait(10)
        with suppress(AssertionError):
            wait_for(lambda: not any(map(alive, family)), 5)
        return [process for process in family if alive(process)]

    def children(self, word):
        family = psutil.Process(self.process.pid).children()
        return [child for child in family if alive(child) and word in " ".join(child.cmdline())]

    def submit(self, **fields):
        if "worldmaps_session" not in self.session.cookies:
            self.session.get(self.link)
        self.session.get(f"{self.url}/runs/new/")
        fields |= {"csrfmiddlewaretoken": self.session.cookies["worldmaps_csrf"]}
        response = self.session.post(f"{self.url}/runs/new/", fields)
        assert response.history, response.text
        return response.url.split("/")[-2]

    def upload(self, name, text, **fields):
        """After `submit`, which signs in."""
        fields |= {"csrfmiddlewaretoken": self.session.cookies["worldmaps_csrf"]}
        response = self.session.post(f"{self.url}/uploads/", fields, files={"files": (name, text)})
        upload = response.url.split("/")[-2]
        done = "SELECT 1 FROM tasks_upload WHERE id = ? AND status = 'done'"
        wait_for(lambda: self.query(done, upload.replace("-", "")))
        return upload

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(self.home / "database.sqlite3", timeout=30)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(sql, parameters)]

    def stages(self, run):
        rows = self.query("SELECT * FROM tasks_stage WHERE run_id = ?", run.replace("-", ""))
        return {row["name"]: row for row in rows}

    def wait_until_done(self, run):
        unfinished = ("waiting", "queued", "running")
        wait_for(lambda: all(s["status"] not in unfinished for s in self.stages(run).values()))
        stages = self.stages(run)
        assert {stage["status"] for stage in stages.values()} == {"done"}, stages
        return stages
