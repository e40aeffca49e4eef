package manifest

import (
	"cmp"
	"strconv"

	"github.com/stowage-project/stowage/engine/internal/manifest/bind"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
)

// An Autoscaler is a HorizontalPodAutoscaler, or KEDA's ScaledObject.
type Autoscaler struct {
	KEDA                   bool
	Namespace, Name        string
	TargetKind, TargetName string
	Min, Max               int32
	Paused                 bool // it leaves the count alone
}

type scaleTarget struct {
	_    bind.Partial
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type hpaManifest struct {
	_ bind.Partial
	manifestHead
	Spec struct {
		Target      scaleTarget  `json:"scaleTargetRef"`
		MinReplicas *int32       `json:"minReplicas"`
		MaxReplicas int32        `json:"maxReplicas"`
		Metrics     bind.Ignored `json:"metrics"`
		Behavior    bind.Ignored `json:"behavior"`
		TargetCPU   bind.Ignored `json:"targetCPUUtilizationPercentage"`
	} `json:"spec"`
}

func (m *hpaManifest) convert(_ typeMeta, f *finding.List) any {
	a := &Autoscaler{
		Namespace: namespaceOf(&m.Metadata), Name: m.Metadata.Name, TargetKind: m.Spec.Target.Kind, TargetName: m.Spec.Target.Name,
		Min: *cmp.Or(m.Spec.MinReplicas, new(int32(1))), Max: m.Spec.MaxReplicas,
	}
	a.checkBounds("spec.minReplicas", "spec.maxReplicas", f)
	return a
}

func (a *Autoscaler) checkBounds(minField, maxField string, f *finding.List) {
	if a.Min < 0 {
		f.FailField(minField, finding.TooSmall(int64(a.Min), 0))
	}
	if a.Max < a.Min {
		f.FailField(maxField, finding.TooSmall(int64(a.Max), int64(a.Min)))
	}
}

type scaledObjectManifest struct {
	_ bind.Partial
	manifestHead
	Spec struct {
		_      bind.Partial
		Target scaleTarget `json:"scaleTargetRef"`
		Idle   *int32      `json:"idleReplicaCount"`
		Min    *int32      `json:"minReplicaCount"`
		Max    *int32      `json:"maxReplicaCount"`
	} `json:"spec"`
}

const kedaPaused = "autoscaling.keda.sh/paused"

func (m *scaledObjectManifest) convert(_ typeMeta, f *finding.List) any {
	a := &Autoscaler{
		KEDA: true, Namespace: namespaceOf(&m.Metadata), Name: m.Metadata.Name,
		TargetKind: cmp.Or(m.Spec.Target.Kind, "Deployment"), TargetName: m.Spec.Target.Name,
		Min: *cmp.Or(m.Spec.Min, new(int32(0))), Max: *cmp.Or(m.Spec.Max, new(int32(100))), Paused: m.Metadata.Annotations[kedaPaused] == "true",
	}
	a.checkBounds("spec.minReplicaCount", "spec.maxReplicaCount", f)
	if m.Spec.Idle != nil {
		a.Min = max(0, min(a.Min, *m.Spec.Idle))
	}
	if text, pinned := m.Metadata.Annotations[kedaPaused+"-replicas"]; pinned {
		n, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			f.FailField("metadata.annotations["+kedaPaused+"-replicas]", "is "+finding.Quote(text)+", must be a whole number")
		}
		a.Min, a.Max, a.Paused = int32(n), int32(n), false
	}
	return a
}
