// Package tuning holds every constant that steers the search.
//
// They trade price against time, or one heuristic against another. None decides what is valid. Work is
// counted in steps, of which seating a pod is one, so a change to any of them may change plans.
package tuning

// The ladder of efforts. A gap is the share of the price that is above the bound. Lower gaps, and
// more steps or trials, buy price with time.
const (
	FastRepackGap = 0.03  // above it, even the fast effort repacks
	PatternGap    = 0.015 // above it, the default effort tries patterns
	ByPoolGap     = 0.03  // above it, the default effort packs each pool again
	AnnealGap     = 0.08  // above it, the default effort anneals a plan of few machines
	CloseGap      = 0.005 // within it, the default effort stops

	FewMachines = 16 // up to so many, each choice shows in the price, and the default effort tries patterns twice

	FastRepackSteps      = 25_000
	RepackSteps          = 600_000 // at the default effort, plus RepackStepsPerPod
	RepackStepsPerPod    = 10
	ThoroughRepackFactor = 16      // times the default's steps
	PoolSteps            = 100_000 // for each pool of few machines
	ExtendRepackSteps    = 200_000
	ConsolidateSteps     = 600_000 // of repacking at the default effort, shared among the nodes; four times that at thorough

	// Trials are the offers that are tried for each machine.
	FirstTrials       = 3
	DefaultTrials     = 6
	ThoroughTrials    = 24
	ExtendTrials      = 6
	ConsolidateTrials = 4

	// A pattern program's budget is in units of knapsack work, each about one look at an item.
	PatternWork           = 2_000_000 // at the default effort, plus PatternWorkPerPod for up to PatternWorkPods
	PatternWorkPerPod     = 1500
	PatternWorkPods       = 30_000
	ByPoolPatternFactor   = 5
	BoundPatternFactor    = 2 // the bound has a core to itself
	ThoroughPatternFactor = 6 // times the default's work

	// Seeds differ so that an effort does not repeat the draws of the one before.
	FastSeed     = 2
	DefaultSeed  = 0
	AnnealSeed   = 3
	ThoroughSeed = 1
)

// The exact search. More steps prove more plans best, and slow down those that stay unproven.
const (
	FewPods       = 10 // up to so many, trying everything nearly always finishes
	MostExactPods = 32 // up to so many it has a chance, if they are of few classes

	FastExactSteps     = 5_000
	DefaultExactSteps  = 250_000
	ThoroughExactSteps = 2_000_000
	FewPodsFactor      = 6 // times the steps, for FewPods

	ExactPreferences = 4  // of a pod, tried in every combination; each doubles its variants
	DeadlineSteps    = 64 // between looks at the deadline
)

// Sizes and shapes. Finer shapes pack closer, and make more groups to look through.
const (
	PodSlotDiscount = 8     // a pod slot counts for one part in so many, as it is seldom what runs out
	AbsentScale     = 1e-18 // the size of one unit of a resource that no site has
	ShapeOctaves    = 5     // doublings, either way, over which proportions to CPU are told apart
	RareOctaves     = 3     // doublings that count as one, for resources other than memory
	ManyDomains     = 32    // of a share, beyond which they are routed between as CoarseDomains
	CoarseDomains   = 7
	MostCells       = 128 // worth routing between; beyond it pods are inserted one by one
)

// The fluid relaxation. More rows, rounds and pivots tighten it, and cost time at every repricing.
const (
	MostDemandRows    = 20 // leaving one out only loosens the relaxation
	SupplyRounds      = 3  // further rounds that may add rows for limits
	BoundCountRounds  = 12 // rounds in which the bound adds rows for offering counts
	CountedCapGroups  = 24 // for which the bound counts the nodes' room; the rest are taken to fit whole
	FluidPivots       = 50 // in one solve, plus FluidPivotsPerRow
	FluidPivotsPerRow = 20
	DemandPenalty     = 8    // for unmet demand, in times the dearest way to meet it
	LeastCost         = 1e-3 // added to costs, as a share of the dearest offer, so that no penalty is zero
	SupplyPenalty     = 1e12 // for passing a limit, in prices of the dearest offer
	LeastSupply       = 1e-3 // in units of a limit; stands for a used-up one, to divide by
	PriceFloor        = 0.01 // the share of a group's worth that is spread by size, so that fuller loads win
)

