# No status and no type label: a group with a node, an empty one, and one of another cluster.
apiVersion: v1
kind: Node
metadata:
  name: prod-md-0-7c9f4-x2v8q
  labels:
    kubernetes.io/hostname: prod-md-0-7c9f4-x2v8q
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
  annotations:
    cluster.x-k8s.io/cluster-name: prod
    cluster.x-k8s.io/cluster-namespace: default
    cluster.x-k8s.io/machine: prod-md-0-7c9f4-x2v8q
    cluster.x-k8s.io/owner-kind: MachineSet
    cluster.x-k8s.io/owner-name: prod-md-0-7c9f4
spec: {providerID: "vsphere://4207a1b2"}
status:
  capacity: {cpu: "4", memory: 16069600Ki, pods: "110"}
  allocatable: {cpu: 3920m, memory: 15052768Ki, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: prod-md-0
  namespace: default
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "3"
spec: {clusterName: prod, replicas: 1}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: prod-large
  namespace: default
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "1"
    capacity.cluster-autoscaler.kubernetes.io/cpu: "8"
    capacity.cluster-autoscaler.kubernetes.io/memory: 32Gi
spec: {clusterName: prod, replicas: 0}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: staging-large
  namespace: default
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "9"
    capacity.cluster-autoscaler.kubernetes.io/cpu: "8"
    capacity.cluster-autoscaler.kubernetes.io/memory: 32Gi
spec: {clusterName: staging, replicas: 0}
