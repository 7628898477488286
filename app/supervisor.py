"""Keeping one worker process alive for each queue."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

from shapegram.app.logs import fields
from shapegram.app.settings import Settings

RESTART_SECONDS = 0.5
STOP_SECONDS = 8

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, settings: Settings, queues: Sequence[str]) -> None:
        self._environment = os.environ | {"SHAPEGRAM_DATA_DIR": str(settings.data_dir.resolve())}
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._keep, args=[queue], daemon=True) for queue in queues]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Have the workers hand their jobs back, and wait for them."""
        self._stopping.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join()

    def run_until_signalled(self) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        self.start()
        try:
            self._stopping.wait()
        finally:
            self.stop()

    def _keep(self, queue: str) -> None:
        # -P keeps a shapegram.py in the current folder from being run in place of ours.
        command = [sys.executable, "-P", "-m", "shapegram.worker", queue]
        while not self._stopping.is_set():
            # In a process group of its own, a worker gets no Ctrl-C, which Celery would take for a cold stop.
            with Popen(command, stdin=PIPE, stdout=DEVNULL, env=self._environment, process_group=0) as worker:
                log.info("worker started", extra=fields(queue=queue, pid=worker.pid))
                while not self._stopping.wait(RESTART_SECONDS) and worker.poll() is None:
                    pass
                if worker.poll() is not None:
                    log.warning("worker ended", extra=fields(queue=queue, pid=worker.pid, code=worker.returncode))
                worker.terminate()
                try:
                    worker.wait(STOP_SECONDS)
                except TimeoutExpired:
                    worker.kill()
