package manifest

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/stowage-project/stowage/engine/internal/manifest/bind"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/engine/internal/manifest/rawjson"
	"github.com/stowage-project/stowage/engine/internal/manifest/yamljson"
)

// An AutoscalerStatus is the ConfigMap in which Cluster Autoscaler reports on its node groups.
type AutoscalerStatus struct {
	Namespace, Name string
	Time            time.Time // zero if not stated
	Groups          []GroupStatus
}

// A GroupStatus is one group's part of an AutoscalerStatus.
type GroupStatus struct {
	ID               string
	Min, Max, Target int32
	Registered       int32
	Lost             int32  // machines that have failed to join for so long that the autoscaler has given them up
	Halted           string // why the autoscaler does not grow it now; empty if it does
}

type statusManifest struct {
	_ bind.Partial
	manifestHead
	Data struct {
		_      bind.Partial
		Status string `json:"status"`
	} `json:"data"`
}

type statusText struct {
	_          bind.Partial
	Time       string        `json:"time"`
	NodeGroups []groupReport `json:"nodeGroups"`
}

type groupReport struct {
	_      bind.Partial
	Name   string `json:"name"`
	Health struct {
		_          bind.Partial
		Status     string `json:"status"`
		Target     int32  `json:"cloudProviderTarget"`
		MinSize    int32  `json:"minSize"`
		MaxSize    int32  `json:"maxSize"`
		NodeCounts struct {
			_                bind.Partial
			LongUnregistered int32 `json:"longUnregistered"`
			Registered       struct {
				_     bind.Partial
				Total int32 `json:"total"`
			} `json:"registered"`
		} `json:"nodeCounts"`
	} `json:"health"`
	ScaleUp struct {
		_           bind.Partial
		Status      string `json:"status"`
		BackoffInfo struct {
			_    bind.Partial
			Code string `json:"errorCode"`
		} `json:"backoffInfo"`
	} `json:"scaleUp"`
}

const (
	statusField      = "data.status"
	statusTimeLayout = "2006-01-02 15:04:05.999999999 -0700 MST"
	// prosaicHead begins the status of releases up to 1.29, which is not YAML.
	prosaicHead = "Cluster-autoscaler status at "
)

func (m *statusManifest) convert(_ typeMeta, f *finding.List) any {
	var text statusText
	if prose, is := strings.CutPrefix(strings.TrimSpace(m.Data.Status), prosaicHead); is {
		text.readProse(prose, f)
	} else {
		text.readYAML(m.Data.Status, f)
	}
	s := &AutoscalerStatus{Namespace: namespaceOf(&m.Metadata), Name: m.Metadata.Name}
	stamp, _, _ := strings.Cut(text.Time, " m=") // Go's monotonic clock
	if at, err := time.Parse(statusTimeLayout, stamp); err == nil {
		s.Time = at.UTC()
	}
	for _, g := range text.NodeGroups {
		h := g.Health
		status := GroupStatus{ID: g.Name, Min: h.MinSize, Max: h.MaxSize, Target: h.Target}
		status.Registered, status.Lost = h.NodeCounts.Registered.Total, h.NodeCounts.LongUnregistered
		switch {
		case g.Name == "" || min(status.Min, status.Max, status.Target, status.Lost) < 0:
			f.FailField(statusField, "has a node group without a name, or with a negative size: "+finding.Quote(g.Name))
		case g.ScaleUp.Status == "Backoff" && g.ScaleUp.BackoffInfo.Code != "":
			status.Halted = "is backed off after the error " + finding.Quote(g.ScaleUp.BackoffInfo.Code)
		case g.ScaleUp.Status == "Backoff":
			status.Halted = "is backed off after a failed scale-up"
		case g.ScaleUp.Status == "Unhealthy" || h.Status == "Unhealthy":
			status.Halted = "has too many nodes that are not ready"
		}
		s.Groups = append(s.Groups, status)
	}
	return s
}

func (t *statusText) readYAML(text string, f *finding.List) {
	data, notes := yamljson.Convert([]byte(text), yamljson.Value, nil)
	if data == nil && len(notes) > 0 {
		f.FailField(statusField, notes[0].Note.Problem)
		return
	}
	var inner finding.List
	if data != nil {
		bind.JSON(rawjson.Cursor{Data: data}, t, &inner)
	}
	for _, found := range inner.Notes {
		if found.Note.Code == "" {
			f.FailField(statusField, strings.TrimSpace(found.Note.Field+" "+found.Note.Problem))
		}
	}
}

var (
	prosaicSizes  = regexp.MustCompile(`cloudProviderTarget=(\d{1,9}) \(minSize=(\d{1,9}), maxSize=(\d{1,9})\)`)
	prosaicCounts = regexp.MustCompile(`\bregistered=(\d{1,9}) longUnregistered=(\d{1,9})`)
)

func (t *statusText) readProse(text string, f *finding.List) {
	t.Time, _, _ = strings.Cut(text, ":\n")
	_, groups, _ := strings.Cut(text, "NodeGroups:")
	number := func(digits string) int32 { n, _ := strconv.ParseInt(digits, 10, 32); return int32(n) }
	g := &groupReport{}
	for line := range strings.Lines(groups) {
		key, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		state, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
		switch key {
		case "Name":
			t.NodeGroups = append(t.NodeGroups, groupReport{Name: strings.TrimSpace(rest)})
			g = &t.NodeGroups[len(t.NodeGroups)-1]
		case "ScaleUp":
			g.ScaleUp.Status = state
		case "Health":
			sizes := prosaicSizes.FindStringSubmatch(rest)
			if sizes == nil {
				f.FailField(statusField, "states no sizes for the node group "+finding.Quote(g.Name))
				return
			}
			g.Health.Status, g.Health.Target, g.Health.MinSize, g.Health.MaxSize = state, number(sizes[1]), number(sizes[2]), number(sizes[3])
			if counts := prosaicCounts.FindStringSubmatch(rest); counts != nil {
				g.Health.NodeCounts.Registered.Total, g.Health.NodeCounts.LongUnregistered = number(counts[1]), number(counts[2])
			}
		}
	}
}