// The pattern program and its knapsacks. Budgets count branches; larger ones find better loads and
// prove closer bounds, in fewer rounds for the same work.
const (
	// MostPatternRows is the number of lots beyond which the program is not worth its time. So many
	// kinds of pod can usually be mixed to fill any machine.
	MostPatternRows     = 500
	PatternPivotsPerRow = 10
	AlonePenalty        = 1.001 // for an unplaced pod, in times its cheapest cost alone
	ScarcePenalty       = 4     // times that, under limits
	LoadGain            = 1.002 // the worth for its cost at which a load is added
	QuickBranches       = 40
	CloseBranches       = 2000 // once the quick search finds nothing
	BranchGrowth        = 4    // each time that nothing is found after that
	PatternRounds       = 3    // programs, each for what the one before has left
	LoadsARound         = 12   // of machines; more would slow the program with near copies
	PricePull           = 0.25 // the share of the way from the prices to the duals that one round goes
	RestRounds          = 2    // for which an offer that did not pay is left out, at least
	RestSpread          = 4    // rounds over which such offers' returns are staggered

	PackingPivots = 20   // for one knapsack in fractions
	LeastBlend    = 1e-4 // the share of the weight that every resource keeps

	ProofSlack       = 0.005 // the share of the ceiling that is conceded when a proof runs out
	ProofSlackGrowth = 1.3   // each time that it runs out again

	LoneCappedLots      = 24 // that are not merged with others of their size
	MostPatternNodes    = 64 // kinds of node; more are sampled
	MostPatternSupplies = 16
	FewPools            = 8       // beyond it, each pool gets a program of its own
	LeastPatternWork    = 300_000 // for a program that has only a share of the pods

	LeastProof    = 200   // branches, to prove what one host holds
	WorkPerBranch = 1000  // an offer's proof gets one branch for so much of the program's work
	LeastRatio    = 1.004 // of value to price, that proofs aim at; lower is closer, and slower
)

// Filling one host. These trade placing large pods early against leaving room that nothing can use.
const (
	WasteTolerance = 0.12 // the share of the room left that may stand to be wasted before shape counts for more than size
	ReplicaParts   = 3    // replicas take up to one part in so many of the room at a time
	SmallerTries   = 3    // smaller lots of each shape that are tried to mend a skewed room
	SmallerShare   = 0.6  // the most that each has of the size of the one before
	MostCappedLots = 16   // that get the first claim on existing room
	TidyTakes      = 16   // takes between tidyings of the backlog, plus one for each TidyPods left
	TidyPods       = 16
)

// Choosing machines. A score is a load's worth for its cost, about 1 at best. These trade following
// the relaxation, which is quick, against trying offers out.
const (
	RepriceShare   = 0.12 // of the backlog's size, packed between repricings; more if there are fewer than RepriceTrials
	RepriceTrials  = 4
	PromiseNoise   = 0.08  // the most that chance adds to an offer's score, as a share
	BoughtTieBreak = 1e-4  // the most score that an offer gets for being in the relaxation's solution
	WholeMachine   = 0.75  // machines that the relaxation must still want, to count as one
	WantedBonus    = 0.004 // score, for an offer of which it does
	TrialMargin    = 0.002 // score by which an offer must be expected to win, to be tried
	RetypeBelow    = 0.98  // score under which a cheaper offer is sought for the same load
	ShortfallFade  = 0.02  // the share of a shortfall that is forgotten for each trial, up to MostFade
	MostFade       = 0.5
	UrgentShare    = 0.5   // of the machines to come; a cap group that needs so many is seated first
	CompanionShare = 0.9   // and one that needs so many has room kept on each
	PatternWhole   = 0.999 // machines of a pattern that count as one
)

// Placing pods one by one. More tries place more hard pods, and slow down plans where they cannot.
const (
	GrowableMachines     = 12    // considered for a larger type before one is launched
	ResettleTries        = 200   // new starts for groups that seek each other, in all
	ResettleDomains      = 8     // for one group
	PartnerTries         = 8     // partners that are moved for one pod
	ReorderTries         = 1000  // searches for a whole order, in all
	ReorderTriesEach     = 40    // for one pod; half may go to hosts that are there
	MostStages           = 16    // runs of a plan by level; beyond it, neighbouring levels share one
	HoldBackRounding     = 0.999 // pods added before rounding down those to hold back
	RegainFailures       = 2     // after which a kind of pod stops seeking its preferences
	PreemptionCandidates = 100   // nodes that are compared for one pod, as in kube-scheduler
	RetreatRetries       = 4     // further nodes that are tried for a pod on a machine
)

// Repacking. Larger moves find more, and fewer of them fit in the steps.
const (
	Patience        = 20 // failures in a row before it stops, plus PatiencePerPair for each pair of a machine and a host
	PatiencePerPair = 12
	MostRounds      = 24 // of a tournament for the most wasteful machine; more is greedier
	DrawsPerRound   = 8  // in search of a twin
	MostRuined      = 4  // machines that are emptied at once
	SpareMachines   = 4  // that may take their pods
	LeastTrials     = 2  // offers tried for each machine, plus a random number below TrialSpread
	TrialSpread     = 5

	Heat      = 0.15 // of a machine's mean price, by which annealing lets its first moves lose
	ColdShare = 0.25 // of its steps, at the end, in which none may

	AnyTwinOneIn  = 4 // moves that mix machines of any twin
	ScatterOneIn  = 8 // moves that scatter one machine's pods instead
	TopUpOneIn    = 2 // lots that are held back from the first filling of emptied nodes
	NodeOdds      = 2 // in NodeOddsOutOf, that one more node is emptied too
	NodeOddsOutOf = 5
)

