"""Which failures are worth another attempt, and when."""

import random
from collections.abc import Mapping

import grpc

_FIRST_BACKOFF = 0.1
_MAX_BACKOFF = 5.0


def retry_delay(code: grpc.StatusCode, trailers: Mapping[str, str], attempt: int) -> float | None:
    """Return the seconds to wait after a failed attempt (the first is 1), or None if another would fail too."""
    backoff = min(_FIRST_BACKOFF * 2.0 ** min(attempt - 1, 16), _MAX_BACKOFF) * random.uniform(0.8, 1.2)
    if code == grpc.StatusCode.UNAVAILABLE:
        return backoff
    # A busy server says when to come back. Without that, the request is too large for good.
    hint = trailers.get("grpc-retry-pushback-ms", "")
    if code == grpc.StatusCode.RESOURCE_EXHAUSTED and hint.isdecimal():
        return max(int(hint) / 1000, backoff)
    return None
