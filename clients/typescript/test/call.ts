// Carries out one job of test/clients, and prints each outcome as a line of JSON.
import { readFileSync } from "node:fs";

import { toJson, type JsonValue } from "@bufbuild/protobuf";
import * as k8s from "@kubernetes/client-node";
import * as stowage from "@stowage-project/client";

interface Job {
  addresses: string[];
  method: "solve" | "consolidate" | "capacity" | "explain" | "diff" | "survive" | "advise";
  path: string;
  asModels: boolean;
  asParts: boolean;
  subject: string;
  after: string;
  calls: number;
  timeoutMs: number;
  token?: string;
  ca?: string;
  cert?: string;
  key?: string;
}

const job = JSON.parse(process.argv[2] ?? "") as Job;

/** Returns the file's objects as the Kubernetes client gives a list's items: typed, and without their kinds. */
function models(): object[] {
  return (k8s.loadAllYaml(readFileSync(job.path, "utf8")) as k8s.KubernetesObject[]).map((model) => {
    if (model.constructor.name.startsWith("V")) {
      delete model.apiVersion;
      delete model.kind;
    }
    return model;
  });
}

const pem = (path?: string) => (path === undefined ? undefined : readFileSync(path));
const client = new stowage.Client(job.addresses, {
  token: job.token,
  tls: job.ca === undefined ? undefined : { ca: pem(job.ca), cert: pem(job.cert), key: pem(job.key), serverName: "stowage.test" },
});
const whole = stowage.request(job.asModels ? models() : await stowage.readManifests(job.path));
const input = job.asParts ? { parts: whole.objects.map((object) => stowage.part({ objects: [object] })) } : whole;
const options = { timeoutMs: job.timeoutMs };
const methods: Record<Job["method"], () => Promise<JsonValue>> = {
  solve: async () => toJson(stowage.PlanSchema, await client.solve(input, options)),
  consolidate: async () => toJson(stowage.ConsolidationSchema, await client.consolidate({ input }, options)),
  capacity: async () => toJson(stowage.CapacityReportSchema, await client.capacity({ input, workload: job.subject }, options)),
  explain: async () => toJson(stowage.ExplanationSchema, await client.explain({ input, pod: job.subject }, options)),
  diff: async () => toJson(stowage.DiffReportSchema, await client.diff({ input, after: await stowage.readManifests(job.after) }, options)),
  advise: async () => toJson(stowage.AdviceSchema, await client.advise({ input }, options)),
  survive: async () => toJson(stowage.SurvivalReportSchema, await client.survive({ input }, options)),
};

for (let i = 0; i < job.calls; i++) {
  try {
    console.log(JSON.stringify({ reply: await methods[job.method]() }));
  } catch (error) {
    if (!(error instanceof stowage.StowageError)) {
      throw error;
    }
    console.log(JSON.stringify({ code: error.code, message: error.message }));
  }
}
client.close();
