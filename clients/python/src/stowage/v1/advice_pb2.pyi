from stowage.v1 import catalogue_pb2 as _catalogue_pb2
from stowage.v1 import plan_pb2 as _plan_pb2
from stowage.v1 import request_pb2 as _request_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AdviseRequest(_message.Message):
    __slots__ = ("input", "max_types", "capacity_type")
    INPUT_FIELD_NUMBER: _ClassVar[int]
    MAX_TYPES_FIELD_NUMBER: _ClassVar[int]
    CAPACITY_TYPE_FIELD_NUMBER: _ClassVar[int]
    input: _request_pb2.SolveRequest
    max_types: int
    capacity_type: str
    def __init__(self, input: _Optional[_Union[_request_pb2.SolveRequest, _Mapping]] = ..., max_types: _Optional[int] = ..., capacity_type: _Optional[str] = ...) -> None: ...

class Advice(_message.Message):
    __slots__ = ("groups", "current_per_hour", "repacked_per_hour", "advised_per_hour", "any_type_per_hour", "pods_unplaced", "warnings", "cut_short", "pods_unplaced_now")
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    CURRENT_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    REPACKED_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    ADVISED_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    ANY_TYPE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    PODS_UNPLACED_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    CUT_SHORT_FIELD_NUMBER: _ClassVar[int]
    PODS_UNPLACED_NOW_FIELD_NUMBER: _ClassVar[int]
    groups: _containers.RepeatedCompositeFieldContainer[AdvisedGroup]
    current_per_hour: float
    repacked_per_hour: float
    advised_per_hour: float
    any_type_per_hour: float
    pods_unplaced: int
    warnings: _containers.RepeatedCompositeFieldContainer[_plan_pb2.Warning]
    cut_short: bool
    pods_unplaced_now: int
    def __init__(self, groups: _Optional[_Iterable[_Union[AdvisedGroup, _Mapping]]] = ..., current_per_hour: _Optional[float] = ..., repacked_per_hour: _Optional[float] = ..., advised_per_hour: _Optional[float] = ..., any_type_per_hour: _Optional[float] = ..., pods_unplaced: _Optional[int] = ..., warnings: _Optional[_Iterable[_Union[_plan_pb2.Warning, _Mapping]]] = ..., cut_short: bool = ..., pods_unplaced_now: _Optional[int] = ...) -> None: ...

class AdvisedGroup(_message.Message):
    __slots__ = ("instance_type", "zone", "capacity_type", "size", "price_per_hour", "labels", "taints")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    INSTANCE_TYPE_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
    CAPACITY_TYPE_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    PRICE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    TAINTS_FIELD_NUMBER: _ClassVar[int]
    instance_type: str
    zone: str
    capacity_type: str
    size: int
    price_per_hour: float
    labels: _containers.ScalarMap[str, str]
    taints: _containers.RepeatedCompositeFieldContainer[_catalogue_pb2.Taint]
    def __init__(self, instance_type: _Optional[str] = ..., zone: _Optional[str] = ..., capacity_type: _Optional[str] = ..., size: _Optional[int] = ..., price_per_hour: _Optional[float] = ..., labels: _Optional[_Mapping[str, str]] = ..., taints: _Optional[_Iterable[_Union[_catalogue_pb2.Taint, _Mapping]]] = ...) -> None: ...
