# Sizes and prices are illustrative. The small type's GPU comes whole, and the large type's can be split.
apiVersion: stowage.dev/v1
kind: InstanceType
metadata: {name: gpu-small}
spec:
  capacity: {cpu: "4", memory: 16Gi, pods: "58"}
  offerings: [{zone: zone-a, price: 1.0}]
  resourceSlices:
  - driver: gpu.example.com
    devices:
    - name: gpu-0
      attributes: {profile: {string: whole}}
      capacity: {memory: {value: 24Gi}}
---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata: {name: gpu-large}
spec:
  capacity: {cpu: "24", memory: 220Gi, pods: "110"}
  offerings: [{zone: zone-a, price: 3.7}]
  resourceSlices:
  - driver: gpu.example.com
    sharedCounters:
    - name: gpu-0
      counters: {memory: {value: 80Gi}}
    devices:
    - name: gpu-0-1g-0
      attributes: {profile: {string: 1g.10gb}}
      capacity: {memory: {value: 10Gi}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 10Gi}}}]
    - name: gpu-0-1g-1
      attributes: {profile: {string: 1g.10gb}}
      capacity: {memory: {value: 10Gi}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 10Gi}}}]
    - name: gpu-0-1g-2
      attributes: {profile: {string: 1g.10gb}}
      capacity: {memory: {value: 10Gi}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 10Gi}}}]
    - name: gpu-0-1g-3
      attributes: {profile: {string: 1g.10gb}}
      capacity: {memory: {value: 10Gi}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 10Gi}}}]
    - name: gpu-0-1g-4
      attributes: {profile: {string: 1g.10gb}}
      capacity: {memory: {value: 10Gi}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 10Gi}}}]
    - name: gpu-0-1g-5
      attributes: {profile: {string: 1g.10gb}}
      capacity: {memory: {value: 10Gi}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 10Gi}}}]
    - name: gpu-0-1g-6
      attributes: {profile: {string: 1g.10gb}}
      capacity: {memory: {value: 10Gi}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 10Gi}}}]
    - name: gpu-0-3g-0
      attributes: {profile: {string: 3g.40gb}}
      capacity: {memory: {value: 40Gi}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 40Gi}}}]
    - name: gpu-0-3g-1
      attributes: {profile: {string: 3g.40gb}}
      capacity: {memory: {value: 40Gi}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 40Gi}}}]
    - name: gpu-0
      attributes: {profile: {string: whole}}
      capacity: {memory: {value: 80Gi}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 80Gi}}}]
