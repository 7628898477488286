"""The embedded broker: a kombu transport that keeps each message as a file in its queue's folder.

kombu's own filesystem transport creates a file before it writes it, and a reader that comes between the two dies.
"""

import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):
    def _folder(self, queue: str) -> Path:
        return Path(self.connection.client.transport_options["folder"], queue)

    def _messages(self, queue: str) -> list[Path]:
        return sorted(self._folder(queue).glob("*.json"))

    def _put(self, queue: str, message: dict[str, Any], **_: object) -> None:
        self._folder(queue).mkdir(exist_ok=True)
        draft = self._folder(queue) / f"{time.time_ns()}-{uuid.uuid4().hex}"
        draft.write_text(dumps(message))
        draft.rename(draft.with_suffix(".json"))

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        for path in self._messages(queue):
            try:
                content = path.read_text()
                path.unlink()
            except FileNotFoundError:  # Of several readers, the one that deletes a message has it.
                continue
            if content:  # A power cut can leave a renamed file empty.
                return loads(content)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "folder"
    default_port = 0
    polling_interval = 0.05
