# These targets need buf, Node.js, and the programs of clients/environment.yml on PATH.
.PHONY: clients-generate clients-generate-check clients-lint clients-build clients-test clients-check

PYTHON ?= python3
CLIENTS_GENERATED := clients/python/src/stowage/v1 clients/typescript/src/gen
NODE_MODULES := clients/typescript/node_modules/.package-lock.json

$(NODE_MODULES): clients/typescript/package-lock.json
	cd clients/typescript && npm ci --no-audit --no-fund

clients-generate: $(NODE_MODULES) ## Regenerate the API's Python and TypeScript code.
	rm -f clients/python/src/stowage/v1/*_pb2.py*
	buf generate --template clients/python/buf.gen.yaml
	buf generate --template clients/typescript/buf.gen.yaml

clients-generate-check: clients-generate
	$(call unchanged,$(CLIENTS_GENERATED))

clients-build: $(NODE_MODULES) ## Build the wheel and the npm package in bin/clients.
	rm -rf bin/clients clients/typescript/dist
	$(PYTHON) -m build --no-isolation --outdir bin/clients clients/python
	cd clients/typescript && npm run build && npm pack --loglevel warn --pack-destination ../../bin/clients

clients-lint: clients-build
	cd clients/python && ruff check && ruff format --check && mypy
	cd clients/typescript && npx tsc -p test && npm run lint

clients-test: clients-build ## Install the packages outside the checkout, and run all three clients against real servers.
	dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && PYTHON=$(PYTHON) test/clients/install.sh "$$dir" && \
	INSTALLED_CLIENTS=$$dir $(GO) test -count=1 -tags e2e $(TESTFLAGS) ./test/clients

clients-check: clients-generate-check clients-lint clients-test ## Run every check of the clients.
