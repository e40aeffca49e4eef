package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/engine/internal/manifest/limit"
	"github.com/stowage-project/stowage/engine/internal/manifest/split"
)

// Sink receives what a Decoder finds. Its functions are called on the caller's goroutine, in
// document order. An object with a fault is not delivered.
type Sink struct {
	Object  func(Object)
	Fault   func(Fault)
	Warning func(Warning)
}

// A Hint describes what is being decoded.
type Hint struct {
	Source           string
	APIVersion, Kind string // for objects that state none
}

// A Decoder reads objects, without validating them. All its calls draw on one budget of bytes and
// objects, and may run at once.
type Decoder struct {
	limits    Limits
	strict    bool
	bytes     atomic.Int64
	objects   atomic.Int64
	exhausted atomic.Bool

	mu        sync.Mutex
	generated map[string]int // how often each generated name has been handed out
}

// NewDecoder returns a Decoder. Under strict, an unknown or repeated field is a fault.
func NewDecoder(limits Limits, strict bool) *Decoder {
	return &Decoder{limits: limits.WithDefaults(), strict: strict, generated: map[string]int{}}
}

// Exhausted reports whether a limit was passed. The call that passed it has reported a fault, and
// nothing more is decoded.
func (d *Decoder) Exhausted() bool { return d.exhausted.Load() }

// An event is one outcome of decoding. Workers make them, and a delivery hands them on in order.
type event struct {
	line    int
	counts  bool          // as an object, towards the limit
	value   any           // a decoded object
	note    *finding.Note // a fault or a warning
	held    []byte        // an item that waits for its list to name its kind
	listEnd *typeMeta     // the kind of the list that has just ended
}

// What one call reports is bounded, because a dump repeats one mistake for every pod.
const (
	maxFaults  = 1000
	maxRepeats = 5
	maxTopics  = 200
)

// A delivery is one call's route to its Sink.
type delivery struct {
	decoder *Decoder
	hint    Hint
	sink    Sink

	faults    int
	topics    []*topic
	byTopic   map[string]*topic
	held      []event
	heldBytes int
}

type topic struct {
	code, name string
	count      int
}

func (dl *delivery) stopped() bool { return dl.faults > maxFaults || dl.decoder.Exhausted() }

func (dl *delivery) deliver(events ...event) {
	for i := 0; i < len(events) && !dl.stopped(); i++ {
		e := &events[i]
		if e.counts {
			if err := dl.decoder.spendObject(); err != nil {
				dl.report(e.line, finding.OfError(err))
				return
			}
		}
		switch {
		case e.value != nil:
			if custom, ok := e.value.(*Custom); ok {
				custom.strict = dl.decoder.strict
			}
			dl.sink.Object(Object{Origin{dl.hint.Source, e.line}, dl.decoder.named(e.value)})
		case e.note != nil:
			dl.report(e.line, e.note)
		case e.held != nil:
			dl.hold(*e)
		case e.listEnd != nil:
			dl.release(*e.listEnd)
		}
	}
}

func (dl *delivery) hold(e event) {
	dl.held = append(dl.held, e)
	dl.heldBytes += len(e.held)
	if dl.heldBytes > limit.HeldBytes {
		dl.report(e.line, finding.OfError(limit.ErrHeld))
	}
}

func (dl *delivery) release(list typeMeta) {
	held := dl.held
	dl.held, dl.heldBytes = nil, 0
	p := parser{hint: dl.hint}
	for i := 0; i < len(held) && !dl.stopped(); i++ {
		p.events, p.counted = p.events[:0], true
		p.parse(split.Document{Data: held[i].held, Line: held[i].line, List: list.asList()})
		held[i].held = nil
		dl.deliver(p.events...)
	}
}

func (dl *delivery) report(line int, n *finding.Note) {
	fault := Fault{Origin{dl.hint.Source, line}, n.Object, n.Field, n.Problem}
	switch {
	case n.Fatal:
		if !dl.decoder.exhausted.Swap(true) {
			dl.sink.Fault(fault)
		}
	case isFault(n, dl.decoder.strict):
		dl.faults++
		if dl.faults > maxFaults {
			fault = Fault{Origin: fault.Origin, Problem: fmt.Sprintf("has more than %d faults; the rest was not read", maxFaults)}
		}
		dl.sink.Fault(fault)
	case dl.countRepeat(n) <= maxRepeats:
		dl.sink.Warning(Warning{n.Code, fault.String(), n.Object})
	}
}

func isFault(n *finding.Note, strict bool) bool {
	return n.Code == "" || strict && (n.Code == finding.CodeUnknownField || n.Code == finding.CodeDuplicateKey)
}

func (dl *delivery) countRepeat(n *finding.Note) int {
	name := n.Topic
	if dl.byTopic[name] == nil && len(dl.topics) >= maxTopics {
		name = "other " + n.Code + " cases"
	}
	t := dl.byTopic[name]
	if t == nil {
		if dl.byTopic == nil {
			dl.byTopic = map[string]*topic{}
		}
		t = &topic{code: n.Code, name: name}
		dl.byTopic[name] = t
		dl.topics = append(dl.topics, t)
	}
	t.count++
	return t.count
}

// finish sums up the warnings that were held back.
func (dl *delivery) finish() {
	for _, t := range dl.topics {
		if t.count > maxRepeats {
			problem := fmt.Sprintf("%d more warnings about %s", t.count-maxRepeats, t.name)
			summary := Fault{Origin: Origin{Source: dl.hint.Source}, Problem: problem}
			dl.sink.Warning(Warning{Code: t.code, Message: summary.String()})
		}
	}
}

// named does the API server's job for an object that has only a generateName.
func (d *Decoder) named(value any) any {
	switch v := value.(type) {
	case *NodeClaim:
		if v.Name == "" && v.GenerateName != "" {
			v.Name = d.generateName(v.GenerateName, v)
		}
	case interface {
		metav1.Object
		runtime.Object
	}:
		if v.GetName() == "" && v.GetGenerateName() != "" {
			clone := v.DeepCopyObject() // it may be the caller's
			clone.GetObjectKind().SetGroupVersionKind(typeMeta{}.groupVersionKind())
			clone.(metav1.Object).SetName(d.generateName(v.GetGenerateName(), clone))
			return clone
		}
	}
	return value
}

// generateName draws on content alone, so that the order of the input changes no name.
func (d *Decoder) generateName(prefix string, value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // without the hash, the count still keeps names apart
	name := prefix[:min(len(prefix), 53)] + hex.EncodeToString(hash.Sum(nil))[:10]

	d.mu.Lock()
	defer d.mu.Unlock()
	d.generated[name]++
	if n := d.generated[name]; n > 1 {
		return name + "-" + strconv.Itoa(n)
	}
	return name
}
