export { Client, type CallOptions, type ClientOptions, type TlsOptions } from "./client.js";
export { StowageError } from "./error.js";
export { readManifests, request, type Manifest } from "./manifests.js";
export { part } from "./parts.js";

export * from "./gen/stowage/v1/advice_pb.js";
export * from "./gen/stowage/v1/catalogue_pb.js";
export * from "./gen/stowage/v1/consolidation_pb.js";
export * from "./gen/stowage/v1/diff_pb.js";
export * from "./gen/stowage/v1/plan_pb.js";
export * from "./gen/stowage/v1/request_pb.js";
export * from "./gen/stowage/v1/solver_pb.js";
export * from "./gen/stowage/v1/survival_pb.js";
export * from "./gen/stowage/v1/whatif_pb.js";
