# Added to the shop: a pool that uses everything that a claim has to repeat or resolve.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: teams
  annotations: {karpenter.sh/nodepool-hash: "42", karpenter.sh/nodepool-hash-version: v3}
spec:
  template:
    metadata:
      labels: {example.com/tier: internal}
      annotations: {example.com/owner: platform}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      expireAfter: 168h
      terminationGracePeriod: 1h
      taints: [{key: example.com/teams, value: "true", effect: NoSchedule}]
      startupTaints: [{key: example.com/warming-up, effect: NoExecute}]
      requirements:
      - {key: example.com/team, operator: Exists}
      - {key: example.com/rack, operator: Gte, values: ["3"]}
      - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r], minValues: 2}
      - {key: node.kubernetes.io/instance-type, operator: Exists, minValues: 3}
---
apiVersion: v1
kind: Pod
metadata: {name: red}
spec:
  nodeSelector: {example.com/team: red}
  tolerations: [{key: example.com/teams, operator: Exists}]
  containers: [{name: app, image: example/app, resources: {requests: {cpu: "1", memory: 1Gi}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: blue}
spec:
  nodeSelector: {example.com/team: blue}
  tolerations: [{key: example.com/teams, operator: Exists}]
  containers: [{name: app, image: example/app, resources: {requests: {cpu: "3", memory: 1Gi}}}]
