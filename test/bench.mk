.PHONY: bench-growth bench bench-scale bench-day bench-go bench-check bin/karpenter bin/bench-driver

bin/karpenter:
	$(GO) build -C test/karpenter -o ../../$@ .

bin/bench-driver:
	$(GO) build -o $@ ./test/bench

bench: bin/bench-driver bin/karpenter ## Compare with Karpenter, on DIRS if given. BENCHFLAGS=-h lists the flags.
	bin/bench-driver $(BENCHFLAGS) $(DIRS)

bench-scale: bin/bench-driver ## Time ten and a hundred times the pods of "make bench", without Karpenter.
	bin/bench-driver -sides default -out bin/bench-scale $(BENCHFLAGS) services-100k stuck-10k stuck-100k

PAIRS ?= services-10k,services-100k stuck-10k,stuck-100k busy-500,busy-5k
bench-growth: build ## Compare each of the PAIRS of inputs, of which the second has ten times the pods.
	$(GO) build -o bin/growth ./test/growth
	bin/growth $(BENCHFLAGS) $(PAIRS)

bench-day: ## Play a day of demand at several costs of a move, and plot price against pods moved.
	mkdir -p bin
	$(GO) run ./test/day -plot bin/day.svg $(BENCHFLAGS)

bench-go: ## Run the Go benchmarks of the engine's interface.
	$(GO) test -run '^$$' -bench . $(TESTFLAGS) ./test/bench

bench-check: bin/bench-driver bin/karpenter ## Check the comparison itself, at a small size.
	$(GO) test -C test/karpenter $(TESTFLAGS) ./...
	bin/bench-driver -runs 1 -out bin/bench-check services-100 gpu-50 busy-20 stuck-50
