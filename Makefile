GO ?= go

# The last release, which everything exported stays compatible with.
RELEASE := fa3cacbcdf6861e4bc0329c2a6314cd7cf76a5bb

.PHONY: build test race report-check lint lint-karpenter breaking generate generate-check help

build: ## Build bin/stowage.
	$(GO) build -o bin/stowage ./cmd/stowage

test: ## Run the tests that need only Go.
	$(GO) test $(TESTFLAGS) ./...

race: ## Run the tests of what is concurrent under the race detector.
	$(GO) test -race $(TESTFLAGS) ./clients ./engine ./engine/internal/compile/... ./engine/internal/manifest ./internal/cluster ./internal/parallel ./server/... ./test/scenario

report-check: ## Test the HTML report in a browser. Needs chromium on PATH or in CHROMIUM.
	$(GO) test -count=1 -tags e2e -run Chromium $(TESTFLAGS) ./cmd/stowage/internal/render

lint: ## Lint the Go code and the API. Needs golangci-lint and buf.
	$(GO) mod tidy -diff
	golangci-lint run
	cd test/apidiff && golangci-lint run
	buf lint

lint-karpenter: ## Lint test/karpenter, which is a module of its own.
	cd test/karpenter && golangci-lint run

# The files of a commit. The underscore hides them from Go, even while they are being unpacked.
bin/_commits/%:
	rm -rf $@.part && mkdir -p $@.part
	git archive -o $@.part/all.tar $*
	tar -x -C $@.part -f $@.part/all.tar
	mv $@.part $@

breaking: bin/_commits/$(RELEASE) ## Check that the protobuf and Go interfaces are compatible with the release's. Needs buf.
	buf breaking --against $<
	$(GO) test -C test/apidiff $(TESTFLAGS) .
	$(GO) run -C test/apidiff . $(abspath $<) $(CURDIR) ./api/... ./clients ./engine/... ./server/...

generate: ## Regenerate the API's Go code. Needs buf.
	buf generate --template api/buf.gen.yaml

# unchanged fails if any file among the given paths is new or differs from the committed one.
unchanged = @if git status --porcelain -- $(1) | grep .; then echo "the generated code above is not committed"; exit 1; fi

generate-check: generate ## Check that the generated Go code is current.
	$(call unchanged,'*.pb.go')

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-24s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

include $(wildcard clients/*.mk deploy/*.mk test/*.mk)
