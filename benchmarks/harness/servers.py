"""Private PostgreSQL and Redis servers, on free loopback ports."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import redis

# Debian keeps PostgreSQL's server programs off the PATH.
SEARCH_PATH = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])


def program(name):
    return shutil.which(name, path=SEARCH_PATH)


def missing_programs():
    return [name for name in ("initdb", "postgres", "redis-server") if not program(name)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, seconds=120, ignoring=()):
    """The first true value of `check()`."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := check():
                return value
        except ignoring:
            pass
        if time.monotonic() > deadline:
            raise TimeoutError(f"{check.__qualname__} was still false after {seconds} seconds")
        time.sleep(0.05)


class Postgres:
    def __init__(self):
        self.port = free_port()
        self._folder = tempfile.mkdtemp(prefix="shapegram-postgres-")
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if user:
            shutil.chown(self._folder, user)
        self._how = {"user": user, "cwd": self._folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        options = ["--username=shapegram", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run([program("initdb"), *options, "data"], check=True, **self._how)
        self.start()

    def start(self):
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self._process = subprocess.Popen(command, **self._how)
        eventually(lambda: self.execute("SELECT 1"), ignoring=psycopg.OperationalError)

    def stop(self):
        self._process.send_signal(signal.SIGQUIT)  # As in a crash: no checkpoint, and every connection cut.
        self._process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, database):
        return f"postgresql://shapegram@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            return connection.execute(statement).statusmessage

    def new_database(self):
        """The URL of an empty schema, which is much quicker to make and remove than a database."""
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE SCHEMA {name}")
        return f"{self.url('postgres')}?options=-csearch_path%3D{name}"


class Redis:
    """It saves nothing, so it always starts empty."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        with redis.Redis.from_url(self.url) as client:
            eventually(client.ping, ignoring=redis.ConnectionError)

    def stop(self):
        self._process.kill()
        self._process.wait()
