package main

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

func TestEveryOptionHasAFlag(t *testing.T) {
	var flags optionFlags
	cmd := &cobra.Command{}
	flags.registerSearch(cmd)
	flags.registerScenario(cmd)
	flags.registerRules(cmd)
	if err := cmd.ParseFlags([]string{
		"--effort=thorough", "--timeout=90s", "--preferences=ignore", "--preempt", "--strict", "--unsteered", "--now=2026-03-07T13:00:00+01:00",
		"--no-spread", "--max-share=zone=50%", "--max-share=machine=12.5, karpenter.sh/capacity-type=70",
		"--check-memory-pressure", "--check-disk-pressure", "--check-pid-pressure",
		"--no-injection", "--max-injected-pods=7", "--skip-controller=a/b", "--skip-controller=Job/a/c",
		"--drain=ip-10-0-0-1.ec2.internal", "--drain=n1,n2",
		"--drain=zone=a,tier=b", "--drain=!gpu", "--drain=zone in (a,b)", "--drain=karpenter.sh/nodepool",
		"--outage=n3", "--outage=zone=c", "--replicas=max", "--cron-jobs",
		"--headroom=3:shop/web", "--headroom=burst=2:cpu=4, nvidia.com/gpu=1",
	}); err != nil {
		t.Fatal(err)
	}
	got, err := flags.options()
	if err != nil {
		t.Fatal(err)
	}
	want := &stowagev1.Options{
		Effort: stowagev1.Effort_EFFORT_THOROUGH, Timeout: durationpb.New(90 * time.Second),
		IgnorePreferences: true, Preempt: true, Strict: true, Unsteered: true, AllowSampleCatalogue: true,
		CheckMemoryPressure: true, CheckDiskPressure: true, CheckPidPressure: true, NoSpread: true,
		MaxShares:      []*stowagev1.MaxShare{{Key: "zone", Percent: 50}, {Key: "machine", Percent: 12.5}, {Key: "karpenter.sh/capacity-type", Percent: 70}},
		Now:            timestamppb.New(time.Date(2026, 3, 7, 12, 0, 0, 0, time.UTC)),
		Injection:      &stowagev1.InjectionOptions{Disabled: true, MaxPods: 7, SkipControllers: []string{"a/b", "Job/a/c"}},
		Drain:          []string{"ip-10-0-0-1.ec2.internal", "n1", "n2"},
		DrainSelectors: []string{"zone=a,tier=b", "!gpu", "zone in (a,b)", "karpenter.sh/nodepool"},
		Outage:         []string{"n3"}, OutageSelectors: []string{"zone=c"}, Replicas: stowagev1.Replicas_REPLICAS_MAX, CronJobs: true,
		Headroom: []*stowagev1.Headroom{
			{Name: "shop/web", Replicas: 3, Like: "shop/web"},
			{Name: "burst", Replicas: 2, Requests: map[string]string{"cpu": "4", "nvidia.com/gpu": "1"}},
		},
	}
	if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	fields := got.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		if !got.ProtoReflect().Has(fields.Get(i)) {
			t.Errorf("no flag sets Options.%s", fields.Get(i).Name())
		}
	}
}
