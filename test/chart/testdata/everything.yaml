tls: {secretName: server, clientCASecretName: client}
tokens: {secretName: tokens}
# The API server hands out the first 16 addresses last, so no earlier release can have this one.
extender: {enabled: true, clusterIP: 10.0.0.10}
expander: {enabled: true}
catalogue: {configMapName: catalogue}
share: [catalogue, cluster]
metrics:
  open: true
  serviceMonitor: {enabled: true, labels: {release: prometheus}, endpoint: {interval: 15s}}
autoscaling: {enabled: true}
networkPolicy:
  httpFrom: [{ipBlock: {cidr: 10.1.0.0/24}}]
  extraEgress: [{ports: [{port: 8443}]}]
extraArgs: [--max-queue=128]
podLabels: {team: platform}
podAnnotations: {example.com/owner: platform}
tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
