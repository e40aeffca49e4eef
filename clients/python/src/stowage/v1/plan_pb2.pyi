from stowage.v1 import catalogue_pb2 as _catalogue_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Reason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REASON_UNSPECIFIED: _ClassVar[Reason]
    REASON_INSUFFICIENT_RESOURCES: _ClassVar[Reason]
    REASON_NODE_AFFINITY: _ClassVar[Reason]
    REASON_TAINT: _ClassVar[Reason]
    REASON_HOST_PORT: _ClassVar[Reason]
    REASON_VOLUME: _ClassVar[Reason]
    REASON_POD_AFFINITY: _ClassVar[Reason]
    REASON_POD_ANTI_AFFINITY: _ClassVar[Reason]
    REASON_TOPOLOGY_SPREAD: _ClassVar[Reason]
    REASON_LIMIT_REACHED: _ClassVar[Reason]
    REASON_SOLD_OUT: _ClassVar[Reason]
    REASON_MIN_VALUES: _ClassVar[Reason]
    REASON_GATED: _ClassVar[Reason]
    REASON_UNSUPPORTED: _ClassVar[Reason]
    REASON_DEADLINE: _ClassVar[Reason]
    REASON_GANG: _ClassVar[Reason]
    REASON_PLACEMENT_POLICY: _ClassVar[Reason]
    REASON_NOTHING_OFFERED: _ClassVar[Reason]
    REASON_NODE_PRESSURE: _ClassVar[Reason]
    REASON_NOT_ADMITTED: _ClassVar[Reason]
    REASON_NOT_READY: _ClassVar[Reason]
    REASON_DEVICE: _ClassVar[Reason]
REASON_UNSPECIFIED: Reason
REASON_INSUFFICIENT_RESOURCES: Reason
REASON_NODE_AFFINITY: Reason
REASON_TAINT: Reason
REASON_HOST_PORT: Reason
REASON_VOLUME: Reason
REASON_POD_AFFINITY: Reason
REASON_POD_ANTI_AFFINITY: Reason
REASON_TOPOLOGY_SPREAD: Reason
REASON_LIMIT_REACHED: Reason
REASON_SOLD_OUT: Reason
REASON_MIN_VALUES: Reason
REASON_GATED: Reason
REASON_UNSUPPORTED: Reason
REASON_DEADLINE: Reason
REASON_GANG: Reason
REASON_PLACEMENT_POLICY: Reason
REASON_NOTHING_OFFERED: Reason
REASON_NODE_PRESSURE: Reason
REASON_NOT_ADMITTED: Reason
REASON_NOT_READY: Reason
REASON_DEVICE: Reason

class Plan(_message.Message):
    __slots__ = ("nominations", "machines", "errors", "evictions", "warnings", "summary", "diagnoses", "relaxations", "injections", "headroom", "provisioners", "exposures", "workload_costs", "namespace_costs", "groups", "devices")
    NOMINATIONS_FIELD_NUMBER: _ClassVar[int]
    MACHINES_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    EVICTIONS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSES_FIELD_NUMBER: _ClassVar[int]
    RELAXATIONS_FIELD_NUMBER: _ClassVar[int]
    INJECTIONS_FIELD_NUMBER: _ClassVar[int]
    HEADROOM_FIELD_NUMBER: _ClassVar[int]
    PROVISIONERS_FIELD_NUMBER: _ClassVar[int]
    EXPOSURES_FIELD_NUMBER: _ClassVar[int]
    WORKLOAD_COSTS_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_COSTS_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    DEVICES_FIELD_NUMBER: _ClassVar[int]
    nominations: _containers.RepeatedCompositeFieldContainer[Nomination]
    machines: _containers.RepeatedCompositeFieldContainer[Machine]
    errors: _containers.RepeatedCompositeFieldContainer[PodError]
    evictions: _containers.RepeatedCompositeFieldContainer[Eviction]
    warnings: _containers.RepeatedCompositeFieldContainer[Warning]
    summary: Summary
    diagnoses: _containers.RepeatedCompositeFieldContainer[Diagnosis]
    relaxations: _containers.RepeatedCompositeFieldContainer[Relaxation]
    injections: _containers.RepeatedCompositeFieldContainer[Injection]
    headroom: _containers.RepeatedCompositeFieldContainer[HeadroomResult]
    provisioners: _containers.RepeatedCompositeFieldContainer[_catalogue_pb2.Provisioner]
    exposures: _containers.RepeatedCompositeFieldContainer[Exposure]
    workload_costs: _containers.RepeatedCompositeFieldContainer[Cost]
    namespace_costs: _containers.RepeatedCompositeFieldContainer[Cost]
    groups: _containers.RepeatedCompositeFieldContainer[GroupResize]
    devices: _containers.RepeatedCompositeFieldContainer[DeviceGrant]
    def __init__(self, nominations: _Optional[_Iterable[_Union[Nomination, _Mapping]]] = ..., machines: _Optional[_Iterable[_Union[Machine, _Mapping]]] = ..., errors: _Optional[_Iterable[_Union[PodError, _Mapping]]] = ..., evictions: _Optional[_Iterable[_Union[Eviction, _Mapping]]] = ..., warnings: _Optional[_Iterable[_Union[Warning, _Mapping]]] = ..., summary: _Optional[_Union[Summary, _Mapping]] = ..., diagnoses: _Optional[_Iterable[_Union[Diagnosis, _Mapping]]] = ..., relaxations: _Optional[_Iterable[_Union[Relaxation, _Mapping]]] = ..., injections: _Optional[_Iterable[_Union[Injection, _Mapping]]] = ..., headroom: _Optional[_Iterable[_Union[HeadroomResult, _Mapping]]] = ..., provisioners: _Optional[_Iterable[_Union[_catalogue_pb2.Provisioner, _Mapping]]] = ..., exposures: _Optional[_Iterable[_Union[Exposure, _Mapping]]] = ..., workload_costs: _Optional[_Iterable[_Union[Cost, _Mapping]]] = ..., namespace_costs: _Optional[_Iterable[_Union[Cost, _Mapping]]] = ..., groups: _Optional[_Iterable[_Union[GroupResize, _Mapping]]] = ..., devices: _Optional[_Iterable[_Union[DeviceGrant, _Mapping]]] = ...) -> None: ...

