# Node groups for Cluster Autoscaler. In a live cluster they are found unaided, unless they are empty.
apiVersion: stowage.dev/v1
kind: NodeGroup
metadata: {name: general}
spec:
  instanceType: m6i.xlarge
  zones: [us-east-1a, us-east-1b]
  labels: {eks.amazonaws.com/nodegroup: general}
  minSize: 2
  maxSize: 7
  targetSize: 3
---
apiVersion: stowage.dev/v1
kind: NodeGroup
metadata: {name: memory-1a}
spec:
  instanceType: r6i.xlarge
  zones: [us-east-1a]
  labels: {eks.amazonaws.com/nodegroup: memory-1a}
  minSize: 0
  maxSize: 4
