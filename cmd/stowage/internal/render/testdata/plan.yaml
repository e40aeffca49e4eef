# A plan with something in every section.
nominations:
- node: node-a
  pods: [shop/cart-1]
  workloads: [{namespace: shop, name: cart, id: c1, pods: 1, requests: {cpu: 250m, memory: 1Gi}}]
- node: node-b
  pods: [shop/cart-2, shop/web-1, shop/web-2]
  workloads:
  - {namespace: shop, name: cart, id: c1, pods: 1, requests: {cpu: 250m, memory: 1Gi}}
  - {namespace: shop, name: web, id: w1, pods: 2, requests: {cpu: "1", memory: 2Gi}}
machines:
- name: general-1
  provisioner: general
  instanceType: m.large
  zone: zone-a
  capacityType: on-demand
  pricePerHour: 0.1
  labels: {team: shop, kubernetes.io/arch: amd64, karpenter.k8s.aws/instance-category: m, kubernetes.io/hostname: general-1}
  pods: [shop/web-3, shop/web-4, shop/web-5]
  alternatives:
  - {instanceType: c.xlarge, capacityType: on-demand, pricePerHour: 0.17}
  - {instanceType: m.xlarge, capacityType: on-demand, pricePerHour: 0.2}
  allocatable: {cpu: "2", memory: 8Gi, pods: "30"}
  requested: {cpu: 1600m, memory: 3200Mi, pods: "4"}
  workloads: [{namespace: shop, name: web, id: w1, pods: 3, requests: {cpu: 1500m, memory: 3Gi}}]
- name: gpu-1
  provisioner: gpu
  instanceType: g.xlarge
  zone: zone-b
  capacityType: spot
  pricePerHour: 1.5
  pods: [ml/train-1, shop/web-6, shop/web-7]
  alternatives: [{instanceType: g.xlarge, capacityType: on-demand, pricePerHour: 3}]
  allocatable: {cpu: "4", memory: 16Gi, pods: "30", nvidia.com/gpu: "1"}
  requested: {cpu: 3100m, memory: 10Gi, pods: "4", nvidia.com/gpu: "1"}
  workloads:
  - {namespace: ml, name: train, id: t1, pods: 1, requests: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1"}}
  - {namespace: shop, name: web, id: w1, pods: 2, requests: {cpu: "1", memory: 2Gi}}
- name: general-2
  provisioner: general
  instanceType: m.large
  zone: zone-a
  capacityType: on-demand
  pricePerHour: 0.1
  labels: {team: ops}
  allocatable: {cpu: "2", memory: 8Gi, pods: "30"}
  requested: {cpu: 100m, memory: 128Mi, pods: "1"}
  headroomOnly: true
errors:
- {pod: batch/backfill-1, reason: REASON_GATED, message: waits for the gate example.com/approval}
- {pod: batch/big, reason: REASON_INSUFFICIENT_RESOURCES, diagnosis: 1, message: "needs 96 cpu; the most on offer is 3.9 (g.xlarge, after DaemonSets)"}
- {pod: ml/train-2, reason: REASON_SOLD_OUT, diagnosis: 2, message: "g.xlarge would hold it, but none is left"}
- {pod: ml/train-3, reason: REASON_SOLD_OUT, diagnosis: 2, message: "g.xlarge would hold it, but none is left"}
diagnoses:
- id: 1
  pods: 1
  provisioners: [{provisioner: general, reason: REASON_INSUFFICIENT_RESOURCES, message: its largest machine has 1.9 cpu}]
  nodes: [{reason: REASON_INSUFFICIENT_RESOURCES, message: too little cpu, count: 12, nodes: [node-a, node-b]}]
- {id: 2, pods: 2}
evictions: [{pod: batch/low-1, node: node-b}]
relaxations:
- {pod: shop/cart-1, preferences: [spread over zones]}
- {pod: shop/cart-2, preferences: [spread over zones]}
headroom: [{name: burst, wanted: 5, placed: 3, message: general has reached its limit of 4 cpu}]
warnings: [{code: UNKNOWN_FIELD, message: "web.yaml:9: Deployment shop/web: spec.replica: unknown field"}]
provisioners:
- name: general
  labels: {tier: app}
  requirements:
  - {key: team, operator: Exists}
  - {key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}
  - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m]}
  - {key: karpenter.sh/capacity-type, operator: NotIn, values: [spot]}
  startupTaints: [{key: cni/not-ready, effect: NoExecute}]
  nodeClaimTemplate:
    nodeClassGroup: karpenter.k8s.aws
    nodeClassKind: EC2NodeClass
    nodeClassName: default
    annotations: {karpenter.sh/nodepool-hash: "123", karpenter.sh/nodepool-hash-version: v3}
    expireAfter: Never
    terminationGracePeriod: 1h
    nodePoolUid: 0b0c1d2e-0000-4000-8000-000000000001
- name: gpu
  taints: [{key: nvidia.com/gpu, value: "true", effect: NoSchedule}]
  nodeClaimTemplate: {nodeClassGroup: karpenter.k8s.aws, nodeClassKind: EC2NodeClass, nodeClassName: gpu}
workloadCosts:
- {namespace: ml, workload: train, pods: 1, pricePerHour: 1.2}
- {namespace: shop, workload: web, pods: 5, pricePerHour: 0.4}
- {pricePerHour: 0.1}
namespaceCosts: [{namespace: ml, pods: 1, pricePerHour: 1.2}, {namespace: shop, pods: 5, pricePerHour: 0.4}, {pricePerHour: 0.1}]
exposures:
- {namespace: shop, name: api, replicas: 3, zone: zone-a}
- {namespace: shop, name: web, replicas: 2, machine: general-1, zone: zone-a, spotOnly: true}
summary:
  exposure: {single: 1, replicated: 3, oneMachine: 1, oneZone: 2, spotOnly: 1}
  maxSharePricePerHour: 0.05
  pricePerHour: 1.7
  lowerBoundPerHour: 1.55
  headroomPricePerHour: 0.1
  podsNominated: 4
  podsOnMachines: 6
  podsUnplaced: 4
  machines: 3