class DeviceGrant(_message.Message):
    __slots__ = ("pod", "claim", "request", "driver", "pool", "device")
    POD_FIELD_NUMBER: _ClassVar[int]
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    DRIVER_FIELD_NUMBER: _ClassVar[int]
    POOL_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    pod: str
    claim: str
    request: str
    driver: str
    pool: str
    device: str
    def __init__(self, pod: _Optional[str] = ..., claim: _Optional[str] = ..., request: _Optional[str] = ..., driver: _Optional[str] = ..., pool: _Optional[str] = ..., device: _Optional[str] = ...) -> None: ...

class GroupResize(_message.Message):
    __slots__ = ("name", "id", "from_size", "to_size", "min_size", "max_size")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    FROM_SIZE_FIELD_NUMBER: _ClassVar[int]
    TO_SIZE_FIELD_NUMBER: _ClassVar[int]
    MIN_SIZE_FIELD_NUMBER: _ClassVar[int]
    MAX_SIZE_FIELD_NUMBER: _ClassVar[int]
    name: str
    id: str
    from_size: int
    to_size: int
    min_size: int
    max_size: int
    def __init__(self, name: _Optional[str] = ..., id: _Optional[str] = ..., from_size: _Optional[int] = ..., to_size: _Optional[int] = ..., min_size: _Optional[int] = ..., max_size: _Optional[int] = ...) -> None: ...

class Cost(_message.Message):
    __slots__ = ("namespace", "workload", "pods", "price_per_hour")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    WORKLOAD_FIELD_NUMBER: _ClassVar[int]
    PODS_FIELD_NUMBER: _ClassVar[int]
    PRICE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    workload: str
    pods: int
    price_per_hour: float
    def __init__(self, namespace: _Optional[str] = ..., workload: _Optional[str] = ..., pods: _Optional[int] = ..., price_per_hour: _Optional[float] = ...) -> None: ...

class Nomination(_message.Message):
    __slots__ = ("node", "pods", "workloads")
    NODE_FIELD_NUMBER: _ClassVar[int]
    PODS_FIELD_NUMBER: _ClassVar[int]
    WORKLOADS_FIELD_NUMBER: _ClassVar[int]
    node: str
    pods: _containers.RepeatedScalarFieldContainer[str]
    workloads: _containers.RepeatedCompositeFieldContainer[WorkloadShare]
    def __init__(self, node: _Optional[str] = ..., pods: _Optional[_Iterable[str]] = ..., workloads: _Optional[_Iterable[_Union[WorkloadShare, _Mapping]]] = ...) -> None: ...

