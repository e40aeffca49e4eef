package model

import (
	"math"
	"strings"
)

// A Vector holds amounts of the problem's resources: CPU in thousandths, the rest in whole units.
type Vector []int64

// Every Vector starts with these resources.
const (
	Pods = iota
	CPU
	Memory
)

// Huge is the largest amount. Larger ones are cut to it, which leaves room to add two.
const Huge = int64(1) << 60

// Unlimited is the room for a resource that a site does not ration.
const Unlimited = int64(1) << 40

// AttachmentPrefix begins the name of the resource that counts a CSI driver's attached volumes.
const AttachmentPrefix = "volumes of "

// DevicePrefix begins the name of a resource that measures the devices which pods claim.
const DevicePrefix = "device(s) "

// InBytes reports whether a resource is counted in bytes.
func InBytes(resource string) bool {
	return resource == "memory" || resource == "ephemeral-storage" || strings.HasPrefix(resource, "hugepages-")
}

// Lacks returns the first resource of which v has less than request asks, or None. As in
// kube-scheduler, a resource that is not asked for may be overdrawn.
func (v Vector) Lacks(request Vector) int {
	v = v[:len(request)]
	for r, amount := range request {
		if amount > v[r] && amount > 0 {
			return r
		}
	}
	return None
}

// Holds reports whether request fits in v.
func (v Vector) Holds(request Vector) bool { return v.Lacks(request) == None }

// Times returns how many of request fit in v.
func (v Vector) Times(request Vector) int {
	times := int64(math.MaxInt32)
	for r, amount := range request {
		if amount > 0 {
			if v[r] < amount {
				return 0
			}
			times = min(times, v[r]/amount)
		}
	}
	return int(times)
}

// Add adds w so many times. The caller knows that the result is in range.
func (v Vector) Add(w Vector, times int) {
	v = v[:len(w)]
	for r, amount := range w {
		v[r] += amount * int64(times)
	}
}

// AddCapped adds w, keeping each amount within ±Huge.
func (v Vector) AddCapped(w Vector, sign int64) {
	for r, amount := range w {
		v[r] = max(-Huge, min(Huge, v[r]+amount*sign))
	}
}

// Worth returns what v comes to at the given price for each resource.
func (v Vector) Worth(prices []float64) float64 {
	var sum float64
	prices = prices[:len(v)]
	for r, amount := range v {
		sum += float64(amount) * prices[r]
	}
	return sum
}
