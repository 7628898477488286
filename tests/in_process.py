"""The application and its workers inside the test's own process, so that jobs run only when a test says."""

from fastapi.testclient import TestClient

from shapegram.app.application import create_app
from shapegram.app.backend import Backend
from shapegram.app.http.service import Service
from shapegram.app.queues import Queue
from shapegram.app.settings import Settings
from shapegram.app.store import keys
from shapegram.app.store.database import migrate
from shapegram.worker.runner import Runner


class InProcess:
    def __init__(self, **settings):
        self.backend = Backend(Settings(**settings))
        self.engine = self.backend.engine
        migrate(self.engine)
        self.service = Service(self.backend)
        self.app = create_app(self.service)
        self.http = self.client()

    def client(self, key=None):
        return TestClient(self.app, "http://127.0.0.1:8000", headers={"Authorization": f"Bearer {key}"} if key else {})

    def new_key(self, name):
        """A client that sends it."""
        with self.engine.begin() as db:
            return self.client(keys.create(db, name))

    def run_jobs(self):
        for queue in Queue:
            Runner(self.backend, queue).drain()
