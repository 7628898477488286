"""Shapegram as real processes on loopback: embedded, or as a cluster."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.harness.servers import Redis, eventually, free_port
from shapegram.app.settings import Settings
from shapegram.app.store.database import connect

COMMAND = str(Path(sys.executable).with_name("shapegram"))


def environment(**settings):
    """This process's, with these as its only SHAPEGRAM_* settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SHAPEGRAM_")}
    return inherited | {f"SHAPEGRAM_{name.upper()}": str(value) for name, value in settings.items()}


class Deployment:
    """Enter it to start it. `url` is its address, and `http` a client for it."""

    def __init__(self, folder, commands, **settings):
        self.folder = Path(folder)
        self.settings = settings
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        key = settings.get("bootstrap_key")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=300, trust_env=False)
        self.program = COMMAND
        self.commands = commands
        self.processes = {}

    def __enter__(self):
        try:
            for name in self.commands:
                self.start(name)
            self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        for process in self.processes.values():
            process.terminate()
        for name, process in self.processes.items():
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                self.kill(name)

    def start(self, name):
        """Each process has a working folder of its own, so a cluster shares no disk."""
        arguments = self.commands[name]
        port = ["--port", str(self.port)] if arguments[0] in ("serve", "api") else []
        (self.folder / name).mkdir(exist_ok=True)
        with open(self.folder / f"{name}.log", "a") as log:
            how = {"cwd": self.folder / name, "env": environment(**self.settings), "stdout": log, "stderr": log}
            self.processes[name] = subprocess.Popen([self.program, *arguments, *port], **how)

    def kill(self, name):
        """kill -9 of a command and of its workers."""
        process = psutil.Process(self.processes[name].pid)
        for each in [process, *process.children()]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        self.processes[name].wait()

    def wait_until_ready(self):
        def ready():
            assert all(process.poll() is None for process in self.processes.values()), self.logs()
            return self.http.get("/readyz").is_success

        eventually(ready, 600, ignoring=httpx.TransportError)

    def workers(self):
        """The processes that run jobs."""
        return [child for process in self.processes.values() for child in psutil.Process(process.pid).children()]

    def worker_holding(self, job):
        """The live worker that a row of the job table names, if there is one."""
        return next((worker for worker in self.workers() if job.worker.endswith(f":{worker.pid}")), None)

    def logs(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.log")))

    def database(self):
        folder = self.folder / "api" / "shapegram-data"
        return connect(Settings(data_dir=folder, database_url=self.settings.get("database_url")))


def embedded(folder, **settings):
    return Deployment(folder, {"api": ["serve"]}, **settings)


class Cluster(Deployment):
    """An API and `shapegram worker` commands with these options, on a new database and a Redis of their own."""

    def __init__(self, folder, postgres, workers=((),), **settings):
        self.postgres, self.redis = postgres, Redis()
        commands = {"api": ["api"]} | {f"worker{at}": ["worker", *options] for at, options in enumerate(workers)}
        super().__init__(folder, commands, database_url=postgres.new_database(), broker_url=self.redis.url, **settings)

    def __enter__(self):
        subprocess.run([self.program, "migrate"], env=environment(**self.settings), check=True, capture_output=True)
        return super().__enter__()

    def __exit__(self, *_):
        super().__exit__()
        self.redis.stop()
