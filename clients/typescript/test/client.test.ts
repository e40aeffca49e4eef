// What needs no server. The rest is in test/clients, for all three clients at once.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Client } from "@stowage-project/client";

await test("a token does not leave the machine in plain text unless allowed", () => {
  assert.throws(() => new Client(["localhost:1", "stowage.test:1"], { token: "secret" }), /plain text/);
  new Client("stowage.test:1", { token: "secret", allowPlaintextToken: true }).close();
});

await test("a malformed token is refused without being quoted", async () => {
  const client = new Client("127.0.0.1:1", { token: () => "secret\nsecond" });
  await assert.rejects(client.solve({}), (error: Error) => /token/.test(error.message) && !/secret/.test(error.message));
  client.close();
});

await test("an aborted call rejects with the signal's reason", async () => {
  const client = new Client("127.0.0.1:1");
  await assert.rejects(client.solve({}, { signal: AbortSignal.abort(new Error("enough")) }), /enough/);
  client.close();
});
