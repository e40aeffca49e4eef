"""Turns files, text and the Kubernetes client's objects into a request."""

import datetime
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from stowage.v1.request_pb2 import Object, Options, SolveRequest

Manifest: TypeAlias = str | bytes | os.PathLike[str] | Mapping[str, Any] | Object | Any
"""YAML or JSON text, a file's bytes, the Path of a file or folder, a dict as kubectl would print it, an
object or list from the `kubernetes` package (which has no types), or the API's own Object."""

# The API server leaves apiVersion and kind out of a list's items, so a model's class must stand in.
_GROUPS = {
    "DaemonSet": "apps/",
    "Deployment": "apps/",
    "ReplicaSet": "apps/",
    "StatefulSet": "apps/",
    "CronJob": "batch/",
    "Job": "batch/",
    "HorizontalPodAutoscaler": "autoscaling/",
    "RuntimeClass": "node.k8s.io/",
    "PodDisruptionBudget": "policy/",
    "PriorityClass": "scheduling.k8s.io/",
    "CSIDriver": "storage.k8s.io/",
    "CSIStorageCapacity": "storage.k8s.io/",
    "CSINode": "storage.k8s.io/",
    "DeviceClass": "resource.k8s.io/",
    "DeviceTaintRule": "resource.k8s.io/",
    "ResourceClaim": "resource.k8s.io/",
    "ResourceClaimTemplate": "resource.k8s.io/",
    "ResourceSlice": "resource.k8s.io/",
    "StorageClass": "storage.k8s.io/",
}


def request(*manifests: Manifest, options: Options | None = None) -> SolveRequest:
    """Build a request from manifests. Its other fields can be filled in afterwards."""
    return SolveRequest(objects=objects(manifests), options=options)


def objects(manifests: Manifest) -> list[Object]:
    """Encode a manifest, or a list of them."""
    several = manifests if isinstance(manifests, list | tuple) else [manifests]
    return [o for manifest in several for o in _objects(manifest)]


def _objects(manifest: Manifest) -> Iterator[Object]:
    if isinstance(manifest, Object):
        yield manifest
    elif isinstance(manifest, str):
        yield Object(text=manifest)
    elif isinstance(manifest, bytes):
        yield Object(file=manifest)
    elif isinstance(manifest, os.PathLike):
        path = Path(manifest)
        files = list(_files_under(path)) if path.is_dir() else [path]
        if not files:
            raise FileNotFoundError(f"{path}: the folder holds no .yaml, .yml or .json file")
        for file in files:
            yield Object(file=file.read_bytes(), source=str(file))
    else:
        encoded = Object(text=json.dumps(manifest, default=_plain, separators=(",", ":")))
        if model := re.fullmatch(r"V([12])([A-Z]\w+)", type(manifest).__name__):
            encoded.kind = model[2]
            encoded.api_version = _GROUPS.get(encoded.kind.removesuffix("List"), "") + "v" + model[1]
        yield encoded


def _files_under(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _files_under(entry)
        elif re.search(r"\.(ya?ml|json)(\.gz)?$", entry.name, re.IGNORECASE):
            yield entry


def _plain(value: Any) -> object:
    """Convert what JSON has no form for. A model's own to_dict() is no use, as it keeps Python's field names."""
    if isinstance(value, datetime.datetime):
        return (value if value.tzinfo else value.replace(tzinfo=datetime.timezone.utc)).isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    names = getattr(type(value), "attribute_map", None)
    if names is None:
        raise TypeError(f"a {type(value).__name__} is no part of a manifest")
    return {name: field for attribute, name in names.items() if (field := getattr(value, attribute)) is not None}
