import { Client, readManifests, request } from "@stowage-project/client";

const [address = "localhost:7411", ...paths] = process.argv.slice(2);
const client = new Client(address);
const plan = await client.solve(request(await readManifests(...paths)), { timeoutMs: 60_000 });
client.close();
for (const machine of plan.machines) {
  console.log("launch", machine.instanceType, "in", machine.zone, "for", machine.pods.length, "pods");
}
for (const error of plan.errors) console.log(error.pod, error.message);