class Machine(_message.Message):
    __slots__ = ("name", "provisioner", "instance_type", "zone", "capacity_type", "price_per_hour", "labels", "pods", "alternatives", "allocatable", "requested", "workloads", "headroom_only")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class AllocatableEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class RequestedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROVISIONER_FIELD_NUMBER: _ClassVar[int]
    INSTANCE_TYPE_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
    CAPACITY_TYPE_FIELD_NUMBER: _ClassVar[int]
    PRICE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    PODS_FIELD_NUMBER: _ClassVar[int]
    ALTERNATIVES_FIELD_NUMBER: _ClassVar[int]
    ALLOCATABLE_FIELD_NUMBER: _ClassVar[int]
    REQUESTED_FIELD_NUMBER: _ClassVar[int]
    WORKLOADS_FIELD_NUMBER: _ClassVar[int]
    HEADROOM_ONLY_FIELD_NUMBER: _ClassVar[int]
    name: str
    provisioner: str
    instance_type: str
    zone: str
    capacity_type: str
    price_per_hour: float
    labels: _containers.ScalarMap[str, str]
    pods: _containers.RepeatedScalarFieldContainer[str]
    alternatives: _containers.RepeatedCompositeFieldContainer[Alternative]
    allocatable: _containers.ScalarMap[str, str]
    requested: _containers.ScalarMap[str, str]
    workloads: _containers.RepeatedCompositeFieldContainer[WorkloadShare]
    headroom_only: bool
    def __init__(self, name: _Optional[str] = ..., provisioner: _Optional[str] = ..., instance_type: _Optional[str] = ..., zone: _Optional[str] = ..., capacity_type: _Optional[str] = ..., price_per_hour: _Optional[float] = ..., labels: _Optional[_Mapping[str, str]] = ..., pods: _Optional[_Iterable[str]] = ..., alternatives: _Optional[_Iterable[_Union[Alternative, _Mapping]]] = ..., allocatable: _Optional[_Mapping[str, str]] = ..., requested: _Optional[_Mapping[str, str]] = ..., workloads: _Optional[_Iterable[_Union[WorkloadShare, _Mapping]]] = ..., headroom_only: bool = ...) -> None: ...

class Alternative(_message.Message):
    __slots__ = ("instance_type", "capacity_type", "price_per_hour")
    INSTANCE_TYPE_FIELD_NUMBER: _ClassVar[int]
    CAPACITY_TYPE_FIELD_NUMBER: _ClassVar[int]
    PRICE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    instance_type: str
    capacity_type: str
    price_per_hour: float
    def __init__(self, instance_type: _Optional[str] = ..., capacity_type: _Optional[str] = ..., price_per_hour: _Optional[float] = ...) -> None: ...

class WorkloadShare(_message.Message):
    __slots__ = ("namespace", "name", "id", "pods", "requests")
    class RequestsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    PODS_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    id: str
    pods: int
    requests: _containers.ScalarMap[str, str]
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., id: _Optional[str] = ..., pods: _Optional[int] = ..., requests: _Optional[_Mapping[str, str]] = ...) -> None: ...

class PodError(_message.Message):
    __slots__ = ("pod", "reason", "message", "diagnosis")
    POD_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSIS_FIELD_NUMBER: _ClassVar[int]
    pod: str
    reason: Reason
    message: str
    diagnosis: int
    def __init__(self, pod: _Optional[str] = ..., reason: _Optional[_Union[Reason, str]] = ..., message: _Optional[str] = ..., diagnosis: _Optional[int] = ...) -> None: ...

class Diagnosis(_message.Message):
    __slots__ = ("id", "pods", "provisioners", "nodes")
    ID_FIELD_NUMBER: _ClassVar[int]
    PODS_FIELD_NUMBER: _ClassVar[int]
    PROVISIONERS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    id: int
    pods: int
    provisioners: _containers.RepeatedCompositeFieldContainer[ProvisionerVerdict]
    nodes: _containers.RepeatedCompositeFieldContainer[NodeVerdict]
    def __init__(self, id: _Optional[int] = ..., pods: _Optional[int] = ..., provisioners: _Optional[_Iterable[_Union[ProvisionerVerdict, _Mapping]]] = ..., nodes: _Optional[_Iterable[_Union[NodeVerdict, _Mapping]]] = ...) -> None: ...

class ProvisionerVerdict(_message.Message):
    __slots__ = ("provisioner", "reason", "message")
    PROVISIONER_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    provisioner: str
    reason: Reason
    message: str
    def __init__(self, provisioner: _Optional[str] = ..., reason: _Optional[_Union[Reason, str]] = ..., message: _Optional[str] = ...) -> None: ...

