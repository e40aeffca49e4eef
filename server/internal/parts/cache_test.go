package parts

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func then(parent *Entry, name string, bytes int64) *Entry {
	var key Key
	if parent != nil {
		key = parent.key
	}
	return NewEntry(key.Then(name), parent, nil, bytes, 0)
}

func holds(c *Cache, e *Entry) bool { return c.entries[e.key] == e }

func TestWhatWasUsedLongestAgoGoesFirst(t *testing.T) {
	c := New(1000)
	a, b, d := then(nil, "a", 400), then(nil, "b", 400), then(nil, "d", 400)
	c.Keep(a)
	c.Keep(b)
	c.Longest([]Key{a.key})
	if c.Keep(d); !holds(c, a) || holds(c, b) || !holds(c, d) {
		t.Errorf("it holds a %t, b %t and d %t", holds(c, a), holds(c, b), holds(c, d))
	}
}

func TestWhatCannotFitDisplacesNothing(t *testing.T) {
	c := New(1000)
	other, catalogue := then(nil, "other", 100), then(nil, "catalogue", 100)
	c.Keep(other)
	cluster := then(catalogue, "cluster", 5000)
	if c.Keep(cluster); !holds(c, other) || !holds(c, catalogue) || holds(c, cluster) {
		t.Errorf("it holds the other %t, the catalogue %t and the cluster %t", holds(c, other), holds(c, catalogue), holds(c, cluster))
	}
}

func TestALongSeriesOfChangesKeepsItsStartAndItsEnd(t *testing.T) {
	c := New(1 << 20)
	first := then(nil, "cluster", 10_000)
	last := first
	for i := range 100 {
		last = then(last, fmt.Sprint(i), 1)
		c.Keep(last)
	}
	if !holds(c, first) || !holds(c, last) || len(c.entries) != 1+versionsKept {
		t.Errorf("it holds %d entries: the first %t, and the last %t", len(c.entries), holds(c, first), holds(c, last))
	}
}

// An entry keeps its anchor's memory alive, so that must be charged for as long.
func TestNothingOutlastsItsAnchorOrPassesTheBound(t *testing.T) {
	const most = 20_000
	c, random, all := New(most), rand.New(rand.NewPCG(1, 1)), []*Entry{nil}
	for i := range 2000 {
		parent := all[max(0, len(all)-1-random.IntN(30))]
		if random.IntN(10) == 0 {
			parent = nil
		}
		all = append(all, then(parent, fmt.Sprint(i%50), 1<<random.IntN(13)))
		c.Keep(all[len(all)-1])
		var sum int64
		for at := c.byUse.Front(); at != nil; at = at.Next() {
			e := at.Value.(*Entry)
			if sum += e.weight(); e.anchor != nil && e.anchor.place == nil {
				t.Fatalf("step %d: an entry has outlasted its anchor", i)
			}
		}
		if sum != c.Bytes() || sum > most {
			t.Fatalf("step %d: the entries weigh %d, and the cache counts %d", i, sum, c.Bytes())
		}
	}
	if !c.Drop() || c.Drop() || c.Bytes() != 0 {
		t.Errorf("%d bytes are left", c.Bytes())
	}
}
