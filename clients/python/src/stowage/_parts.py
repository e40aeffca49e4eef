"""Sends a part's content only to a server that lacks it."""

import hashlib
from collections.abc import Mapping, Sequence

from stowage.v1.request_pb2 import Part, SolveRequest

_MOST_LACKED = 1024


def part(objects: SolveRequest) -> Part:
    """Make a part of a request's objects, provisioners, instance types and removals, for the `parts` of many others."""
    content = objects.SerializeToString(deterministic=True)
    return Part(digest=hashlib.sha256(content).hexdigest(), content=content)


def with_content_from(request: SolveRequest, first: int) -> SolveRequest:
    """Return the request with only the digests of the parts before one."""
    if not request.parts:
        return request
    fields = {field.name: value for field, value in request.ListFields()}
    fields["parts"] = [Part(digest=p.digest) if p.digest and i < first else p for i, p in enumerate(request.parts)]
    return SolveRequest(**fields)


class LackedParts:
    """The parts that the last replica to be asked did not hold.

    They are sent until one does: the replica that lacked them need not be the one that gets the next attempt.
    """

    def __init__(self) -> None:
        self._digests: set[str] = set()

    def first(self, parts: Sequence[Part]) -> int:
        """Return the first part whose content is to be sent."""
        return next((i for i, p in enumerate(parts) if p.digest in self._digests), len(parts))

    def learn(self, parts: Sequence[Part], trailers: Mapping[str, object]) -> int:
        """Note and return how many of the parts a reply's trailers say were held."""
        said = str(trailers.get("stowage-parts-held"))
        if not said.isdecimal():
            return len(parts)
        held = int(said)
        if len(self._digests) >= _MOST_LACKED:
            self._digests.clear()
        self._digests.difference_update([p.digest for p in parts[:held]])
        self._digests.update([p.digest for p in parts[held:] if p.digest])
        return held
