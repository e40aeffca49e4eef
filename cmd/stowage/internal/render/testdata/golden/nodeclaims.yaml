---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: "123"
    karpenter.sh/nodepool-hash-version: v3
    stowage.dev/planned-pods: w1=3
  labels:
    karpenter.k8s.aws/ec2nodeclass: default
    karpenter.sh/nodepool: general
    team: shop
    tier: app
  name: general-1
  ownerReferences:
  - apiVersion: karpenter.sh/v1
    blockOwnerDeletion: true
    kind: NodePool
    name: general
    uid: 0b0c1d2e-0000-4000-8000-000000000001
spec:
  expireAfter: Never
  nodeClassRef:
    group: karpenter.k8s.aws
    kind: EC2NodeClass
    name: default
  requirements:
  - key: karpenter.k8s.aws/instance-category
    operator: In
    values:
    - c
    - m
  - key: karpenter.sh/capacity-type
    operator: In
    values:
    - on-demand
  - key: karpenter.sh/nodepool
    operator: In
    values:
    - general
  - key: kubernetes.io/arch
    operator: In
    values:
    - amd64
    - arm64
  - key: node.kubernetes.io/instance-type
    operator: In
    values:
    - m.large
    - c.xlarge
    - m.xlarge
  - key: team
    operator: In
    values:
    - shop
  - key: tier
    operator: In
    values:
    - app
  - key: topology.kubernetes.io/zone
    operator: In
    values:
    - zone-a
  resources:
    requests:
      cpu: 1600m
      memory: 3200Mi
      pods: "4"
  startupTaints:
  - effect: NoExecute
    key: cni/not-ready
  terminationGracePeriod: 1h
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    stowage.dev/planned-pods: t1=1,w1=2
  labels:
    karpenter.k8s.aws/ec2nodeclass: gpu
    karpenter.sh/nodepool: gpu
  name: gpu-1
spec:
  nodeClassRef:
    group: karpenter.k8s.aws
    kind: EC2NodeClass
    name: gpu
  requirements:
  - key: karpenter.sh/capacity-type
    operator: In
    values:
    - spot
    - on-demand
  - key: karpenter.sh/nodepool
    operator: In
    values:
    - gpu
  - key: node.kubernetes.io/instance-type
    operator: In
    values:
    - g.xlarge
  - key: topology.kubernetes.io/zone
    operator: In
    values:
    - zone-b
  resources:
    requests:
      cpu: 3100m
      memory: 10Gi
      nvidia.com/gpu: "1"
      pods: "4"
  taints:
  - effect: NoSchedule
    key: nvidia.com/gpu
    value: "true"
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  annotations:
    karpenter.sh/nodepool-hash: "123"
    karpenter.sh/nodepool-hash-version: v3
  labels:
    karpenter.k8s.aws/ec2nodeclass: default
    karpenter.sh/nodepool: general
    team: ops
    tier: app
  name: general-2
  ownerReferences:
  - apiVersion: karpenter.sh/v1
    blockOwnerDeletion: true
    kind: NodePool
    name: general
    uid: 0b0c1d2e-0000-4000-8000-000000000001
spec:
  expireAfter: Never
  nodeClassRef:
    group: karpenter.k8s.aws
    kind: EC2NodeClass
    name: default
  requirements:
  - key: karpenter.k8s.aws/instance-category
    operator: In
    values:
    - c
    - m
  - key: karpenter.sh/capacity-type
    operator: In
    values:
    - on-demand
  - key: karpenter.sh/nodepool
    operator: In
    values:
    - general
  - key: kubernetes.io/arch
    operator: In
    values:
    - amd64
    - arm64
  - key: node.kubernetes.io/instance-type
    operator: In
    values:
    - m.large
  - key: team
    operator: In
    values:
    - ops
  - key: tier
    operator: In
    values:
    - app
  - key: topology.kubernetes.io/zone
    operator: In
    values:
    - zone-a
  resources:
    requests:
      cpu: 100m
      memory: 128Mi
      pods: "1"
  startupTaints:
  - effect: NoExecute
    key: cni/not-ready
  terminationGracePeriod: 1h
