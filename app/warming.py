"""Getting a process ready to compute."""

import logging
import threading
import time

from shapegram.app.logs import fields
from shapegram.app.memory import manage_memory
from shapegram.warm_up import warm_up

REPORT_SECONDS = 4

log = logging.getLogger(__name__)


def warm() -> None:
    """Load the kernels, or on a first start compile them, with a sign of life every few seconds."""
    done = threading.Event()
    started = time.monotonic()

    def report() -> None:
        while not done.wait(REPORT_SECONDS):
            seconds = round(time.monotonic() - started)
            log.info(
                "compiling the kernels, which happens once and takes up to a minute", extra=fields(seconds=seconds)
            )

    threading.Thread(target=report, daemon=True).start()
    try:
        warm_up()
    finally:
        done.set()
    manage_memory()
