"""Connections, credentials and the calls."""

from __future__ import annotations

import itertools
import math
import random
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from stowage._manifests import Manifest, objects
from stowage._parts import LackedParts, with_content_from
from stowage._retry import retry_delay
from stowage.v1.advice_pb2 import Advice, AdviseRequest
from stowage.v1.consolidation_pb2 import ConsolidateRequest, Consolidation
from stowage.v1.diff_pb2 import DiffReport, DiffRequest
from stowage.v1.plan_pb2 import Plan
from stowage.v1.request_pb2 import SolveRequest
from stowage.v1.survival_pb2 import SurvivalReport, SurviveRequest
from stowage.v1.whatif_pb2 import CapacityReport, CapacityRequest, ExplainRequest, Explanation

_Reply = TypeVar("_Reply", bound=Message)

_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\]):\d+|unix:.*")
_CHANNEL_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # A solve is silent until it ends, so only a ping shows that its server has vanished.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Error(Exception):
    """A call that gave no answer. Where gRPC reported the failure, its RpcError is the __cause__."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code.name}: {self.message}"


@dataclass(frozen=True, kw_only=True)
class TLS:
    """How to reach servers that use TLS. Certificates and keys are PEM."""

    ca: bytes | None = None
    """The authorities to trust. The default is gRPC's own list."""
    cert: bytes | None = None
    """A client certificate, for mutual TLS."""
    key: bytes | None = field(default=None, repr=False)
    """The key of `cert`."""
    server_name: str | None = None
    """The name to expect in the server's certificate, if it is not the address's."""

    def __post_init__(self) -> None:
        if (self.cert is None) != (self.key is None):
            raise ValueError("a client certificate and its key go together")


