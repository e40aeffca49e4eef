# Sizes and prices are illustrative. `stowage catalogue import` makes a real catalogue.
---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata:
  name: m6i.xlarge
  labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux, karpenter.k8s.aws/instance-category: m}
spec:
  capacity: {cpu: "4", memory: 15155Mi, pods: "58"}
  allocatable: {cpu: 3920m, memory: 14162Mi, pods: "58"}
  offerings:
  - {zone: us-east-1a, capacityType: on-demand, price: 0.192}
  - {zone: us-east-1b, capacityType: on-demand, price: 0.192}
  - {zone: us-east-1c, capacityType: on-demand, price: 0.192}
---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata:
  name: m6i.4xlarge
  labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux, karpenter.k8s.aws/instance-category: m}
spec:
  capacity: {cpu: "16", memory: 60620Mi, pods: "234"}
  allocatable: {cpu: 15890m, memory: 57691Mi, pods: "234"}
  offerings:
  - {zone: us-east-1a, capacityType: on-demand, price: 0.768}
  - {zone: us-east-1b, capacityType: on-demand, price: 0.768}
  - {zone: us-east-1c, capacityType: on-demand, price: 0.768}
---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata:
  name: g5.xlarge
  labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux, karpenter.k8s.aws/instance-category: g}
spec:
  capacity: {cpu: "4", memory: 15155Mi, pods: "58", nvidia.com/gpu: "1"}
  allocatable: {cpu: 3920m, memory: 14162Mi, pods: "58", nvidia.com/gpu: "1"}
  offerings:
  - {zone: us-east-1a, capacityType: on-demand, price: 1.0, available: 2}
  - {zone: us-east-1b, capacityType: on-demand, price: 1.0, available: 0}
  - {zone: us-east-1c, capacityType: on-demand, price: 1.0, available: 0}
