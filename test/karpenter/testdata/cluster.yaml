# web must spread over two zones. One replica runs in zone a, on a node with room for one more, so
# the two that are pending belong on that node and on the cheapest machine that holds one in zone b.
apiVersion: stowage.dev/v1
kind: InstanceType
metadata: {name: tiny}
spec:
  capacity: {cpu: "2", memory: 4Gi, pods: "10"}
  allocatable: {cpu: 1100m, memory: 4Gi, pods: "10"} # too little once the DaemonSet runs
  offerings: [{zone: a, price: 0.1}, {zone: b, price: 0.1}]
---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata: {name: small}
spec:
  capacity: {cpu: "2", memory: 4Gi, pods: "10"}
  offerings:
  - {zone: a, price: 0.15}
  - {zone: b, price: 0.3}
  - {zone: b, capacityType: spot, price: 0.2}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs}
spec: {template: {spec: {containers: [{name: c, resources: {requests: {cpu: 200m}}}]}}}
---
apiVersion: v1
kind: Node
metadata: {name: old, labels: {topology.kubernetes.io/zone: a}}
status: {allocatable: {cpu: 2500m, memory: 4Gi, pods: "10"}}
---
apiVersion: v1
kind: List
items:
- kind: Pod
  metadata: {name: web-0, labels: {app: web}}
  spec: {nodeName: old, containers: &containers [{name: c, resources: {limits: {cpu: "1"}}}]}
- kind: Pod
  metadata: {name: web-1, labels: {app: web}}
  spec: &spec
    containers: *containers
    topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
- kind: Pod
  metadata: {name: web-2, labels: {app: web}}
  spec: *spec
- kind: Pod
  metadata: {name: huge}
  spec: {containers: [{name: c, resources: {requests: {cpu: "64"}}}]}
