.PHONY: load load-busy load-check bin/load

bin/load:
	$(GO) build -o $@ ./test/load

load: build bin/load ## Overload a server, kill a replica and time a small call. LOADFLAGS=-h lists the flags.
	bin/load $(LOADFLAGS) latency replicas overload

load-busy: build bin/load ## Time a 150,000-pod cluster, or the folder DIR, through the Go client and a server, whole and as changes.
	bin/load $(if $(DIR),-busy $(DIR)) $(LOADFLAGS) busy changes

load-check: build bin/load ## Run the load scenarios at a small size, judging everything but speed.
	bin/load -judge-speed=false -duration 5s -large services-3k -busy busy-100 -runs 1 latency replicas overload busy changes
