package main

import (
	"reflect"
	"testing"
	"time"
)

func TestPlanUsesTheClusterAndTheCheapestOffering(t *testing.T) {
	m, err := measure("testdata", 2, time.Minute, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	// web-1 goes first, and to zone b only if the client shows Karpenter the running replica.
	want := plan{
		Nominations: []nomination{{Node: "old", Pods: []string{"default/web-2"}}},
		Machines: []machine{{
			Name: "karpenter-1", Provisioner: "general", InstanceType: "small", Zone: "b", CapacityType: "spot",
			PricePerHour: 0.2, Labels: map[string]string{}, Pods: []string{"default/web-1"},
		}},
		Errors:  m.Plan.Errors,
		Summary: summary{PricePerHour: 0.2, PodsNominated: 1, PodsOnMachines: 1, PodsUnplaced: 1, Machines: 1},
	}
	if !reflect.DeepEqual(m.Plan, want) || len(m.Seconds) != 2 {
		t.Errorf("got %+v in %d runs, want %+v in 2", m.Plan, len(m.Seconds), want)
	}
}

func TestUnreachedPodsAreReported(t *testing.T) {
	m, err := measure("testdata", 1, 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	if s := m.Plan.Summary; !s.CutShort || s.PodsUnplaced != 3 || m.Plan.Errors[0].Reason != "REASON_DEADLINE" {
		t.Errorf("got %+v, want three pods cut short", m.Plan)
	}
}
