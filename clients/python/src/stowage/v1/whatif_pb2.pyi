from stowage.v1 import plan_pb2 as _plan_pb2
from stowage.v1 import request_pb2 as _request_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CapacityRequest(_message.Message):
    __slots__ = ("input", "workload", "max_replicas")
    INPUT_FIELD_NUMBER: _ClassVar[int]
    WORKLOAD_FIELD_NUMBER: _ClassVar[int]
    MAX_REPLICAS_FIELD_NUMBER: _ClassVar[int]
    input: _request_pb2.SolveRequest
    workload: str
    max_replicas: int
    def __init__(self, input: _Optional[_Union[_request_pb2.SolveRequest, _Mapping]] = ..., workload: _Optional[str] = ..., max_replicas: _Optional[int] = ...) -> None: ...

class CapacityReport(_message.Message):
    __slots__ = ("workload", "on_existing_nodes", "within_limits", "warnings", "cut_short")
    WORKLOAD_FIELD_NUMBER: _ClassVar[int]
    ON_EXISTING_NODES_FIELD_NUMBER: _ClassVar[int]
    WITHIN_LIMITS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    CUT_SHORT_FIELD_NUMBER: _ClassVar[int]
    workload: str
    on_existing_nodes: Fit
    within_limits: Fit
    warnings: _containers.RepeatedCompositeFieldContainer[_plan_pb2.Warning]
    cut_short: bool
    def __init__(self, workload: _Optional[str] = ..., on_existing_nodes: _Optional[_Union[Fit, _Mapping]] = ..., within_limits: _Optional[_Union[Fit, _Mapping]] = ..., warnings: _Optional[_Iterable[_Union[_plan_pb2.Warning, _Mapping]]] = ..., cut_short: bool = ...) -> None: ...

class Fit(_message.Message):
    __slots__ = ("replicas", "reason", "message", "price_per_hour")
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    PRICE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    replicas: int
    reason: _plan_pb2.Reason
    message: str
    price_per_hour: float
    def __init__(self, replicas: _Optional[int] = ..., reason: _Optional[_Union[_plan_pb2.Reason, str]] = ..., message: _Optional[str] = ..., price_per_hour: _Optional[float] = ...) -> None: ...

class ExplainRequest(_message.Message):
    __slots__ = ("input", "pod")
    INPUT_FIELD_NUMBER: _ClassVar[int]
    POD_FIELD_NUMBER: _ClassVar[int]
    input: _request_pb2.SolveRequest
    pod: str
    def __init__(self, input: _Optional[_Union[_request_pb2.SolveRequest, _Mapping]] = ..., pod: _Optional[str] = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("pod", "requests", "provisioners", "nodes", "placement", "reason", "message", "warnings")
    class RequestsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    POD_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    PROVISIONERS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    pod: str
    requests: _containers.ScalarMap[str, str]
    provisioners: _containers.RepeatedCompositeFieldContainer[_plan_pb2.ProvisionerVerdict]
    nodes: _containers.RepeatedCompositeFieldContainer[_plan_pb2.NodeVerdict]
    placement: str
    reason: _plan_pb2.Reason
    message: str
    warnings: _containers.RepeatedCompositeFieldContainer[_plan_pb2.Warning]
    def __init__(self, pod: _Optional[str] = ..., requests: _Optional[_Mapping[str, str]] = ..., provisioners: _Optional[_Iterable[_Union[_plan_pb2.ProvisionerVerdict, _Mapping]]] = ..., nodes: _Optional[_Iterable[_Union[_plan_pb2.NodeVerdict, _Mapping]]] = ..., placement: _Optional[str] = ..., reason: _Optional[_Union[_plan_pb2.Reason, str]] = ..., message: _Optional[str] = ..., warnings: _Optional[_Iterable[_Union[_plan_pb2.Warning, _Mapping]]] = ...) -> None: ...
