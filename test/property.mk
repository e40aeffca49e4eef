.PHONY: property

CHECKS ?= 5000
SEED ?= 0

property: ## Try each property on CHECKS random clusters. SEED=0 draws new ones at each run.
	$(GO) test -count=1 -timeout=0 -v $(TESTFLAGS) ./test/property -rapid.checks=$(CHECKS) -rapid.seed=$(SEED)
