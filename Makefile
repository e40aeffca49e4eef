GO ?= go

.PHONY: build test lint generate

build: ## Build bin/stowage.
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/stowage ./cmd/stowage

test: ## Run the tests that need only Go.
	$(GO) test $(TESTFLAGS) ./...

lint: ## Needs golangci-lint and buf.
	$(GO) vet -tags e2e ./...
	golangci-lint run
	buf lint

generate: ## Regenerate the API's Go code. Needs buf.
	buf generate --template api/buf.gen.yaml

include $(wildcard clients/*.mk deploy/*.mk test/*.mk)
