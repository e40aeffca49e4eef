# A managed group over two zones, and an empty one.
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-17.ec2.internal
  labels:
    eks.amazonaws.com/nodegroup: general
    eks.amazonaws.com/capacityType: ON_DEMAND
    node.kubernetes.io/instance-type: m6i.xlarge
    topology.kubernetes.io/zone: us-east-1a
    kubernetes.io/hostname: ip-10-0-1-17.ec2.internal
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
spec: {providerID: "aws:///us-east-1a/i-0a1b2c3d4e5f60711"}
status:
  capacity: {cpu: "4", memory: 16069600Ki, pods: "58"}
  allocatable: {cpu: 3920m, memory: 15052768Ki, pods: "58"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-2-17.ec2.internal
  labels:
    eks.amazonaws.com/nodegroup: general
    eks.amazonaws.com/capacityType: ON_DEMAND
    node.kubernetes.io/instance-type: m6i.xlarge
    topology.kubernetes.io/zone: us-east-1b
    kubernetes.io/hostname: ip-10-0-2-17.ec2.internal
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
spec: {providerID: "aws:///us-east-1b/i-0a1b2c3d4e5f60712"}
status:
  capacity: {cpu: "4", memory: 16069600Ki, pods: "58"}
  allocatable: {cpu: 3920m, memory: 15052768Ki, pods: "58"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-autoscaler-status, namespace: kube-system}
data:
  status: |
    autoscalerStatus: Running
    clusterWide:
      health: {status: Healthy}
    nodeGroups:
    - name: eks-general-d2c8a1b4-7e3f-4a90-b1c2-0f5e6d7a8b9c
      health:
        status: Healthy
        nodeCounts:
          registered: {total: 2, ready: 2, notStarted: 0}
          longUnregistered: 0
          unregistered: 0
        cloudProviderTarget: 2
        minSize: 0
        maxSize: 4
        lastProbeTime: "2026-01-02T03:04:05.678Z"
      scaleUp: {status: NoActivity}
      scaleDown: {status: NoCandidates}
    - name: eks-gpu-6ac7e2f0-15bd-4c38-9e41-7d20b8f3a5c6
      health:
        status: Healthy
        nodeCounts:
          registered: {total: 0, ready: 0, notStarted: 0}
          longUnregistered: 0
          unregistered: 0
        cloudProviderTarget: 0
        minSize: 0
        maxSize: 8
        lastProbeTime: "2026-01-02T03:04:05.678Z"
      scaleUp: {status: NoActivity}
      scaleDown: {status: NoCandidates}
