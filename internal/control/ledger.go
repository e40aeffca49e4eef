package control

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	ledgerKey = "ledger.v1.json.gz"
	maxLedger = 256 << 20 // unpacked
)

var configMapResource = corev1.SchemeGroupVersion.WithResource("configmaps")

// A ledger is the work in progress. It is stored before any claim is created or deleted, and only over
// the version that was read, so a successor knows of every launch, and a deposed leader can make none.
type ledger struct {
	Seats    map[string]*seat     `json:"seats"`    // by pod
	Launches map[string]*launch   `json:"launches"` // by claim, until its node is ready
	Steps    []*step              `json:"steps"`
	Shunned  map[string]time.Time `json:"shunned"` // until when, by offeringKey
	Spent    []spending           `json:"spent"`   // in the last minute

	version string
	dirty   bool // it has changed in a way that a successor should know of
}

// A seat is a pod's place in a plan. It lasts until the pod is bound.
type seat struct {
	Host  string    `json:"host"` // a node or a claim
	Since time.Time `json:"since"`
	// From is set while the seat is kept for the successor of a running pod, which is on that node and of that workload.
	From     string `json:"from,omitempty"`
	Workload string `json:"workload,omitempty"`

	pod               *corev1.Pod // as last seen
	checked           bool        // the check before release has had it
	refused, released time.Time
}

type launch struct {
	At            time.Time `json:"at"`
	Zone          string    `json:"zone"`
	InstanceTypes []string  `json:"instanceTypes"`
	CapacityTypes []string  `json:"capacityTypes"`
	Placeholder   bool      `json:"placeholder,omitempty"` // its claim is a pod
	Created       bool      `json:"created"`               // the claim is known to have been stored

	refusal error // why the API server would not store the claim
}

type step struct {
	Nodes    map[string]float64 `json:"nodes"` // to remove, with their prices
	Claims   []string           `json:"claims"`
	Saving   float64            `json:"saving"`
	Draining time.Time          `json:"draining,omitzero"`

	emptied time.Time // when its nodes were first seen to be gone
}

type spending struct {
	At    time.Time `json:"at"`
	Price float64   `json:"price"`
}

func newLedger() *ledger {
	return &ledger{Seats: map[string]*seat{}, Launches: map[string]*launch{}, Shunned: map[string]time.Time{}}
}

func (l *ledger) encode() ([]byte, error) {
	var packed bytes.Buffer
	out := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(out).Encode(l), out.Close())
	return packed.Bytes(), err
}

func decodeLedger(packed []byte) (*ledger, error) {
	in, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	l := newLedger()
	if err := json.NewDecoder(io.LimitReader(in, maxLedger)).Decode(l); err != nil {
		return nil, err
	}
	if l.Seats == nil || l.Launches == nil || l.Shunned == nil || slices.Contains(l.Steps, nil) ||
		slices.Contains(slices.Collect(maps.Values(l.Seats)), nil) || slices.Contains(slices.Collect(maps.Values(l.Launches)), nil) {
		return nil, errors.New("it holds a null")
	}
	return l, nil
}

// load starts afresh if the ledger cannot be read. The claims are still in the cluster, and the next plan uses them.
func (l *leader) load(ctx context.Context) error {
	var stored corev1.ConfigMap
	switch err := l.Cluster.Objects(configMapResource, l.Namespace).Get(ctx, stateName, &stored); {
	case apierrors.IsNotFound(err):
		l.ledger = newLedger()
	case err != nil:
		return fmt.Errorf("reading the ledger: %w", err)
	default:
		if l.ledger, err = decodeLedger(stored.BinaryData[ledgerKey]); err != nil {
			l.Log.Warn("the ledger cannot be read, and starts afresh", zap.Error(err))
			l.ledger = newLedger()
		}
	}
	l.version, l.chains = stored.ResourceVersion, nil
	return nil
}

// save leaves the ledger unloaded if it fails, since nobody then knows what is stored.
func (l *leader) save(ctx context.Context) error {
	packed, err := l.encode()
	if err != nil {
		return err
	}
	stored, err := l.Cluster.Objects(configMapResource, l.Namespace).Save(ctx, &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: stateName, ResourceVersion: l.version},
		BinaryData: map[string][]byte{ledgerKey: packed},
	})
	if err != nil {
		l.ledger = nil
		return fmt.Errorf("storing the ledger: %w", err)
	}
	l.version, l.dirty = stored.GetResourceVersion(), false
	return nil
}
