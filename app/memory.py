"""Keeping a long-lived process's memory close to what it uses."""

import ctypes
import gc
import threading
import time

TIDY_SECONDS = 5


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
