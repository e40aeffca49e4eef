.PHONY: dist chart-check

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

dist: ## Build release archives and checksums in dist/.
	GO=$(GO) deploy/dist.sh $(VERSION) $(PLATFORMS)

chart-check: ## Install the chart on a real API server and run its command line. Needs helm, kubectl, etcd and kube-apiserver.
	helm lint --strict --set tls.secretName=stowage-tls deploy/chart
	$(GO) test -count=1 -tags e2e $(TESTFLAGS) ./test/chart
