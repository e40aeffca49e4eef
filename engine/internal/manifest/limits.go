package manifest

import (
	"fmt"
	"strconv"
)

// Limits bound what one input may hold. A zero field takes its default.
type Limits struct {
	Bytes   int64 // of all text, after decompression and alias expansion
	Objects int
	Pods    int // after copies and replicas are expanded
}

// WithDefaults returns the limits with each unset one at its default.
func (l Limits) WithDefaults() Limits {
	if l.Bytes <= 0 {
		l.Bytes = 4 << 30
	}
	if l.Objects <= 0 {
		l.Objects = 2_000_000
	}
	if l.Pods <= 0 {
		l.Pods = 1_000_000
	}
	return l
}

// Fixed limits, which bound the memory that decoding one object can take. For scale: the API server
// refuses a request of more than 3 MiB.
const (
	maxObjectBytes = 8 << 20
	maxDepth       = 256
	maxEntries     = 100_000   // of all the lists and maps in one object
	maxYAMLValues  = 500_000   // in one object, whatever its kind
	maxHeldBytes   = 256 << 20 // of items that wait for their list to name its kind
	maxAnchorNodes = 1_000_000 // remembered across the items of one YAML list
)

// A limitError says which limit was passed. It ends all decoding.
type limitError string

func (e limitError) Error() string { return string(e) }

var (
	errObjectSize = limitError("passes the limit of " + byteSize(maxObjectBytes) + " for one object")
	errAliasSize  = limitError("passes the limit of " + byteSize(maxObjectBytes) + " for one object once its aliases are expanded")
	errDepth      = limitError(fmt.Sprintf("passes the limit of %d levels of nesting", maxDepth))
	errEntries    = limitError(fmt.Sprintf("passes the limit of %d list and map entries in one object", maxEntries))
	errYAMLValues = limitError(fmt.Sprintf("passes the limit of %d YAML values in one object", maxYAMLValues))
	errHeld       = limitError("passes the limit of " + byteSize(maxHeldBytes) + ` for items that name no kind; put the list's "kind" before its "items"`)
	errAnchors    = limitError(fmt.Sprintf("passes the limit of %d anchored values in one list", maxAnchorNodes))
)

func (d *Decoder) spendBytes(n int) error {
	if d.bytes.Add(int64(n)) > d.limits.Bytes {
		return limitError("the input passes the limit of " + byteSize(d.limits.Bytes) + " in all, counted after decompression and alias expansion")
	}
	return nil
}

func (d *Decoder) spendObject() error {
	if d.objects.Add(1) > int64(d.limits.Objects) {
		return limitError(fmt.Sprintf("the input passes the limit of %d objects", d.limits.Objects))
	}
	return nil
}

func byteSize(n int64) string {
	switch {
	case n%(1<<30) == 0:
		return strconv.FormatInt(n>>30, 10) + " GiB"
	case n%(1<<20) == 0:
		return strconv.FormatInt(n>>20, 10) + " MiB"
	}
	return strconv.FormatInt(n, 10) + " bytes"
}
