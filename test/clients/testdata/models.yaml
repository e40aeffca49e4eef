# Each object changes the plan, and has something that a Kubernetes client's model spells in its own
# way: an API group, a reserved word ("default"), a time, or a name in camel case.
apiVersion: stowage.dev/v1
kind: InstanceType
metadata: {name: small}
spec:
  capacity: {cpu: "4", memory: 8Gi, pods: "20"}
  offerings: [{zone: a, price: 0.1}, {zone: b, price: 0.2}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: shop}
spec: {limits: [{type: Container, default: {cpu: 700m}}]}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 100m}}
---
apiVersion: v1
kind: Node
metadata: {name: old, creationTimestamp: "2025-01-01T00:00:00Z"}
status: {allocatable: {cpu: "1", memory: 8Gi, pods: "20"}}
---
apiVersion: v1
kind: Pod
metadata: {name: pinned, namespace: shop}
spec:
  runtimeClassName: sandbox
  nodeSelector: {topology.kubernetes.io/zone: b}
  containers: [{name: app}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 7
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: report, namespace: shop}
spec:
  parallelism: 2
  template:
    spec: {restartPolicy: Never, containers: [{name: report}]}
