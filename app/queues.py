"""The queues. Each has worker processes of its own, so that short jobs never wait behind training."""

from enum import StrEnum

SHORT_SECONDS = 10


class Queue(StrEnum):
    short = "short"
    long = "long"
