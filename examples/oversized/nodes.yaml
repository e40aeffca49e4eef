# Bought for a peak that has passed. No NodePool owns node-8.
---
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels:
    kubernetes.io/hostname: node-1
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m6i.4xlarge
    topology.kubernetes.io/zone: us-east-1a
    karpenter.k8s.aws/instance-category: m
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: general
    karpenter.sh/registered: "true"
    karpenter.sh/initialized: "true"
status:
  capacity: {cpu: "16", memory: 60620Mi, pods: "234"}
  allocatable: {cpu: 15890m, memory: 57691Mi, pods: "234"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels:
    kubernetes.io/hostname: node-2
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m6i.4xlarge
    topology.kubernetes.io/zone: us-east-1b
    karpenter.k8s.aws/instance-category: m
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: general
    karpenter.sh/registered: "true"
    karpenter.sh/initialized: "true"
status:
  capacity: {cpu: "16", memory: 60620Mi, pods: "234"}
  allocatable: {cpu: 15890m, memory: 57691Mi, pods: "234"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-3
  labels:
    kubernetes.io/hostname: node-3
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m6i.2xlarge
    topology.kubernetes.io/zone: us-east-1c
    karpenter.k8s.aws/instance-category: m
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: general
    karpenter.sh/registered: "true"
    karpenter.sh/initialized: "true"
status:
  capacity: {cpu: "8", memory: 30310Mi, pods: "58"}
  allocatable: {cpu: 7910m, memory: 29317Mi, pods: "58"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-4
  labels:
    kubernetes.io/hostname: node-4
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m6i.2xlarge
    topology.kubernetes.io/zone: us-east-1a
    karpenter.k8s.aws/instance-category: m
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: general
    karpenter.sh/registered: "true"
    karpenter.sh/initialized: "true"
status:
  capacity: {cpu: "8", memory: 30310Mi, pods: "58"}
  allocatable: {cpu: 7910m, memory: 29317Mi, pods: "58"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-5
  labels:
    kubernetes.io/hostname: node-5
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m6i.2xlarge
    topology.kubernetes.io/zone: us-east-1b
    karpenter.k8s.aws/instance-category: m
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: general
    karpenter.sh/registered: "true"
    karpenter.sh/initialized: "true"
status:
  capacity: {cpu: "8", memory: 30310Mi, pods: "58"}
  allocatable: {cpu: 7910m, memory: 29317Mi, pods: "58"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-6
  labels:
    kubernetes.io/hostname: node-6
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
kind: Node
metadata:
  name: node-7
  labels:
    kubernetes.io/hostname: node-7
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
  name: node-8
  labels:
    kubernetes.io/hostname: node-8
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m6i.large
    topology.kubernetes.io/zone: us-east-1b
    karpenter.k8s.aws/instance-category: m
    karpenter.sh/capacity-type: on-demand
status:
  capacity: {cpu: "2", memory: 7577Mi, pods: "29"}
  allocatable: {cpu: 1930m, memory: 6903Mi, pods: "29"}
