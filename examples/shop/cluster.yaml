# What runs today: a node in each zone, and DNS.
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels:
    kubernetes.io/hostname: node-a
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m6i.large
    topology.kubernetes.io/zone: us-east-1a
    karpenter.k8s.aws/instance-category: m
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: general
    karpenter.sh/registered: "true"
    karpenter.sh/initialized: "true"
status:
  capacity: {cpu: "2", memory: 7577Mi, pods: "29"}
  allocatable: {cpu: 1930m, memory: 6903Mi, pods: "29"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels:
    kubernetes.io/hostname: node-b
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m6i.large
    topology.kubernetes.io/zone: us-east-1b
    karpenter.k8s.aws/instance-category: m
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: general
    karpenter.sh/registered: "true"
    karpenter.sh/initialized: "true"
status:
  capacity: {cpu: "2", memory: 7577Mi, pods: "29"}
  allocatable: {cpu: 1930m, memory: 6903Mi, pods: "29"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-c
  labels:
    kubernetes.io/hostname: node-c
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m6i.large
    topology.kubernetes.io/zone: us-east-1c
    karpenter.k8s.aws/instance-category: m
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: general
    karpenter.sh/registered: "true"
    karpenter.sh/initialized: "true"
status:
  capacity: {cpu: "2", memory: 7577Mi, pods: "29"}
  allocatable: {cpu: 1930m, memory: 6903Mi, pods: "29"}
---
apiVersion: v1
kind: Pod
metadata:
  name: coredns-1
  namespace: kube-system
  labels: {app: coredns, pod-template-hash: 58d7c6b9f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: coredns-58d7c6b9f, uid: coredns-58d7c6b9f, controller: true}]
spec:
  nodeName: node-a
  containers: [{name: coredns, image: example/coredns, resources: {requests: {cpu: 100m, memory: 128Mi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: coredns-2
  namespace: kube-system
  labels: {app: coredns, pod-template-hash: 58d7c6b9f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: coredns-58d7c6b9f, uid: coredns-58d7c6b9f, controller: true}]
spec:
  nodeName: node-b
  containers: [{name: coredns, image: example/coredns, resources: {requests: {cpu: 100m, memory: 128Mi}}}]
status: {phase: Running}
