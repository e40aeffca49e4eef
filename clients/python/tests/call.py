"""Carries out one job of test/clients, and prints each outcome as a line of JSON."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

from google.protobuf.json_format import MessageToDict

import stowage


def models(path: Path) -> Iterator[stowage.Manifest]:
    """Yield the file's objects as the Kubernetes client gives a list's items: typed, and without their kinds."""
    import yaml
    from kubernetes import client

    for document in yaml.safe_load_all(path.read_text()):
        model = document["apiVersion"].rpartition("/")[2].upper() + document["kind"]
        if hasattr(client, model):
            del document["apiVersion"], document["kind"]
            document = client.ApiClient().deserialize(SimpleNamespace(data=json.dumps(document)), model)
        yield document


def main() -> None:
    job = json.loads(sys.argv[1])
    pem = {name: Path(job[name]).read_bytes() for name in ("ca", "cert", "key") if name in job}
    tls = stowage.TLS(server_name="stowage.test", **pem) if pem else None
    path = Path(job["path"])
    request = stowage.request(*models(path)) if job["asModels"] else stowage.request(path)
    if job["asParts"]:
        request = stowage.SolveRequest(parts=[stowage.part(stowage.request(o)) for o in request.objects])
    arguments: list[object] = [request]
    if job["subject"]:
        arguments.append(job["subject"])
    sides = {"before": "", "after": Path(job["after"])} if job["after"] else {}
    with stowage.Client(job["addresses"], tls=tls, token=job.get("token")) as client:
        for _ in range(job["calls"]):
            try:
                reply = getattr(client, job["method"])(*arguments, **sides, timeout=job["timeoutMs"] / 1000)
                print(json.dumps({"reply": MessageToDict(reply)}))
            except stowage.Error as error:
                print(json.dumps({"code": error.code.value[0], "message": str(error)}))


if __name__ == "__main__":
    main()
