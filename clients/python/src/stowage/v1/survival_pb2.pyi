from stowage.v1 import plan_pb2 as _plan_pb2
from stowage.v1 import request_pb2 as _request_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FailureKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FAILURE_KIND_UNSPECIFIED: _ClassVar[FailureKind]
    FAILURE_KIND_ZONE: _ClassVar[FailureKind]
    FAILURE_KIND_SPOT: _ClassVar[FailureKind]
    FAILURE_KIND_NODE: _ClassVar[FailureKind]
FAILURE_KIND_UNSPECIFIED: FailureKind
FAILURE_KIND_ZONE: FailureKind
FAILURE_KIND_SPOT: FailureKind
FAILURE_KIND_NODE: FailureKind

class SurviveRequest(_message.Message):
    __slots__ = ("input",)
    INPUT_FIELD_NUMBER: _ClassVar[int]
    input: _request_pb2.SolveRequest
    def __init__(self, input: _Optional[_Union[_request_pb2.SolveRequest, _Mapping]] = ...) -> None: ...

class SurvivalReport(_message.Message):
    __slots__ = ("failures", "pods_unplaced", "warnings", "cut_short")
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    PODS_UNPLACED_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    CUT_SHORT_FIELD_NUMBER: _ClassVar[int]
    failures: _containers.RepeatedCompositeFieldContainer[Failure]
    pods_unplaced: int
    warnings: _containers.RepeatedCompositeFieldContainer[_plan_pb2.Warning]
    cut_short: bool
    def __init__(self, failures: _Optional[_Iterable[_Union[Failure, _Mapping]]] = ..., pods_unplaced: _Optional[int] = ..., warnings: _Optional[_Iterable[_Union[_plan_pb2.Warning, _Mapping]]] = ..., cut_short: bool = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("kind", "name", "nodes", "pods_lost", "pods_down", "down", "machines", "price_per_hour")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    PODS_LOST_FIELD_NUMBER: _ClassVar[int]
    PODS_DOWN_FIELD_NUMBER: _ClassVar[int]
    DOWN_FIELD_NUMBER: _ClassVar[int]
    MACHINES_FIELD_NUMBER: _ClassVar[int]
    PRICE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    kind: FailureKind
    name: str
    nodes: int
    pods_lost: int
    pods_down: int
    down: _containers.RepeatedCompositeFieldContainer[DownWorkload]
    machines: int
    price_per_hour: float
    def __init__(self, kind: _Optional[_Union[FailureKind, str]] = ..., name: _Optional[str] = ..., nodes: _Optional[int] = ..., pods_lost: _Optional[int] = ..., pods_down: _Optional[int] = ..., down: _Optional[_Iterable[_Union[DownWorkload, _Mapping]]] = ..., machines: _Optional[int] = ..., price_per_hour: _Optional[float] = ...) -> None: ...

class DownWorkload(_message.Message):
    __slots__ = ("namespace", "name", "pods", "reason", "message")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PODS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    pods: int
    reason: _plan_pb2.Reason
    message: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., pods: _Optional[int] = ..., reason: _Optional[_Union[_plan_pb2.Reason, str]] = ..., message: _Optional[str] = ...) -> None: ...
