"""Client for stowage, the Kubernetes scheduling service. The API's other messages are in stowage.v1."""

from stowage._client import TLS, Client, Error
from stowage._manifests import Manifest, request
from stowage._parts import part
from stowage.v1.advice_pb2 import Advice
from stowage.v1.consolidation_pb2 import Consolidation
from stowage.v1.diff_pb2 import DiffReport
from stowage.v1.plan_pb2 import Plan
from stowage.v1.request_pb2 import Options, Part, Reference, SolveRequest
from stowage.v1.survival_pb2 import SurvivalReport
from stowage.v1.whatif_pb2 import CapacityReport, Explanation

__all__ = [
    "TLS",
    "Advice",
    "CapacityReport",
    "Client",
    "Consolidation",
    "DiffReport",
    "Error",
    "Explanation",
    "Manifest",
    "Options",
    "Part",
    "Plan",
    "Reference",
    "SolveRequest",
    "SurvivalReport",
    "part",
    "request",
]
