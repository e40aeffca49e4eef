package intake

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
)

// How many faults, and warnings of one code, are kept. The rest are only counted.
const (
	maxFaults   = 50
	maxWarnings = 20
)

// The codes of the warnings that compiling gives.
const (
	WarnMissingObject   = "MISSING_OBJECT"
	WarnSampleCatalogue = "SAMPLE_CATALOGUE"
	WarnNoCatalogue     = "NO_CATALOGUE"
	WarnIdleProvisioner = "IDLE_PROVISIONER"
	WarnInjectionCapped = "INJECTION_CAPPED"
	WarnNoMatch         = "NO_MATCH"
	WarnMissingLabel    = "MISSING_LABEL"
	WarnNotModelled     = finding.CodeNotModelled
	WarnUnknownSize     = "UNKNOWN_SIZE"
	WarnUnusableType    = "UNUSABLE_TYPE"
	WarnNodeGoing       = "NODE_GOING"
	WarnNodeStarting    = "NODE_STARTING"
	WarnStaleNomination = "STALE_NOMINATION"
	WarnPinnedZone      = "PINNED_ZONE"
	WarnVolumeZone      = "VOLUME_ZONE_UNKNOWN"
	WarnSkippedKind     = finding.CodeSkippedKind
	WarnOverQuota       = "OVER_QUOTA"
	WarnNotReplaced     = "NOT_REPLACED"
	WarnEmptySide       = "EMPTY_SIDE"
	WarnNodeGroup       = "NODE_GROUP"
	WarnDevices         = "DEVICES"
	WarnEstimated       = "ESTIMATED"
)

// Findings gathers faults and warnings from any goroutine. Which ones it keeps, and their order,
// do not depend on the order in which they came.
type Findings struct {
	mu       sync.Mutex
	faults   []manifest.Fault
	omitted  int
	recorded int // faults, the same one each time
	warnings map[string]*warningList
}

type warningList struct {
	first []string // sorted
	more  int
}

// Fault records a fault.
func (f *Findings) Fault(fault manifest.Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.recorded++
	f.faults, f.omitted = keepFirst(f.faults, f.omitted, fault, maxFaults, func(a, b manifest.Fault) int {
		return cmp.Or(cmp.Compare(a.Origin.Source, b.Origin.Source), cmp.Compare(a.Origin.Line, b.Origin.Line),
			cmp.Compare(a.Object, b.Object), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Problem, b.Problem))
	})
}

func (f *Findings) faultCount() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.recorded
}

// Blame records faults of an object, and reports whether there were any.
func (f *Findings) Blame(o manifest.Object, faults []manifest.Fault) bool {
	for _, fault := range faults {
		fault.Origin, fault.Object = o.Origin, manifest.Describe(o.Value)
		f.Fault(fault)
	}
	return len(faults) > 0
}

// Warn records a warning.
func (f *Findings) Warn(code, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	f.mu.Lock()
	defer f.mu.Unlock()
	list := f.list(code)
	list.first, list.more = keepFirst(list.first, list.more, message, maxWarnings, cmp.Compare[string])
}

func (f *Findings) list(code string) *warningList {
	if f.warnings == nil {
		f.warnings = map[string]*warningList{}
	}
	if f.warnings[code] == nil {
		f.warnings[code] = &warningList{}
	}
	return f.warnings[code]
}

func keepFirst[T any](sorted []T, omitted int, item T, most int, compare func(a, b T) int) ([]T, int) {
	at, found := slices.BinarySearchFunc(sorted, item, compare)
	if found {
		return sorted, omitted
	}
	sorted = slices.Insert(sorted, at, item)
	if len(sorted) > most {
		return sorted[:most], omitted + 1
	}
	return sorted, omitted
}

// Err returns an *Error if there is a fault.
func (f *Findings) Err() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.faults) == 0 {
		return nil
	}
	return &Error{Faults: slices.Clone(f.faults), Omitted: f.omitted}
}

// Continued returns new findings that begin with the same.
func (f *Findings) Continued() *Findings {
	f.mu.Lock()
	defer f.mu.Unlock()
	next := new(Findings)
	next.Merge(f)
	return next
}

// Merge adds findings that no longer change.
func (f *Findings) Merge(other *Findings) {
	for _, fault := range other.faults {
		f.Fault(fault)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.omitted += other.omitted
	for code, from := range other.warnings {
		list := f.list(code)
		for _, message := range from.first {
			list.first, list.more = keepFirst(list.first, list.more, message, maxWarnings, cmp.Compare[string])
		}
		list.more += from.more
	}
}

// Warnings returns the warnings by code and message.
func (f *Findings) Warnings() []manifest.Warning {
	var all []manifest.Warning
	for _, code := range slices.Sorted(maps.Keys(f.warnings)) {
		for _, message := range f.warnings[code].first {
			all = append(all, manifest.Warning{Code: code, Message: message})
		}
		if f.warnings[code].more > 0 {
			all = append(all, manifest.Warning{Code: code, Message: "and more of the same kind"})
		}
	}
	return all
}

// An Error lists what is wrong with an input.
type Error struct {
	Faults  []manifest.Fault
	Omitted int
}

func (e *Error) Error() string { return e.Faults[0].String() }

// FaultOption records what is wrong with an option, given the input.
func (f *Findings) FaultOption(field, format string, args ...any) {
	f.Fault(manifest.Fault{Object: "options", Field: field, Problem: fmt.Sprintf(format, args...)})
}
