.PHONY: bed demo burst control-check day autoscaler

# Run in its own folder, a test prints as it goes. All of these need what "make e2e" does, and
# kube-controller-manager, kubectl and helm.
on_bed = $(GO) test -C test/control -tags e2e -timeout 0 $(TESTFLAGS)

PODS ?= 300
# The first whose days have at least 1,000 pods at their peak.
SEEDS ?= 1 3 5

bed: ## Run a local cluster with Karpenter until Ctrl-C, and print its kubeconfig.
	$(on_bed) -run '^TestBed$$' -by-hand

demo: ## Show the controller at work on that cluster.
	$(on_bed) -run '^TestDemo$$' -by-hand

burst: ## Have the controller launch for PODS pods at once, and hold the cluster to the plan.
	$(on_bed) -v -run '^TestBurst$$' -burst services-$(PODS)

control-check: ## Test the controller under kills, outages and failed launches, and its handing over and back.
	$(on_bed) -v -parallel 3 -long

day: ## Play three days under Karpenter alone and under the controller. It takes hours.
	$(on_bed) -v -parallel 3 -run '^TestDay$$' -day-seeds '$(SEEDS)'

autoscaler: ## Compare least-waste, the expander and the controller behind the Cluster Autoscaler whose source is in SOURCE.
	@test -f '$(SOURCE)/main.go' || { echo 'Set SOURCE to the folder cluster-autoscaler of kubernetes/autoscaler.'; exit 1; }
	$(GO) build -C '$(SOURCE)' -tags kwok -o $(CURDIR)/bin/cluster-autoscaler .
	$(on_bed) -v -parallel 3 -run '^TestAutoscaler' -autoscaler $(CURDIR)/bin/cluster-autoscaler