class Client:
    """Calls stowage's servers. Threads may share one client.

    Calls are balanced over the given addresses ("host:port"), and over every address that each resolves to.
    `token` is a bearer token, or a function that is asked for the current one before each attempt. Without
    `tls` it may leave this machine only with `allow_plaintext_token`, as under a service mesh.

    A call's `timeout` is in seconds, for all its attempts together. The server sends its best plan so far
    shortly before it ends. A call that gives no answer raises Error.
    """

    def __init__(
        self,
        addresses: str | Sequence[str],
        *,
        tls: TLS | None = None,
        token: str | Callable[[], str] | None = None,
        allow_plaintext_token: bool = False,
        max_attempts: int = 6,
    ) -> None:
        targets = [addresses] if isinstance(addresses, str) else list(addresses)
        if not targets or max_attempts < 1:
            raise ValueError("a client needs at least one address and one attempt")
        exposed = tls is None and not all(map(_LOOPBACK.fullmatch, targets))
        if token is not None and exposed and not allow_plaintext_token:
            raise ValueError("the token would cross the network in plain text: set tls, or allow_plaintext_token")
        self._channels = [_open(target, tls) for target in targets]
        self._turns = itertools.count(random.randrange(len(targets)))
        self._token = token
        self._max_attempts = max_attempts
        self._lacked = LackedParts()

    def solve(self, request: SolveRequest, *, timeout: float | None = None) -> Plan:
        """Place pending pods on existing nodes and on the cheapest new machines."""
        return self._call("Solve", request, None, timeout, Plan, lambda plan: plan.HasField("summary"))

    def consolidate(
        self,
        request: SolveRequest,
        *,
        max_nodes: int = 0,
        max_pods: int = 0,
        min_saving_percent: float | None = None,
        timeout: float | None = None,
    ) -> Consolidation:
        """Find the nodes to remove or replace for the largest saving. A cap of 0 is none."""
        wrap = partial(
            ConsolidateRequest, max_nodes=max_nodes, max_pods=max_pods, min_saving_percent=min_saving_percent
        )
        return self._call(
            "Consolidate", request, wrap, timeout, Consolidation, lambda reply: reply.plan.HasField("summary")
        )

    def capacity(
        self, request: SolveRequest, workload: str, *, max_replicas: int = 0, timeout: float | None = None
    ) -> CapacityReport:
        """Say how many more replicas of a workload fit."""
        wrap = partial(CapacityRequest, workload=workload, max_replicas=max_replicas)
        return self._call("Capacity", request, wrap, timeout, CapacityReport, lambda report: bool(report.workload))

    def explain(self, request: SolveRequest, pod: str, *, timeout: float | None = None) -> Explanation:
        """Give the verdict of each provisioner and each group of like nodes on one pod."""
        wrap = partial(ExplainRequest, pod=pod)
        return self._call("Explain", request, wrap, timeout, Explanation, lambda explanation: bool(explanation.pod))

    def diff(
        self, request: SolveRequest, *, before: Manifest, after: Manifest, timeout: float | None = None
    ) -> DiffReport:
        """Say what a change does to the cost and to pods' places, and play its rollouts.

        The request holds what the two sides have in common. A side may be a list of manifests.
        """
        wrap = partial(DiffRequest, before=objects(before), after=objects(after))
        return self._call("Diff", request, wrap, timeout, DiffReport, lambda report: report.HasField("delta_per_hour"))

    def survive(self, request: SolveRequest, *, timeout: float | None = None) -> SurvivalReport:
        """Try the failure of each zone, of all spot capacity and of each node."""
        wrap = SurviveRequest
        return self._call(
            "Survive", request, wrap, timeout, SurvivalReport, lambda report: report.HasField("pods_unplaced")
        )

    def advise(
        self, request: SolveRequest, *, max_types: int = 0, capacity_type: str = "", timeout: float | None = None
    ) -> Advice:
        """Say which few node groups would run all pods cheapest."""
        wrap = partial(AdviseRequest, max_types=max_types, capacity_type=capacity_type)
        return self._call("Advise", request, wrap, timeout, Advice, lambda _: True)

    def close(self) -> None:
        """Close the connections, and cancel their calls."""
        for channel in self._channels:
            channel.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(
        self,
        method: str,
        request: SolveRequest,
        wrap: Callable[..., Message] | None,
        timeout: float | None,
        reply_type: type[_Reply],
        is_whole: Callable[[_Reply], bool],
    ) -> _Reply:
        # No call changes what another gets, so each is safe to repeat, even after part of its reply.
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        first, turn, attempt = self._lacked.first(request.parts), next(self._turns), 1
        while True:
            lean = with_content_from(request, first)
            body = (wrap(input=lean) if wrap else lean).SerializeToString()
            try:
                encoded, trailers = self._send(turn + attempt, method, body, deadline)
                self._lacked.learn(request.parts, trailers)
                break
            except grpc.RpcError as failure:
                # The server resets the stream at the deadline, which may come before this side's timer fires.
                if failure.code() == grpc.StatusCode.CANCELLED and time.monotonic() >= deadline:
                    raise Error(grpc.StatusCode.DEADLINE_EXCEEDED, "Deadline Exceeded") from failure
                trailers = dict(failure.trailing_metadata() or ())
                held = self._lacked.learn(request.parts, trailers)
                if failure.code() == grpc.StatusCode.FAILED_PRECONDITION and held < first:
                    first = held
                    continue
                delay = retry_delay(failure.code(), trailers, attempt)
                if delay is None or attempt >= self._max_attempts or time.monotonic() + delay >= deadline:
                    raise Error(failure.code(), failure.details()) from failure
                time.sleep(delay)
                attempt += 1
        reply = reply_type.FromString(encoded)
        if not is_whole(reply):
            raise Error(grpc.StatusCode.DATA_LOSS, "the reply ended before it was whole, so there is no answer")
        return reply

    def _send(self, turn: int, method: str, body: bytes, deadline: float) -> tuple[bytes, dict[str, Any]]:
        """Make one attempt, and return the reply and its trailers.

        Fragments end to end are how protobuf encodes their merge. On the wire a unary reply is a stream of one.
        """
        service = "WhatIfService" if method in ("Diff", "Survive", "Advise") else "SolverService"
        stub = self._channels[turn % len(self._channels)].unary_stream(f"/stowage.v1.{service}/{method}")
        timeout = deadline - time.monotonic() if math.isfinite(deadline) else None
        call = stub(body, metadata=self._metadata(), timeout=timeout)
        try:
            return b"".join(call), dict(call.trailing_metadata() or ())
        finally:
            call.cancel()  # after an interrupt, this stops the server's work

    def _metadata(self) -> list[tuple[str, str]]:
        if self._token is None:
            return []
        token = (self._token if isinstance(self._token, str) else self._token()).strip()
        # gRPC would refuse it too, but with the token in its message.
        if not re.fullmatch(r"[!-~]+", token):
            raise ValueError("the token must be one word of printable ASCII")
        return [("authorization", f"Bearer {token}")]


def _open(target: str, tls: TLS | None) -> grpc.Channel:
    if tls is None:
        return grpc.insecure_channel(target, _CHANNEL_OPTIONS)
    name = [("grpc.ssl_target_name_override", tls.server_name)] if tls.server_name else []
    return grpc.secure_channel(
        target, grpc.ssl_channel_credentials(tls.ca, tls.key, tls.cert), [*_CHANNEL_OPTIONS, *name]
    )
