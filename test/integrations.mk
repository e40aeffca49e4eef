.PHONY: generate-expander bench-expander

EXPANDER_PROTO := server/internal/expander/expanderpb

generate: generate-expander

# The expander's protocol is Cluster Autoscaler's, so it stays out of buf.yaml and its rules.
generate-expander:
	buf generate --config '{"version":"v2","modules":[{"path":"$(EXPANDER_PROTO)"}]}' --template $(EXPANDER_PROTO)/buf.gen.yaml

bench-expander: ## Time a 150 MB expander request over TLS.
	$(GO) test -tags e2e -run '^$$' -bench Expander -benchtime 5x ./test/e2e/integrations
