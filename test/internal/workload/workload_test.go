package workload

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

func generate(t *testing.T, name string, seed uint64) *Workload {
	t.Helper()
	w, err := Generate(name, seed)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestNameGivesTheSize(t *testing.T) {
	for name, want := range map[string][2]int{
		"services-1k": {1000, 0}, "plain-7": {7, 0}, "unique-50": {50, 0}, "gpu-50": {50, 0}, "stuck-51": {51, 0}, "busy-10": {20, 280},
	} {
		var got [2]int
		names := map[string]bool{}
		for _, o := range generate(t, name, 1).Objects {
			if pod, ok := o.(*corev1.Pod); ok {
				names[pod.Name] = true
				got[min(len(pod.Spec.NodeName), 1)]++
			}
		}
		if got != want || len(names) != want[0]+want[1] {
			t.Errorf("%s: %v pending and running pods with %d names, want %v", name, got, len(names), want)
		}
	}
	for _, name := range []string{"", "services", "services-0", "services--1", "other-10"} {
		if _, err := Generate(name, 1); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestSeedDecidesTheWorkload(t *testing.T) {
	first := generate(t, "unique-100", 1).Objects
	if !equality.Semantic.DeepEqual(first, generate(t, "unique-100", 1).Objects) {
		t.Error("one seed gave two workloads")
	}
	if equality.Semantic.DeepEqual(first, generate(t, "unique-100", 2).Objects) {
		t.Error("two seeds gave one workload")
	}
}

func TestReadReturnsWhatWasWritten(t *testing.T) {
	want, dir := generate(t, "busy-5", 1), t.TempDir()
	if err := want.Write(dir); err != nil {
		t.Fatal(err)
	}
	got, err := Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	if !equality.Semantic.DeepEqual(want, got) {
		t.Error("the workload changed on its way through files")
	}
}

func TestPricesShiftByFamily(t *testing.T) {
	shifted := generate(t, "plain-1", 1)
	shifted.ShiftPrices(7)
	factors, least, most := map[string]float64{}, 1.0, 1.0
	for i, was := range Catalogue() {
		family, _, _ := strings.Cut(was.Name, ".")
		factor := shifted.InstanceTypes[i].Offerings[2].Price / was.Offerings[2].Price
		if other, ok := factors[family]; ok && max(other-factor, factor-other) > 1e-3 {
			t.Errorf("%s moved by %v, another of its family by %v", was.Name, factor, other)
		}
		factors[family], least, most = factor, min(least, factor), max(most, factor)
	}
	if least < 0.749 || least > 0.85 || most < 1.15 || most > 1.251 {
		t.Errorf("factors run from %v to %v, want about 0.75 to 1.25", least, most)
	}
}
