# Sizes and prices are illustrative. `stowage catalogue import` makes a real catalogue.
---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata:
  name: c6i.xlarge
  labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux}
spec:
  capacity: {cpu: "4", memory: 7577Mi, pods: "58"}
  allocatable: {cpu: 3920m, memory: 6584Mi, pods: "58"}
  offerings:
  - {zone: us-east-1a, capacityType: on-demand, price: 0.17}
  - {zone: us-east-1b, capacityType: on-demand, price: 0.17}
---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata:
  name: c6i.2xlarge
  labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux}
spec:
  capacity: {cpu: "8", memory: 15155Mi, pods: "58"}
  allocatable: {cpu: 7910m, memory: 14162Mi, pods: "58"}
  offerings:
  - {zone: us-east-1a, capacityType: on-demand, price: 0.34}
  - {zone: us-east-1b, capacityType: on-demand, price: 0.34}
---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata:
  name: m6i.xlarge
  labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux}
spec:
  capacity: {cpu: "4", memory: 15155Mi, pods: "58"}
  allocatable: {cpu: 3920m, memory: 14162Mi, pods: "58"}
  offerings:
  - {zone: us-east-1a, capacityType: on-demand, price: 0.192}
  - {zone: us-east-1b, capacityType: on-demand, price: 0.192}
---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata:
  name: m6i.4xlarge
  labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux}
spec:
  capacity: {cpu: "16", memory: 60620Mi, pods: "234"}
  allocatable: {cpu: 15890m, memory: 57691Mi, pods: "234"}
  offerings:
  - {zone: us-east-1a, capacityType: on-demand, price: 0.768}
  - {zone: us-east-1b, capacityType: on-demand, price: 0.768}
---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata:
  name: r6i.xlarge
  labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux}
spec:
  capacity: {cpu: "4", memory: 30310Mi, pods: "58"}
  allocatable: {cpu: 3920m, memory: 29317Mi, pods: "58"}
  offerings:
  - {zone: us-east-1a, capacityType: on-demand, price: 0.252}
  - {zone: us-east-1b, capacityType: on-demand, price: 0.252}
