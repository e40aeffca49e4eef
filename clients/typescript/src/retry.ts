import { status, type ServiceError } from "@grpc/grpc-js";

const firstBackoffMs = 100;
const maxBackoffMs = 5000;

/** Returns how long to wait after a failed attempt (the first is 1), or undefined if another would fail too. */
export function retryDelayMs(error: Pick<ServiceError, "code" | "details" | "metadata">, attempt: number): number | undefined {
  const backoff = Math.min(firstBackoffMs * 2 ** (attempt - 1), maxBackoffMs) * (0.8 + 0.4 * Math.random());
  switch (error.code) {
    case status.UNAVAILABLE:
      return backoff;
    // grpc-js can report a connection that breaks in mid-stream as either of these.
    case status.CANCELLED:
      return backoff;
    case status.INTERNAL:
      return error.details.includes("RST_STREAM") ? backoff : undefined;
    case status.RESOURCE_EXHAUSTED: {
      // A busy server says when to come back. Without that, the request is too large for good.
      const hint = String(error.metadata.get("grpc-retry-pushback-ms")[0]);
      return /^\d+$/.test(hint) ? Math.max(Number(hint), backoff) : undefined;
    }
    default:
      return undefined;
  }
}
