.PHONY: limits-check

limits-check: ## Test the input limits under a memory cap. `make test` does too, but not under -race.
	$(GO) test $(TESTFLAGS) -run 'Limit|Memory' ./engine ./engine/internal/manifest
