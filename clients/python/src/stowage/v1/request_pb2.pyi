from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from stowage.v1 import catalogue_pb2 as _catalogue_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Replicas(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REPLICAS_UNSPECIFIED: _ClassVar[Replicas]
    REPLICAS_CURRENT: _ClassVar[Replicas]
    REPLICAS_MIN: _ClassVar[Replicas]
    REPLICAS_MAX: _ClassVar[Replicas]

class Effort(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EFFORT_UNSPECIFIED: _ClassVar[Effort]
    EFFORT_FAST: _ClassVar[Effort]
    EFFORT_DEFAULT: _ClassVar[Effort]
    EFFORT_THOROUGH: _ClassVar[Effort]
REPLICAS_UNSPECIFIED: Replicas
REPLICAS_CURRENT: Replicas
REPLICAS_MIN: Replicas
REPLICAS_MAX: Replicas
EFFORT_UNSPECIFIED: Effort
EFFORT_FAST: Effort
EFFORT_DEFAULT: Effort
EFFORT_THOROUGH: Effort

class SolveRequest(_message.Message):
    __slots__ = ("nodes", "pods", "daemon_sets", "objects", "provisioners", "instance_types", "options", "parts", "removed")
    NODES_FIELD_NUMBER: _ClassVar[int]
    PODS_FIELD_NUMBER: _ClassVar[int]
    DAEMON_SETS_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    PROVISIONERS_FIELD_NUMBER: _ClassVar[int]
    INSTANCE_TYPES_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[Object]
    pods: _containers.RepeatedCompositeFieldContainer[Object]
    daemon_sets: _containers.RepeatedCompositeFieldContainer[Object]
    objects: _containers.RepeatedCompositeFieldContainer[Object]
    provisioners: _containers.RepeatedCompositeFieldContainer[_catalogue_pb2.Provisioner]
    instance_types: _containers.RepeatedCompositeFieldContainer[_catalogue_pb2.InstanceType]
    options: Options
    parts: _containers.RepeatedCompositeFieldContainer[Part]
    removed: _containers.RepeatedCompositeFieldContainer[Reference]
    def __init__(self, nodes: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., pods: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., daemon_sets: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., objects: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., provisioners: _Optional[_Iterable[_Union[_catalogue_pb2.Provisioner, _Mapping]]] = ..., instance_types: _Optional[_Iterable[_Union[_catalogue_pb2.InstanceType, _Mapping]]] = ..., options: _Optional[_Union[Options, _Mapping]] = ..., parts: _Optional[_Iterable[_Union[Part, _Mapping]]] = ..., removed: _Optional[_Iterable[_Union[Reference, _Mapping]]] = ...) -> None: ...

class Part(_message.Message):
    __slots__ = ("digest", "content", "name")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    digest: str
    content: bytes
    name: str
    def __init__(self, digest: _Optional[str] = ..., content: _Optional[bytes] = ..., name: _Optional[str] = ...) -> None: ...

class Reference(_message.Message):
    __slots__ = ("api_version", "kind", "namespace", "name")
    API_VERSION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    api_version: str
    kind: str
    namespace: str
    name: str
    def __init__(self, api_version: _Optional[str] = ..., kind: _Optional[str] = ..., namespace: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class Object(_message.Message):
    __slots__ = ("protobuf", "json", "text", "file", "api_version", "kind", "source", "copies", "overlay")
    PROTOBUF_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    API_VERSION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    COPIES_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    protobuf: bytes
    json: _struct_pb2.Struct
    text: str
    file: bytes
    api_version: str
    kind: str
    source: str
    copies: _containers.RepeatedCompositeFieldContainer[Copy]
    overlay: bool
    def __init__(self, protobuf: _Optional[bytes] = ..., json: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., text: _Optional[str] = ..., file: _Optional[bytes] = ..., api_version: _Optional[str] = ..., kind: _Optional[str] = ..., source: _Optional[str] = ..., copies: _Optional[_Iterable[_Union[Copy, _Mapping]]] = ..., overlay: bool = ...) -> None: ...

class Copy(_message.Message):
    __slots__ = ("name", "node_name", "created", "started")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODE_NAME_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    STARTED_FIELD_NUMBER: _ClassVar[int]
    name: str
    node_name: str
    created: int
    started: int
    def __init__(self, name: _Optional[str] = ..., node_name: _Optional[str] = ..., created: _Optional[int] = ..., started: _Optional[int] = ...) -> None: ...

class Options(_message.Message):
    __slots__ = ("effort", "timeout", "drain", "drain_selectors", "ignore_preferences", "preempt", "check_memory_pressure", "check_disk_pressure", "check_pid_pressure", "injection", "allow_sample_catalogue", "strict", "headroom", "unsteered", "now", "no_spread", "max_shares", "outage", "outage_selectors", "replicas", "cron_jobs")
    EFFORT_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    DRAIN_FIELD_NUMBER: _ClassVar[int]
    DRAIN_SELECTORS_FIELD_NUMBER: _ClassVar[int]
    IGNORE_PREFERENCES_FIELD_NUMBER: _ClassVar[int]
    PREEMPT_FIELD_NUMBER: _ClassVar[int]
    CHECK_MEMORY_PRESSURE_FIELD_NUMBER: _ClassVar[int]
    CHECK_DISK_PRESSURE_FIELD_NUMBER: _ClassVar[int]
    CHECK_PID_PRESSURE_FIELD_NUMBER: _ClassVar[int]
    INJECTION_FIELD_NUMBER: _ClassVar[int]
    ALLOW_SAMPLE_CATALOGUE_FIELD_NUMBER: _ClassVar[int]
    STRICT_FIELD_NUMBER: _ClassVar[int]
    HEADROOM_FIELD_NUMBER: _ClassVar[int]
    UNSTEERED_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    NO_SPREAD_FIELD_NUMBER: _ClassVar[int]
    MAX_SHARES_FIELD_NUMBER: _ClassVar[int]
    OUTAGE_FIELD_NUMBER: _ClassVar[int]
    OUTAGE_SELECTORS_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    CRON_JOBS_FIELD_NUMBER: _ClassVar[int]
    effort: Effort
    timeout: _duration_pb2.Duration
    drain: _containers.RepeatedScalarFieldContainer[str]
    drain_selectors: _containers.RepeatedScalarFieldContainer[str]
    ignore_preferences: bool
    preempt: bool
    check_memory_pressure: bool
    check_disk_pressure: bool
    check_pid_pressure: bool
    injection: InjectionOptions
    allow_sample_catalogue: bool
    strict: bool
    headroom: _containers.RepeatedCompositeFieldContainer[Headroom]
    unsteered: bool
    now: _timestamp_pb2.Timestamp
    no_spread: bool
    max_shares: _containers.RepeatedCompositeFieldContainer[MaxShare]
    outage: _containers.RepeatedScalarFieldContainer[str]
    outage_selectors: _containers.RepeatedScalarFieldContainer[str]
    replicas: Replicas
    cron_jobs: bool
    def __init__(self, effort: _Optional[_Union[Effort, str]] = ..., timeout: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., drain: _Optional[_Iterable[str]] = ..., drain_selectors: _Optional[_Iterable[str]] = ..., ignore_preferences: bool = ..., preempt: bool = ..., check_memory_pressure: bool = ..., check_disk_pressure: bool = ..., check_pid_pressure: bool = ..., injection: _Optional[_Union[InjectionOptions, _Mapping]] = ..., allow_sample_catalogue: bool = ..., strict: bool = ..., headroom: _Optional[_Iterable[_Union[Headroom, _Mapping]]] = ..., unsteered: bool = ..., now: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., no_spread: bool = ..., max_shares: _Optional[_Iterable[_Union[MaxShare, _Mapping]]] = ..., outage: _Optional[_Iterable[str]] = ..., outage_selectors: _Optional[_Iterable[str]] = ..., replicas: _Optional[_Union[Replicas, str]] = ..., cron_jobs: bool = ...) -> None: ...

class MaxShare(_message.Message):
    __slots__ = ("key", "percent")
    KEY_FIELD_NUMBER: _ClassVar[int]
    PERCENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    percent: float
    def __init__(self, key: _Optional[str] = ..., percent: _Optional[float] = ...) -> None: ...

class InjectionOptions(_message.Message):
    __slots__ = ("disabled", "max_pods", "skip_controllers")
    DISABLED_FIELD_NUMBER: _ClassVar[int]
    MAX_PODS_FIELD_NUMBER: _ClassVar[int]
    SKIP_CONTROLLERS_FIELD_NUMBER: _ClassVar[int]
    disabled: bool
    max_pods: int
    skip_controllers: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, disabled: bool = ..., max_pods: _Optional[int] = ..., skip_controllers: _Optional[_Iterable[str]] = ...) -> None: ...

class Headroom(_message.Message):
    __slots__ = ("name", "replicas", "requests", "like")
    class RequestsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    LIKE_FIELD_NUMBER: _ClassVar[int]
    name: str
    replicas: int
    requests: _containers.ScalarMap[str, str]
    like: str
    def __init__(self, name: _Optional[str] = ..., replicas: _Optional[int] = ..., requests: _Optional[_Mapping[str, str]] = ..., like: _Optional[str] = ...) -> None: ...
