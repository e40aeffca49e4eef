from stowage.v1 import advice_pb2 as _advice_pb2
from stowage.v1 import consolidation_pb2 as _consolidation_pb2
from stowage.v1 import diff_pb2 as _diff_pb2
from stowage.v1 import plan_pb2 as _plan_pb2
from stowage.v1 import request_pb2 as _request_pb2
from stowage.v1 import survival_pb2 as _survival_pb2
from stowage.v1 import whatif_pb2 as _whatif_pb2
from google.protobuf import descriptor as _descriptor
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor
