"""Logs on standard error: JSON lines for programs, and plain lines at a terminal."""

import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

from shapegram.app.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def configure_logs(settings: Settings) -> None:
    plain = settings.log_format == "text" or (settings.log_format == "auto" and sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainLines("%(asctime)s %(levelname)s %(message)s") if plain else _JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("shapegram").setLevel(logging.INFO)


def fields(**values: object) -> dict[str, object]:
    """The `extra` of a log call that adds these fields to its line."""
    return {"fields": values}


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return orjson.dumps(line).decode()


class _PlainLines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        pairs = (f"{name}={value!r}" for name, value in getattr(record, "fields", {}).items())
        return " ".join([super().formatMessage(record), *pairs])
