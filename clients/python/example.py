import sys
from pathlib import Path

import stowage

with stowage.Client(sys.argv[1]) as client:
    plan = client.solve(stowage.request(*map(Path, sys.argv[2:])), timeout=60)
for machine in plan.machines:
    print("launch", machine.instance_type, "in", machine.zone, "for", len(machine.pods), "pods")
for error in plan.errors:
    print(error.pod, error.message)
