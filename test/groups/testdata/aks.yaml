# Scale sets without zones, of which one is backed off.
apiVersion: v1
kind: Node
metadata:
  name: aks-user-31415926-vmss000000
  labels:
    kubernetes.azure.com/agentpool: user
    agentpool: user
    node.kubernetes.io/instance-type: Standard_D4s_v5
    topology.kubernetes.io/zone: "0"
    kubernetes.io/hostname: aks-user-31415926-vmss000000
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
spec: {providerID: "azure:///subscriptions/0/resourceGroups/mc_shop/providers/Microsoft.Compute/virtualMachineScaleSets/aks-user-31415926-vmss/virtualMachines/0"}
status:
  capacity: {cpu: "4", memory: 16069600Ki, pods: "110"}
  allocatable: {cpu: 3920m, memory: 15052768Ki, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: aks-user-31415926-vmss000001
  labels:
    kubernetes.azure.com/agentpool: user
    agentpool: user
    node.kubernetes.io/instance-type: Standard_D4s_v5
    topology.kubernetes.io/zone: "0"
    kubernetes.io/hostname: aks-user-31415926-vmss000001
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
spec: {providerID: "azure:///subscriptions/0/resourceGroups/mc_shop/providers/Microsoft.Compute/virtualMachineScaleSets/aks-user-31415926-vmss/virtualMachines/1"}
status:
  capacity: {cpu: "4", memory: 16069600Ki, pods: "110"}
  allocatable: {cpu: 3920m, memory: 15052768Ki, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: aks-system-31415926-vmss000000
  labels:
    kubernetes.azure.com/agentpool: system
    node.kubernetes.io/instance-type: Standard_D2s_v5
    topology.kubernetes.io/zone: "0"
    kubernetes.io/hostname: aks-system-31415926-vmss000000
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
spec: {providerID: "azure:///subscriptions/0/resourceGroups/mc_shop/providers/Microsoft.Compute/virtualMachineScaleSets/aks-system-31415926-vmss/virtualMachines/0"}
status:
  capacity: {cpu: "2", memory: 16069600Ki, pods: "30"}
  allocatable: {cpu: 1900m, memory: 15052768Ki, pods: "30"}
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
    - name: aks-user-31415926-vmss
      health:
        status: Healthy
        nodeCounts:
          registered: {total: 2, ready: 2, notStarted: 0}
          longUnregistered: 0
          unregistered: 0
        cloudProviderTarget: 2
        minSize: 0
        maxSize: 5
        lastProbeTime: "2026-01-02T03:04:05.678Z"
      scaleUp: {status: NoActivity}
      scaleDown: {status: NoCandidates}
    - name: aks-system-31415926-vmss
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
      scaleUp: {status: Backoff, backoffInfo: {errorCode: OutOfResource, errorMessage: no cores are left}}
      scaleDown: {status: NoCandidates}
