import { createHash } from "node:crypto";

import { create, toBinary, type MessageInitShape } from "@bufbuild/protobuf";
import type { Metadata } from "@grpc/grpc-js";

import { PartSchema, SolveRequestSchema, type Part, type SolveRequest } from "./gen/stowage/v1/request_pb.js";

const mostLacked = 1024;

/** Makes a part of a request's objects, provisioners, instance types and removals, for the `parts` of many others. */
export function part(objects: MessageInitShape<typeof SolveRequestSchema>): Part {
  const content = toBinary(SolveRequestSchema, create(SolveRequestSchema, objects));
  return create(PartSchema, { digest: createHash("sha256").update(content).digest("hex"), content });
}

/** A request of any method. */
export type AnyRequest = SolveRequest | { input?: SolveRequest };

export function partsOf(request: AnyRequest): Part[] {
  return "parts" in request ? request.parts : (request.input?.parts ?? []);
}

/** Returns the request with only the digests of the parts before one. */
export function withContentFrom<R extends AnyRequest>(request: R, first: number): R {
  if ("parts" in request) {
    return { ...request, parts: request.parts.map((p, i) => (p.digest && i < first ? create(PartSchema, { digest: p.digest }) : p)) };
  }
  return { ...request, input: request.input && withContentFrom(request.input, first) };
}

/**
 * The parts that the last replica to be asked did not hold. They are sent until one does: the replica
 * that lacked them need not be the one that gets the next attempt.
 */
export class LackedParts {
  readonly #digests = new Set<string>();

  /** Returns the first part whose content is to be sent. */
  first(parts: readonly Part[]): number {
    const at = parts.findIndex((p) => this.#digests.has(p.digest));
    return at < 0 ? parts.length : at;
  }

  /** Notes and returns how many of the parts a reply's trailers say were held. */
  learn(parts: readonly Part[], trailers: Metadata): number {
    const said = String(trailers.get("stowage-parts-held")[0]);
    if (!/^\d+$/.test(said)) {
      return parts.length;
    }
    if (this.#digests.size >= mostLacked) {
      this.#digests.clear();
    }
    for (const [i, { digest }] of parts.entries()) {
      if (digest && i >= Number(said)) {
        this.#digests.add(digest);
      } else {
        this.#digests.delete(digest);
      }
    }
    return Number(said);
  }
}
