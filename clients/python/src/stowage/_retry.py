"""Which failures are worth another attempt, and when."""

import random
from collections.abc import Mapping

import grpc

_FIRST_BACKOFF = 0.1
_MAX_BACKOFF = 5.0
_MAX_HINT = 60.0


def retry_delay(code: grpc.StatusCode, trailers: Mapping[str, str], attempt: int) -> float | None:
    """Return the seconds to wait after a failed attempt (the first is 1), or None if another would fail too."""
    backoff = min(_FIRST_BACKOFF * 2.0 ** min(attempt - 1, 16), _MAX_BACKOFF)
    # This keeps callers that were refused together from coming back together.
    jitter = random.uniform(1, 1.5)
    if code == grpc.StatusCode.UNAVAILABLE:
        return backoff * jitter
    # A busy server says when to come back. Without that, the request is too large for good.
    hint = trailers.get("grpc-retry-pushback-ms", "")
    if code == grpc.StatusCode.RESOURCE_EXHAUSTED and hint.isdecimal():
        return max(min(int(hint) / 1000, _MAX_HINT), backoff) * jitter
    return None
