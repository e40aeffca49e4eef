# The controller's rights, by what needs them. "cluster" rules hold everywhere, and "own" ones in the release's namespace.
watch:
  cluster:
    - {apiGroups: [""], resources: [pods, nodes, namespaces, limitranges, resourcequotas, persistentvolumes, persistentvolumeclaims], verbs: &follow [list, watch]}
    - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: *follow}
    - {apiGroups: [batch], resources: [jobs], verbs: *follow}
    - {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes, csidrivers, csistoragecapacities], verbs: *follow}
    - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses, podgroups, workloads], verbs: *follow}
    - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: *follow}
    - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: *follow}
    - {apiGroups: [karpenter.sh], resources: [nodepools, nodeclaims, provisioners, nodeoverlays], verbs: *follow}
    - {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses], verbs: *follow}
    - {apiGroups: [eks.amazonaws.com], resources: [nodeclasses], verbs: *follow}
    - {apiGroups: [karpenter.azure.com], resources: [aksnodeclasses], verbs: *follow}
    - {apiGroups: [karpenter.k8s.gcp], resources: [gcenodeclasses], verbs: *follow}
    - {apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io, scheduling.sigs.k8s.io], resources: [podgroups], verbs: *follow}
    - {apiGroups: [resource.k8s.io], resources: [resourceclaims, resourceclaimtemplates, resourceslices, deviceclasses, devicetaintrules], verbs: *follow}
    - {apiGroups: [pingcap.com], resources: [tidbclusters], verbs: *follow}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: *follow}
    - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments, machinesets, machinepools], verbs: *follow}
# Beside those of watch, for a server that shares the cluster.
share:
  cluster:
    - {apiGroups: [""], resources: [podtemplates], verbs: *follow}
    - {apiGroups: [batch], resources: [cronjobs], verbs: *follow}
    - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: *follow}
    - {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests, capacitybuffers], verbs: *follow}
    - {apiGroups: [argoproj.io], resources: [rollouts], verbs: *follow}
    - {apiGroups: [keda.sh], resources: [scaledobjects], verbs: *follow}
# Beside those of watch.
act:
  cluster:
    - {apiGroups: [""], resources: [pods, pods/status], verbs: [patch]}
    - {apiGroups: [""], resources: [events], verbs: [create, patch]}
    - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [create, get, delete]}
    - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [patch]}
  own:
    - {apiGroups: [""], resources: [configmaps], verbs: [create]}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [stowage-control], verbs: [get, update]}
    - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
    - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [stowage-control], verbs: [get, update]}
# Beside those of act.
nodeGroups:
  own:
    - {apiGroups: [""], resources: [pods], verbs: [create, get, delete]}
guard:
  cluster:
    - {apiGroups: [""], resources: [pods], verbs: [list, patch]}
  own:
    - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [stowage-control], verbs: [get]}
handback:
  cluster:
    - {apiGroups: [""], resources: [pods], verbs: [list, patch]}
    - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list, patch]}
