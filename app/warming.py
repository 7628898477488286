"""Getting a long-lived process ready: its kernels loaded, and its memory kept close to what it uses."""

import ctypes
import gc
import logging
import threading
import time

from shapegram.app.logs import fields
from shapegram.models.warm_up import warm_up

REPORT_SECONDS = 4

log = logging.getLogger(__name__)

TIDY_SECONDS = 5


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


def manage_memory() -> None:
    """Call it once, when everything that stays for good has been loaded."""
    gc.collect()
    gc.freeze()
    # Parse trees are many small dicts with no cycles, which frequent collections would only walk again and again.
    gc.set_threshold(50_000)
    threading.Thread(target=_tidy, name="tidy", daemon=True).start()


def _tidy() -> None:
    # glibc keeps freed memory, so without this one large upload would set the process's size for ever.
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    while True:
        time.sleep(TIDY_SECONDS)
        gc.collect()
        if trim:
            trim(0)
