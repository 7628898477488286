"""The progress bar of a library call, which appears only if the work takes long."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from shapegram.work import Progress, silent

PATIENCE_SECONDS = 1.5
REDRAW_SECONDS = 0.2

# True for a bar, False for none, or a function that is told the fraction done and a message.
Watcher = bool | Callable[[float, str], None]


@contextlib.contextmanager
def watched(watcher: Watcher, title: str) -> Iterator[Progress]:
    if callable(watcher):
        yield lambda fraction, message, log_likelihood=None: watcher(fraction, message)
    elif watcher:
        with contextlib.closing(_Bar(title)) as bar:
            yield bar
    else:
        yield silent


class _Bar:
    """Drawn from a thread of its own, so that its clock also runs while kernels are compiled on first use."""

    def __init__(self, title: str) -> None:
        self._fraction, self._message = 0.0, ""
        self._closed = threading.Event()
        self._drawer = threading.Thread(target=self._draw, args=[title], daemon=True)
        self._drawer.start()

    def __call__(self, fraction: float, message: str, log_likelihood: float | None = None) -> None:
        if self._closed.is_set():  # The caller was interrupted, and this stops the threads that were helping it.
            raise KeyboardInterrupt
        self._fraction, self._message = max(self._fraction, fraction), message

    def close(self) -> None:
        self._closed.set()
        self._drawer.join()

    def _draw(self, title: str) -> None:
        if self._closed.wait(PATIENCE_SECONDS):
            return
        from tqdm import tqdm

        with tqdm(total=1, desc=title, leave=False, bar_format="{l_bar}{bar:20}| {elapsed}{postfix}") as bar:
            bar.start_t -= PATIENCE_SECONDS
            while not self._closed.wait(REDRAW_SECONDS):
                bar.n = min(self._fraction, 1)
                bar.set_postfix_str("".join(filter(str.isprintable, self._message)))
