# Most pods can move. Those at the end keep their nodes.
---
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  namespace: shop
  labels: {app: web, pod-template-hash: 6d4f8b7c9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4f8b7c9, uid: web-6d4f8b7c9, controller: true}]
spec:
  nodeName: node-1
  containers: [{name: web, image: example/web, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-2
  namespace: shop
  labels: {app: web, pod-template-hash: 6d4f8b7c9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4f8b7c9, uid: web-6d4f8b7c9, controller: true}]
spec:
  nodeName: node-1
  containers: [{name: web, image: example/web, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-3
  namespace: shop
  labels: {app: web, pod-template-hash: 6d4f8b7c9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4f8b7c9, uid: web-6d4f8b7c9, controller: true}]
spec:
  nodeName: node-2
  containers: [{name: web, image: example/web, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-4
  namespace: shop
  labels: {app: web, pod-template-hash: 6d4f8b7c9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4f8b7c9, uid: web-6d4f8b7c9, controller: true}]
spec:
  nodeName: node-3
  containers: [{name: web, image: example/web, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5
  namespace: shop
  labels: {app: web, pod-template-hash: 6d4f8b7c9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4f8b7c9, uid: web-6d4f8b7c9, controller: true}]
spec:
  nodeName: node-4
  containers: [{name: web, image: example/web, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6
  namespace: shop
  labels: {app: web, pod-template-hash: 6d4f8b7c9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4f8b7c9, uid: web-6d4f8b7c9, controller: true}]
spec:
  nodeName: node-5
  containers: [{name: web, image: example/web, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-1
  namespace: shop
  labels: {app: api, pod-template-hash: 5c7b9d6f4}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-5c7b9d6f4, uid: api-5c7b9d6f4, controller: true}]
spec:
  nodeName: node-1
  containers: [{name: api, image: example/api, resources: {requests: {cpu: "1", memory: 2Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-2
  namespace: shop
  labels: {app: api, pod-template-hash: 5c7b9d6f4}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-5c7b9d6f4, uid: api-5c7b9d6f4, controller: true}]
spec:
  nodeName: node-2
  containers: [{name: api, image: example/api, resources: {requests: {cpu: "1", memory: 2Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-3
  namespace: shop
  labels: {app: api, pod-template-hash: 5c7b9d6f4}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-5c7b9d6f4, uid: api-5c7b9d6f4, controller: true}]
spec:
  nodeName: node-2
  containers: [{name: api, image: example/api, resources: {requests: {cpu: "1", memory: 2Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-4
  namespace: shop
  labels: {app: api, pod-template-hash: 5c7b9d6f4}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-5c7b9d6f4, uid: api-5c7b9d6f4, controller: true}]
spec:
  nodeName: node-3
  containers: [{name: api, image: example/api, resources: {requests: {cpu: "1", memory: 2Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: backup-1
  namespace: ops
  labels: {app: backup}
  annotations: {karpenter.sh/do-not-disrupt: "true"}
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: backup, uid: backup, controller: true}]
spec:
  nodeName: node-6
  containers: [{name: backup, image: example/backup, resources: {requests: {cpu: "1", memory: 2Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: debug
  namespace: ops
  labels: {app: debug}
spec:
  nodeName: node-7
  containers: [{name: debug, image: example/debug, resources: {requests: {cpu: 250m, memory: 256Mi}}}]
status: {phase: Running}