class NodeVerdict(_message.Message):
    __slots__ = ("reason", "message", "count", "nodes")
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    reason: Reason
    message: str
    count: int
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, reason: _Optional[_Union[Reason, str]] = ..., message: _Optional[str] = ..., count: _Optional[int] = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class Eviction(_message.Message):
    __slots__ = ("pod", "node")
    POD_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    pod: str
    node: str
    def __init__(self, pod: _Optional[str] = ..., node: _Optional[str] = ...) -> None: ...

class Warning(_message.Message):
    __slots__ = ("code", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class Relaxation(_message.Message):
    __slots__ = ("pod", "preferences")
    POD_FIELD_NUMBER: _ClassVar[int]
    PREFERENCES_FIELD_NUMBER: _ClassVar[int]
    pod: str
    preferences: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, pod: _Optional[str] = ..., preferences: _Optional[_Iterable[str]] = ...) -> None: ...

class Injection(_message.Message):
    __slots__ = ("controller", "pods")
    CONTROLLER_FIELD_NUMBER: _ClassVar[int]
    PODS_FIELD_NUMBER: _ClassVar[int]
    controller: str
    pods: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, controller: _Optional[str] = ..., pods: _Optional[_Iterable[str]] = ...) -> None: ...

class HeadroomResult(_message.Message):
    __slots__ = ("name", "wanted", "placed", "message")
    NAME_FIELD_NUMBER: _ClassVar[int]
    WANTED_FIELD_NUMBER: _ClassVar[int]
    PLACED_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    name: str
    wanted: int
    placed: int
    message: str
    def __init__(self, name: _Optional[str] = ..., wanted: _Optional[int] = ..., placed: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class Exposure(_message.Message):
    __slots__ = ("namespace", "name", "replicas", "machine", "zone", "spot_only")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    MACHINE_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
    SPOT_ONLY_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    replicas: int
    machine: str
    zone: str
    spot_only: bool
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., replicas: _Optional[int] = ..., machine: _Optional[str] = ..., zone: _Optional[str] = ..., spot_only: bool = ...) -> None: ...

class ExposureCounts(_message.Message):
    __slots__ = ("single", "replicated", "one_machine", "one_zone", "spot_only")
    SINGLE_FIELD_NUMBER: _ClassVar[int]
    REPLICATED_FIELD_NUMBER: _ClassVar[int]
    ONE_MACHINE_FIELD_NUMBER: _ClassVar[int]
    ONE_ZONE_FIELD_NUMBER: _ClassVar[int]
    SPOT_ONLY_FIELD_NUMBER: _ClassVar[int]
    single: int
    replicated: int
    one_machine: int
    one_zone: int
    spot_only: int
    def __init__(self, single: _Optional[int] = ..., replicated: _Optional[int] = ..., one_machine: _Optional[int] = ..., one_zone: _Optional[int] = ..., spot_only: _Optional[int] = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ("price_per_hour", "lower_bound_per_hour", "headroom_price_per_hour", "cut_short", "pods_nominated", "pods_on_machines", "pods_unplaced", "machines", "exposure", "max_share_price_per_hour")
    PRICE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    LOWER_BOUND_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    HEADROOM_PRICE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    CUT_SHORT_FIELD_NUMBER: _ClassVar[int]
    PODS_NOMINATED_FIELD_NUMBER: _ClassVar[int]
    PODS_ON_MACHINES_FIELD_NUMBER: _ClassVar[int]
    PODS_UNPLACED_FIELD_NUMBER: _ClassVar[int]
    MACHINES_FIELD_NUMBER: _ClassVar[int]
    EXPOSURE_FIELD_NUMBER: _ClassVar[int]
    MAX_SHARE_PRICE_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    price_per_hour: float
    lower_bound_per_hour: float
    headroom_price_per_hour: float
    cut_short: bool
    pods_nominated: int
    pods_on_machines: int
    pods_unplaced: int
    machines: int
    exposure: ExposureCounts
    max_share_price_per_hour: float
    def __init__(self, price_per_hour: _Optional[float] = ..., lower_bound_per_hour: _Optional[float] = ..., headroom_price_per_hour: _Optional[float] = ..., cut_short: bool = ..., pods_nominated: _Optional[int] = ..., pods_on_machines: _Optional[int] = ..., pods_unplaced: _Optional[int] = ..., machines: _Optional[int] = ..., exposure: _Optional[_Union[ExposureCounts, _Mapping]] = ..., max_share_price_per_hour: _Optional[float] = ...) -> None: ...
