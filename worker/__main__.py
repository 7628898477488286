"""One Celery worker process for one queue, as the supervisor starts it: `python -m shapegram.worker QUEUE`."""

import os
import signal
import sys
import threading
import time
import warnings

from celery import signals
from celery.exceptions import SecurityWarning

from shapegram.app.backend import Backend
from shapegram.app.broker import WAKE_UP
from shapegram.app.logs import configure_logs
from shapegram.app.settings import Settings
from shapegram.app.warming import warm
from shapegram.worker.runner import Runner
from shapegram.worker.sweeper import sweep_until_stopped


def main(queue_name: str) -> None:
    settings = Settings()
    configure_logs(settings)
    threading.Thread(target=_stop_with_supervisor, daemon=True).start()
    warm()
    runner = Runner(Backend(settings), queue_name)
    celery = runner.backend.celery

    @celery.task(name=WAKE_UP)
    def wake_up() -> None:
        runner.drain()

    # Celery warns of root because of pickles, and it accepts none here.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Celery then leaves the logs as they are.
    signals.worker_shutting_down.connect(lambda **_: runner.stopping.set(), weak=False)
    threading.Thread(target=_sweep_then_exit, args=[runner], daemon=True).start()
    # The solo pool runs one job at a time, on all the kernel threads, without a second copy of the process.
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    celery.Worker(queues=[queue_name], pool_cls="solo", concurrency=1, quiet=True, **alone).start()


def _sweep_then_exit(runner: Runner) -> None:
    sweep_until_stopped(runner)
    while runner.busy:
        time.sleep(0.05)
    os._exit(0)  # Any job has been handed back, and Celery would take seconds more to close nothing.


def _stop_with_supervisor() -> None:
    """Standard input closes when the supervisor ends, even if that was killed."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    main(sys.argv[1])
