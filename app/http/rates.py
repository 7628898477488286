"""Token buckets."""

import time

BURST_SECONDS = 2


class RateLimit:
    def __init__(self, per_second: float) -> None:
        self.per_second = per_second
        self._burst = max(BURST_SECONDS * per_second, 1)
        self._buckets: dict[int, tuple[float, float]] = {}

    def allows(self, bucket: int) -> bool:
        """Whether the bucket has a token, which is then spent."""
        now = time.monotonic()
        tokens, then = self._buckets.get(bucket, (self._burst, now))
        tokens = min(tokens + (now - then) * self.per_second, self._burst)
        if tokens >= 1:
            self._buckets[bucket] = tokens - 1, now
        return tokens >= 1
