import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";

import { create, isMessage, type MessageInitShape } from "@bufbuild/protobuf";

import { ObjectSchema, SolveRequestSchema } from "./gen/stowage/v1/request_pb.js";
import type { Object$, OptionsSchema, SolveRequest } from "./gen/stowage/v1/request_pb.js";

/**
 * YAML or JSON text, a file's bytes, a plain object as kubectl would print it, an object or list
 * from `@kubernetes/client-node`, or what {@link readManifests} returns.
 */
export type Manifest = string | Uint8Array | object;

// The API server leaves apiVersion and kind out of a list's items, so a model's class must stand in.
const groups: Partial<Record<string, string>> = {
  DaemonSet: "apps/",
  Deployment: "apps/",
  ReplicaSet: "apps/",
  StatefulSet: "apps/",
  CronJob: "batch/",
  Job: "batch/",
  HorizontalPodAutoscaler: "autoscaling/",
  RuntimeClass: "node.k8s.io/",
  PodDisruptionBudget: "policy/",
  PriorityClass: "scheduling.k8s.io/",
  CSIDriver: "storage.k8s.io/",
  CSIStorageCapacity: "storage.k8s.io/",
  CSINode: "storage.k8s.io/",
  DeviceClass: "resource.k8s.io/",
  DeviceTaintRule: "resource.k8s.io/",
  ResourceClaim: "resource.k8s.io/",
  ResourceClaimTemplate: "resource.k8s.io/",
  ResourceSlice: "resource.k8s.io/",
  StorageClass: "storage.k8s.io/",
};

/** Builds a request from manifests. Its other fields can be filled in afterwards. */
export function request(manifests: readonly Manifest[], options?: MessageInitShape<typeof OptionsSchema>): SolveRequest {
  return create(SolveRequestSchema, { objects: manifests.map(toObject), options });
}

/** Reads files, and the YAML and JSON files under folders, as `stowage solve -f` does. */
export async function readManifests(...paths: string[]): Promise<Object$[]> {
  const objects: Object$[] = [];
  for (const path of paths) {
    const files = (await stat(path)).isDirectory() ? await filesUnder(path) : [path];
    if (files.length === 0) {
      throw new Error(`${path}: the folder holds no .yaml, .yml or .json file`);
    }
    for (const source of files) {
      objects.push(create(ObjectSchema, { source, form: { case: "file", value: await readFile(source) } }));
    }
  }
  return objects;
}

async function filesUnder(folder: string): Promise<string[]> {
  const files: string[] = [];
  for (const name of (await readdir(folder)).filter((name) => !name.startsWith("."))) {
    const path = join(folder, name);
    if ((await stat(path)).isDirectory()) {
      files.push(...(await filesUnder(path)));
    } else if (/\.(ya?ml|json)(\.gz)?$/i.test(name)) {
      files.push(path);
    }
  }
  return files.sort();
}

function toObject(manifest: Manifest): Object$ {
  if (isMessage(manifest, ObjectSchema)) {
    return manifest;
  }
  if (typeof manifest === "string") {
    return create(ObjectSchema, { form: { case: "text", value: manifest } });
  }
  if (manifest instanceof Uint8Array) {
    return create(ObjectSchema, { form: { case: "file", value: manifest } });
  }
  const [, version = "", kind] = /^V([12])([A-Z]\w+)$/.exec((manifest.constructor as { name: string } | undefined)?.name ?? "") ?? [];
  return create(ObjectSchema, {
    form: { case: "text", value: JSON.stringify(manifest, restoreNames) },
    ...(kind && { kind, apiVersion: `${groups[kind.replace(/List$/, "")] ?? ""}v${version}` }),
  });
}

// The Kubernetes client puts "_" before field names that are reserved words, such as a LimitRange's "default".
function restoreNames(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || !("_default" in value || "_continue" in value)) {
    return value;
  }
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key.replace(/^_/, ""), field]));
}
