# These take their share of every machine, old or new.
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs, namespace: kube-system}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      tolerations: [{operator: Exists}]
      containers:
      - name: logs
        image: example/logs
        resources: {requests: {cpu: 100m, memory: 200Mi}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: metrics, namespace: kube-system}
spec:
  selector: {matchLabels: {app: metrics}}
  template:
    metadata: {labels: {app: metrics}}
    spec:
      tolerations: [{operator: Exists}]
      containers:
      - name: metrics
        image: example/metrics
        resources: {requests: {cpu: 50m, memory: 64Mi}}
        ports: [{containerPort: 9100, hostPort: 9100}]
