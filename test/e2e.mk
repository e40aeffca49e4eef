.PHONY: e2e

e2e: ## Test against a real control plane. Needs etcd, kube-apiserver and kube-scheduler in KUBE_BIN or on PATH.
	$(GO) test -tags e2e -timeout 30m $(TESTFLAGS) ./...