// Spreading replicas. More steps and tries spread the larger workloads further; the most crowded come first.
const (
	SpreadAllowance = 0.005 // of the price, for exposed workloads
	FreeSpreadPods  = 100   // up to so many, spreading only breaks ties
	ExposedShare    = 0.67  // of a workload in one domain, above which money may be spent on it
	CrowdedShare    = 0.34  // of a workload on one host, above which smaller machines and full nodes are tried
	AmpleRoom       = 4     // pods that a node must have room for, to take one that is not crowded
	RezoneRounds    = 4     // over all machines; the first tends to empty the zone that they began in
	SplitFailures   = 8     // after which no more are
	LowPremium      = 0.05  // of a machine's price, for another zone; tried first
	HighPremium     = 0.5

	SpreadSteps       = 30_000 // for exchanges, plus SpreadStepsPerPod
	SpreadStepsPerPod = 2
	WholeStepsFactor  = 5  // times so many more, for workloads that are whole in one domain
	LaterSpreadParts  = 3  // splitting gets one part in so many again, as do the exchanges after it
	SpreadTries       = 4  // hosts that an exchange is tried with, for one pod
	ExposedTries      = 32 // or for one that is exposed
	LooksPerTry       = 8  // hosts that may be looked at in search of one
	SpreadStride      = 37 // a prime
	MostExchanged     = 16 // pods in one exchange
	AstrayMoves       = 2  // of them that bring the two hosts no nearer to holding their pods
	PartnerSeats      = 8  // that are tried for a pod to send back, the best fit first
	PartnerLooks      = 4  // pods of a seat among which the one to send back is chosen
)

// Consolidation. Larger groups pack closer, and make larger steps.
const (
	// The search first takes changes that pay so many times for their moves, and lowers that by steps.
	FirstCostFactor = 32.0
	CostFactorStep  = 1.6
	SwapFactor      = 4 // times the cost of its moves, for a change that leaves as many machines

	MostPackedNodes = 400  // in a cluster, up to which a single node's pods are packed, not inserted
	LeavingRanks    = 3    // in which hosts are filled by how likely they are to stay; within one, the tightest first
	GroupNodes      = 32   // that are replaced at once
	GroupPods       = 500  // beyond which a group takes no more nodes
	DetourShare     = 0.02 // of the saving, that may be given up for smaller steps or to spare pods a second move
	GroupFailures   = 64   // after which one pass replaces only single nodes
	PruneNodes      = 256  // removals between prunings of full hosts, each of which forgets what was learnt
)

// Planning for an unsteered scheduler. More simulation gives a surer settled price.
const (
	UnsteeredSteps = 60_000_000 // for all simulations; the first is always run
	MostRuns       = 12         // simulations of one plan, within RunSteps
	RunSteps       = 2_000_000
	LaunchRounds   = 4   // in one simulation
	SlackRounds    = 4   // versions of a plan that are tried, each with more slack
	EvenShapes     = 3   // plans whose machines all have one shape
	SameShape      = 0.2 // the difference in the log of memory per CPU within which offers have one shape
	MixedOneIn     = 3   // simulations in which replicas do not come in runs

	// RoundCost is the share of the whole cluster's price that it is worth paying to save a second round of
	// launches, up to MostRoundCost of the plan's. Each further round costs RoundCostGrowth times as much.
	RoundCost       = 0.005
	MostRoundCost   = 0.15
	RoundCostGrowth = 3
)

// What work costs in steps, so that a budget takes about the same time on any problem.
const (
	StepsPerLot      = 2  // to arrange it
	StepsPerOffer    = 2  // to rank it
	StepsPerMove     = 50 // of repacking
	StepsPerOrder    = 20 // to look for an order for a whole arrangement
	StepsPerRelaunch = 2  // of one bin under limits

	SiteGroupsPerStep   = 8  // when turning to a host
	FillShapesPerStep   = 3  // when choosing its next pod
	AnchorShapesPerStep = 4  // when choosing the pod to launch for
	RankedOffersPerStep = 16 // when choosing the next to try
	SizedOffersPerStep  = 8  // when looking for those that hold a load
	LaunchOffersPerStep = 4  // when none takes a pod
	MachinesPerStep     = 8  // when listing those to repack
	PodsPerStep         = 24 // when looking for a seat's pods
	SeatsPerStep        = 4  // when looking for a pod to exchange
	HostsPerStep        = 4  // when scattering pods

	WorkPerStep      = 16 // of a linear program or a knapsack
	WorkPerEntry     = 4  // to build a column, or to sort an item
	PivotWorkPerUnit = 8  // a pattern program's own work that counts as one unit of a knapsack's
)

// Allowances for floating point. They must stay above its errors, and well below what a plan can show.
const (
	Rounding        = 1e-9    // a share by which sums may be off; also keeps a divisor from zero
	SolverTolerance = 1e-6    // the same for a linear program's solution
	LeastCPU        = 1e-12   // in size; keeps a shape's divisor from zero
	HalfUnit        = 0.5     // an amount below it is what rounding left of nothing
	ExactSums       = 1 << 52 // amounts up to it add without rounding
)
