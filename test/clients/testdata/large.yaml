# Long names make a plan of several fragments from little work.
apiVersion: stowage.dev/v1
kind: InstanceType
metadata: {name: large}
spec:
  capacity: {cpu: "64", memory: 256Gi, pods: "250"}
  offerings: [{zone: a, price: 3}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: a-deployment-whose-name-is-long-so-its-plan-is-too
  namespace: a-namespace-whose-name-is-nearly-as-long-as-the-rules-allow
spec:
  replicas: 12000
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, resources: {requests: {cpu: 250m}}}]}
