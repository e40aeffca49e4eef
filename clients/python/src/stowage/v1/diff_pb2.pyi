from stowage.v1 import plan_pb2 as _plan_pb2
from stowage.v1 import request_pb2 as _request_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DiffRequest(_message.Message):
    __slots__ = ("input", "before", "after")
    INPUT_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    input: _request_pb2.SolveRequest
    before: _containers.RepeatedCompositeFieldContainer[_request_pb2.Object]
    after: _containers.RepeatedCompositeFieldContainer[_request_pb2.Object]
    def __init__(self, input: _Optional[_Union[_request_pb2.SolveRequest, _Mapping]] = ..., before: _Optional[_Iterable[_Union[_request_pb2.Object, _Mapping]]] = ..., after: _Optional[_Iterable[_Union[_request_pb2.Object, _Mapping]]] = ...) -> None: ...

class DiffReport(_message.Message):
    __slots__ = ("before_per_hour", "after_per_hour", "delta_per_hour", "namespaces", "workloads", "other_delta_per_hour", "rollouts", "warnings", "cut_short")
    BEFORE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    AFTER_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    DELTA_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    NAMESPACES_FIELD_NUMBER: _ClassVar[int]
    WORKLOADS_FIELD_NUMBER: _ClassVar[int]
    OTHER_DELTA_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    ROLLOUTS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    CUT_SHORT_FIELD_NUMBER: _ClassVar[int]
    before_per_hour: float
    after_per_hour: float
    delta_per_hour: float
    namespaces: _containers.RepeatedCompositeFieldContainer[Change]
    workloads: _containers.RepeatedCompositeFieldContainer[Change]
    other_delta_per_hour: float
    rollouts: _containers.RepeatedCompositeFieldContainer[Rollout]
    warnings: _containers.RepeatedCompositeFieldContainer[_plan_pb2.Warning]
    cut_short: bool
    def __init__(self, before_per_hour: _Optional[float] = ..., after_per_hour: _Optional[float] = ..., delta_per_hour: _Optional[float] = ..., namespaces: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., workloads: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., other_delta_per_hour: _Optional[float] = ..., rollouts: _Optional[_Iterable[_Union[Rollout, _Mapping]]] = ..., warnings: _Optional[_Iterable[_Union[_plan_pb2.Warning, _Mapping]]] = ..., cut_short: bool = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("namespace", "workload", "delta_per_hour", "pods_before", "pods_after", "unplaced_before", "unplaced_after", "lost", "gained")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    WORKLOAD_FIELD_NUMBER: _ClassVar[int]
    DELTA_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    PODS_BEFORE_FIELD_NUMBER: _ClassVar[int]
    PODS_AFTER_FIELD_NUMBER: _ClassVar[int]
    UNPLACED_BEFORE_FIELD_NUMBER: _ClassVar[int]
    UNPLACED_AFTER_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    GAINED_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    workload: str
    delta_per_hour: float
    pods_before: int
    pods_after: int
    unplaced_before: int
    unplaced_after: int
    lost: _containers.RepeatedCompositeFieldContainer[_plan_pb2.PodError]
    gained: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, namespace: _Optional[str] = ..., workload: _Optional[str] = ..., delta_per_hour: _Optional[float] = ..., pods_before: _Optional[int] = ..., pods_after: _Optional[int] = ..., unplaced_before: _Optional[int] = ..., unplaced_after: _Optional[int] = ..., lost: _Optional[_Iterable[_Union[_plan_pb2.PodError, _Mapping]]] = ..., gained: _Optional[_Iterable[str]] = ...) -> None: ...

class Rollout(_message.Message):
    __slots__ = ("controller", "replicas", "updated", "machines", "price_per_hour", "reason", "message")
    CONTROLLER_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    UPDATED_FIELD_NUMBER: _ClassVar[int]
    MACHINES_FIELD_NUMBER: _ClassVar[int]
    PRICE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    controller: str
    replicas: int
    updated: int
    machines: int
    price_per_hour: float
    reason: _plan_pb2.Reason
    message: str
    def __init__(self, controller: _Optional[str] = ..., replicas: _Optional[int] = ..., updated: _Optional[int] = ..., machines: _Optional[int] = ..., price_per_hour: _Optional[float] = ..., reason: _Optional[_Union[_plan_pb2.Reason, str]] = ..., message: _Optional[str] = ...) -> None: ...
