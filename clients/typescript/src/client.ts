import { setTimeout as sleep } from "node:timers/promises";

import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { DescMessage, DescMethod, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";

import { StowageError } from "./error.js";
import type { Advice } from "./gen/stowage/v1/advice_pb.js";
import type { Consolidation } from "./gen/stowage/v1/consolidation_pb.js";
import type { DiffReport } from "./gen/stowage/v1/diff_pb.js";
import type { Plan } from "./gen/stowage/v1/plan_pb.js";
import { SolverService, WhatIfService } from "./gen/stowage/v1/solver_pb.js";
import type { SurvivalReport } from "./gen/stowage/v1/survival_pb.js";
import type { CapacityReport, Explanation } from "./gen/stowage/v1/whatif_pb.js";
import { LackedParts, partsOf, withContentFrom, type AnyRequest } from "./parts.js";
import { retryDelayMs } from "./retry.js";

/** How to reach servers that use TLS. Certificates and keys are PEM. */
export interface TlsOptions {
  /** The authorities to trust. The default is Node's own list. */
  ca?: Buffer;
  /** A client certificate, for mutual TLS. */
  cert?: Buffer;
  /** The key of `cert`. */
  key?: Buffer;
  /** The name to expect in the server's certificate, if it is not the address's. */
  serverName?: string;
}

export interface ClientOptions {
  /** Without this the connection is plain text. `{}` is TLS with every default. */
  tls?: TlsOptions;
  /** A bearer token, or a function that is asked for the current one before each attempt. */
  token?: string | (() => string | Promise<string>);
  /** Allow the token to leave this machine without TLS, as under a service mesh. */
  allowPlaintextToken?: boolean;
  /** The most attempts at one call. The default is 6. */
  maxAttempts?: number;
}

export interface CallOptions {
  /** For all attempts together. The server sends its best plan so far shortly before it ends. */
  timeoutMs?: number;
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

type Method<I extends DescMessage, O extends DescMessage> = DescMethod & { input: I; output: O };
type Methods = typeof SolverService.method & typeof WhatIfService.method;
type Request<M extends keyof Methods> = MessageInitShape<Methods[M]["input"]>;

const loopback = /^(localhost|127(\.\d+){3}|\[::1\]):\d+$|^unix:/;

/** Calls stowage's servers. One client serves any number of calls at once. */
export class Client {
  readonly #replicas: grpc.Client[];
  readonly #token: ClientOptions["token"];
  readonly #maxAttempts: number;
  readonly #lacked = new LackedParts();
  #turn: number;

  /** Takes one `host:port` or several. Calls are balanced over them, and over every address that each resolves to. */
  constructor(addresses: string | readonly string[], { tls, token, allowPlaintextToken, maxAttempts = 6 }: ClientOptions = {}) {
    const targets = [addresses].flat();
    if (targets.length === 0 || !(maxAttempts >= 1)) {
      throw new RangeError("a client needs at least one address and one attempt");
    }
    if (token !== undefined && !tls && !allowPlaintextToken && !targets.every((target) => loopback.test(target))) {
      throw new RangeError("the token would cross the network in plain text: set tls, or allowPlaintextToken");
    }
    const credentials = tls ? grpc.credentials.createSsl(tls.ca, tls.key, tls.cert) : grpc.credentials.createInsecure();
    const options: grpc.ChannelOptions = {
      "grpc.service_config": JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
      "grpc.service_config_disable_resolution": 1,
      "grpc.max_receive_message_length": -1,
      "grpc.initial_reconnect_backoff_ms": 100,
      "grpc.max_reconnect_backoff_ms": 2000,
      "grpc.dns_min_time_between_resolutions_ms": 1000,
      // A solve is silent until it ends, so only a ping shows that its server has vanished.
      "grpc.keepalive_time_ms": 30_000,
      ...(tls?.serverName && { "grpc.ssl_target_name_override": tls.serverName }),
    };
    this.#replicas = targets.map((target) => new grpc.Client(target, credentials, options));
    this.#turn = Math.floor(Math.random() * targets.length);
    this.#token = token;
    this.#maxAttempts = maxAttempts;
  }

  /** Places pending pods on existing nodes and on the cheapest new machines. */
  solve(request: Request<"solve">, options?: CallOptions): Promise<Plan> {
    return this.#call(SolverService.method.solve, request, options, (plan) => plan.summary !== undefined);
  }

  /** Finds the nodes to remove or replace for the largest saving. */
  consolidate(request: Request<"consolidate">, options?: CallOptions): Promise<Consolidation> {
    return this.#call(SolverService.method.consolidate, request, options, (reply) => reply.plan?.summary !== undefined);
  }

  /** Says how many more replicas of a workload fit. */
  capacity(request: Request<"capacity">, options?: CallOptions): Promise<CapacityReport> {
    return this.#call(SolverService.method.capacity, request, options, (report) => report.workload !== "");
  }

  /** Gives the verdict of each provisioner and each group of like nodes on one pod. */
  explain(request: Request<"explain">, options?: CallOptions): Promise<Explanation> {
    return this.#call(SolverService.method.explain, request, options, (explanation) => explanation.pod !== "");
  }

  /** Says what a change does to the cost and to pods' places, and plays its rollouts. */
  diff(request: Request<"diff">, options?: CallOptions): Promise<DiffReport> {
    return this.#call(WhatIfService.method.diff, request, options, (report) => report.deltaPerHour !== undefined);
  }

  /** Tries the failure of each zone, of all spot capacity and of each node. */
  survive(request: Request<"survive">, options?: CallOptions): Promise<SurvivalReport> {
    return this.#call(WhatIfService.method.survive, request, options, (report) => report.podsUnplaced !== undefined);
  }

  /** Says which few node groups would run all pods cheapest. */
  advise(request: Request<"advise">, options?: CallOptions): Promise<Advice> {
    return this.#call(WhatIfService.method.advise, request, options, () => true);
  }

  /** Closes the connections once their calls have ended. */
  close(): void {
    for (const replica of this.#replicas) {
      replica.close();
    }
  }

  // No call changes what another gets, so each is safe to repeat, even after part of its reply.
  async #call<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    request: MessageInitShape<I>,
    { timeoutMs = Infinity, signal }: CallOptions = {},
    isWhole: (reply: MessageShape<O>) => boolean,
  ): Promise<MessageShape<O>> {
    const deadline = Date.now() + timeoutMs;
    const message = create<I>(method.input, request) as MessageShape<I> & AnyRequest;
    const parts = partsOf(message);
    let first = this.#lacked.first(parts);
    const turn = this.#turn++;
    for (let attempt = 1; ; ) {
      const body = toBinary<I>(method.input, withContentFrom(message, first));
      const replica = this.#replicas[(turn + attempt) % this.#replicas.length] as grpc.Client;
      const metadata = await this.#metadata();
      signal?.throwIfAborted();
      const outcome = await send(replica, method, body, metadata, deadline, signal);
      signal?.throwIfAborted();
      const held = this.#lacked.learn(parts, outcome.metadata);
      if (!(outcome instanceof Error)) {
        const reply = fromBinary<O>(method.output, outcome.reply);
        if (!isWhole(reply)) {
          throw new StowageError(grpc.status.DATA_LOSS, "the reply ended before it was whole, so there is no answer");
        }
        return reply;
      }
      // The server resets the stream at the deadline, which may come before this side's timer fires.
      if (outcome.code === grpc.status.CANCELLED && Date.now() >= deadline) {
        throw new StowageError(grpc.status.DEADLINE_EXCEEDED, "Deadline exceeded", { cause: outcome });
      }
      if (outcome.code === grpc.status.FAILED_PRECONDITION && held < first) {
        first = held;
        continue;
      }
      const delay = retryDelayMs(outcome, attempt);
      if (delay === undefined || attempt >= this.#maxAttempts || Date.now() + delay >= deadline) {
        throw new StowageError(outcome.code, outcome.details, { cause: outcome });
      }
      await sleep(delay, undefined, { signal }).catch(() => signal?.throwIfAborted());
      attempt++;
    }
  }

  async #metadata(): Promise<grpc.Metadata> {
    const metadata = new grpc.Metadata();
    const token = (typeof this.#token === "function" ? await this.#token() : this.#token)?.trim();
    if (token !== undefined) {
      // Metadata would refuse it too, but with the token in its message.
      if (!/^[!-~]+$/.test(token)) {
        throw new RangeError("the token must be one word of printable ASCII");
      }
      metadata.set("authorization", `Bearer ${token}`);
    }
    return metadata;
  }
}

/** Its metadata are the trailers. */
type Outcome = { reply: Buffer; metadata: grpc.Metadata } | grpc.ServiceError;

/**
 * Makes one attempt, and returns the reply's fragments end to end, which is how protobuf encodes
 * their merge. On the wire a unary reply is a stream of one.
 */
function send(
  replica: grpc.Client,
  method: DescMethod,
  body: Uint8Array,
  metadata: grpc.Metadata,
  deadline: number,
  signal?: AbortSignal,
): Promise<Outcome> {
  const path = `/${method.parent.typeName}/${method.name}`;
  const call = replica.makeServerStreamRequest(path, (b: Uint8Array) => Buffer.from(b), (b) => b, body, metadata, { deadline });
  const cancel = () => {
    call.cancel();
  };
  signal?.addEventListener("abort", cancel);
  return new Promise<Outcome>((resolve) => {
    const fragments: Buffer[] = [];
    call.on("data", (fragment: Buffer) => fragments.push(fragment));
    call.on("error", resolve);
    let trailers = new grpc.Metadata();
    call.on("status", (status: grpc.StatusObject) => (trailers = status.metadata));
    call.on("end", () => {
      resolve({ reply: Buffer.concat(fragments), metadata: trailers });
    });
  }).finally(() => signal?.removeEventListener("abort", cancel));
}
