.PHONY: e2e settle whatif-check

# The tests wait on the scheduler for much of their time, so more of them run at once than there are cores.
e2e: ## Test against a real control plane. Needs etcd, kube-apiserver, kube-controller-manager and kube-scheduler in KUBE_BIN or on PATH.
	$(GO) test -tags e2e -count=1 -timeout 30m -parallel 5 $(TESTFLAGS) ./test/e2e/...

settle: ## Solve, launch and let kube-scheduler place until every pod runs: 2,000 plain pods, and DIRS or else services-1k.
	$(GO) test -tags e2e -count=1 -timeout 60m -v -run '^TestSettle$$' ./test/e2e/scheduler -settle '$(or $(abspath $(DIRS)),services-1k) plain-2000'

whatif-check: ## Hold 200 outages and 50 rollouts to a real control plane, and make 200 changes to services-1k.
	$(GO) test -tags e2e -count=1 -timeout 60m -v $(TESTFLAGS) ./test/e2e/whatif -outages 200 -rollouts 50
	$(GO) test -count=1 -timeout 60m -v -run '^TestNoiseDoesNotShow$$' $(TESTFLAGS) ./test/property -changes 200
