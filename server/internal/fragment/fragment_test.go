package fragment

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

func TestFragmentsAreSmallAndMergeBackWithTheSummaryLast(t *testing.T) {
	for _, entries := range []int{0, 1, 6000} {
		whole := &stowagev1.Consolidation{SavingPerHour: 1.5, Plan: &stowagev1.Plan{Summary: &stowagev1.Summary{}}}
		for i := range entries {
			name := fmt.Sprint(i, strings.Repeat("x", 250))
			whole.Kept = append(whole.Kept, &stowagev1.KeptNode{Node: name})
			whole.Plan.Errors = append(whole.Plan.Errors, &stowagev1.PodError{Pod: name})
			whole.Plan.Machines = append(whole.Plan.Machines, &stowagev1.Machine{Pods: []string{name}})
		}

		merged, fragments := new(stowagev1.Consolidation), 0
		err := Send(whole, func(fragment *stowagev1.Consolidation) error {
			if size := proto.Size(fragment); size > MaxBytes {
				t.Errorf("a fragment has %d bytes", size)
			}
			if merged.GetPlan().GetSummary() != nil {
				t.Error("a fragment follows the summary")
			}
			proto.Merge(merged, fragment)
			fragments++
			return nil
		})
		if err != nil || !proto.Equal(merged, whole) {
			t.Errorf("%d entries do not merge back; error: %v", entries, err)
		}
		if want := proto.Size(whole)/MaxBytes + 1; fragments != want {
			t.Errorf("%d entries take %d fragments, want %d", entries, fragments, want)
		}
	}
}

func TestSendingStopsAtTheFirstFailure(t *testing.T) {
	large := &stowagev1.Warning{Message: strings.Repeat("x", MaxBytes/2)}
	gone, sends := errors.New("gone"), 0
	err := Send(&stowagev1.Plan{Warnings: []*stowagev1.Warning{large, large, large}}, func(*stowagev1.Plan) error {
		sends++
		return gone
	})
	if !errors.Is(err, gone) || sends != 1 {
		t.Errorf("got %v after %d sends", err, sends)
	}
}
