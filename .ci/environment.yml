# The programs that the checks need beside Go, Node.js and those of clients/environment.yml.
channels: [conda-forge]
dependencies:
  - buf=1.66.0
  - etcd=3.4.16
  - golangci-lint=2.12.2
  - kubernetes-client=1.34.3
  - kubernetes-helm=4.2.0
  - kubernetes-server=1.34.3
