import { status } from "@grpc/grpc-js";

/** A call that gave no answer. Where gRPC reported the failure, its error is the `cause`. */
export class StowageError extends Error {
  override readonly name = "StowageError";

  constructor(
    /** The gRPC status, such as `status.INVALID_ARGUMENT`. */
    readonly code: status,
    message: string,
    options?: ErrorOptions,
  ) {
    super(`${status[code]}: ${message}`, options);
  }
}
