.PHONY: fuzz

FUZZ ?= .
FUZZTIME ?= 5m

# go test fuzzes one target at a time. Left to itself, it spends most of a short run on minimizing.
fuzz: ## Fuzz each decoder whose target matches FUZZ, for FUZZTIME. A finding lands in its testdata/fuzz.
	@set -e; for dir in $$($(GO) list -f '{{.Dir}}' ./...); do \
		for target in $$(cat "$$dir"/*.go | sed -n 's/^func \(Fuzz[A-Za-z0-9]*\)(.*/\1/p' | grep -E '$(FUZZ)'); do \
			echo "$$target in $$dir"; \
			$(GO) test -C "$$dir" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 30x $(TESTFLAGS); \
		done; \
	done
