import { status, type ServiceError } from "@grpc/grpc-js";

const firstBackoffMs = 100;
const maxBackoffMs = 5000;
const maxHintMs = 60_000;

/** Returns how long to wait after a failed attempt (the first is 1), or undefined if another would fail too. */
export function retryDelayMs(error: ServiceError, attempt: number): number | undefined {
  const backoff = Math.min(firstBackoffMs * 2 ** (attempt - 1), maxBackoffMs);
  // This keeps callers that were refused together from coming back together.
  const jitter = 1 + Math.random() / 2;
  switch (error.code) {
    case status.UNAVAILABLE:
      return backoff * jitter;
    // grpc-js can report a connection that breaks in mid-stream as either of these.
    case status.CANCELLED:
      return backoff * jitter;
    case status.INTERNAL:
      return error.details.includes("RST_STREAM") ? backoff * jitter : undefined;
    case status.RESOURCE_EXHAUSTED: {
      // A busy server says when to come back. Without that, the request is too large for good.
      const hint = String(error.metadata.get("grpc-retry-pushback-ms")[0]);
      return /^\d+$/.test(hint) ? Math.max(Math.min(Number(hint), maxHintMs), backoff) * jitter : undefined;
    }
    default:
      return undefined;
  }
}
