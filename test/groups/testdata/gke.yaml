# One pool, which is a group in each of two zones.
apiVersion: v1
kind: Node
metadata:
  name: gke-prod-main-1a2b3c4d-x7kq
  labels:
    cloud.google.com/gke-nodepool: main
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/zone: europe-west1-b
    kubernetes.io/hostname: gke-prod-main-1a2b3c4d-x7kq
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
spec: {providerID: "gce://shop/europe-west1-b/gke-prod-main-1a2b3c4d-x7kq"}
status:
  capacity: {cpu: "4", memory: 16069600Ki, pods: "110"}
  allocatable: {cpu: 3920m, memory: 15052768Ki, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: gke-prod-main-5e6f7a8b-x7kq
  labels:
    cloud.google.com/gke-nodepool: main
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/zone: europe-west1-c
    kubernetes.io/hostname: gke-prod-main-5e6f7a8b-x7kq
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
spec: {providerID: "gce://shop/europe-west1-c/gke-prod-main-5e6f7a8b-x7kq"}
status:
  capacity: {cpu: "4", memory: 16069600Ki, pods: "110"}
  allocatable: {cpu: 3920m, memory: 15052768Ki, pods: "110"}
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
    - name: https://www.googleapis.com/compute/v1/projects/shop/zones/europe-west1-b/instanceGroups/gke-prod-main-1a2b3c4d-grp
      health:
        status: Healthy
        nodeCounts:
          registered: {total: 1, ready: 1, notStarted: 0}
          longUnregistered: 0
          unregistered: 0
        cloudProviderTarget: 1
        minSize: 0
        maxSize: 3
        lastProbeTime: "2026-01-02T03:04:05.678Z"
      scaleUp: {status: NoActivity}
      scaleDown: {status: NoCandidates}
    - name: https://www.googleapis.com/compute/v1/projects/shop/zones/europe-west1-c/instanceGroups/gke-prod-main-5e6f7a8b-grp
      health:
        status: Healthy
        nodeCounts:
          registered: {total: 1, ready: 1, notStarted: 0}
          longUnregistered: 0
          unregistered: 0
        cloudProviderTarget: 1
        minSize: 0
        maxSize: 2
        lastProbeTime: "2026-01-02T03:04:05.678Z"
      scaleUp: {status: NoActivity}
      scaleDown: {status: NoCandidates}
