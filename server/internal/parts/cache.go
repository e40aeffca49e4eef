// Package parts keeps what has been read of requests' parts, within a bound.
package parts

import (
	"container/list"
	"crypto/sha256"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stowage-project/stowage/engine"
)

// A Key stands for a list of parts, and for whose they are.
type Key [sha256.Size]byte

// Then returns the key of a longer list.
func (k Key) Then(text string) Key { return sha256.Sum256(append(k[:], text...)) }

// An Entry is the objects of a list of parts. Most of its memory is shared with the entry that it stems from.
type Entry struct {
	*engine.Base
	Pods int
	// Planned is how many pods the last plan that began with it, or with a forerunner, had to place.
	Planned atomic.Int64

	key Key
	// An anchor is an entry whose last part is a large share of all, such as a catalogue or a cluster. The others are
	// its versions. An entry is kept only while its anchor is, and is charged only for what it adds to that.
	anchor   *Entry
	isAnchor bool
	total    int64
	versions []*Entry
	place    *list.Element // nil unless it is kept
}

// NewEntry returns the entry of one more part than parent, which may be nil, has.
func NewEntry(key Key, parent *Entry, base *engine.Base, bytes int64, pods int) *Entry {
	e := &Entry{Base: base, Pods: pods, key: key, total: bytes, isAnchor: true}
	if parent != nil {
		e.Planned.Store(parent.Planned.Load())
		e.total, e.anchor, e.isAnchor = parent.total+bytes, parent, bytes > parent.total/4
		if !parent.isAnchor {
			e.anchor = parent.anchor
		}
	}
	return e
}

// versionsKept is how many an anchor keeps, for the calls that overtake each other.
const versionsKept = 4

func (e *Entry) weight() int64 {
	switch {
	case e.anchor == nil:
		return e.total
	case e.isAnchor:
		return e.total - e.anchor.total
	}
	return e.total - e.anchor.total + e.anchor.total/8 // it may come to have an index of its own
}

// A Cache drops what was used longest ago. It is safe for concurrent use.
type Cache struct {
	mu          sync.Mutex
	most, bytes int64
	entries     map[Key]*Entry
	byUse       list.List // the latest first, so an anchor is ahead of all that stems from it
}

// New returns a cache of about so many bytes.
func New(bytes int64) *Cache { return &Cache{most: bytes, entries: map[Key]*Entry{}} }

// Longest returns the entry of the last key that it has, or nil, and how many keys lead up to that.
func (c *Cache) Longest(keys []Key) (*Entry, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, key := range slices.Backward(keys) {
		if e := c.entries[key]; e != nil {
			c.use(e)
			return e, i + 1
		}
	}
	return nil, 0
}

// Keep adds an entry with its anchors, as far as they fit.
func (c *Cache) Keep(e *Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for e != nil && e.total+e.total/8 > c.most {
		e = e.anchor
	}
	c.keep(e)
	c.use(e)
	for c.bytes > c.most {
		c.remove(c.byUse.Back().Value.(*Entry))
	}
}

func (c *Cache) keep(e *Entry) {
	if e == nil || e.place != nil {
		return
	}
	c.keep(e.anchor)
	// Of two that calls have read at once, the first is found no more. It is still charged for, until its turn comes.
	c.entries[e.key], e.place, c.bytes = e, c.byUse.PushFront(e), c.bytes+e.weight()
	if a := e.anchor; !e.isAnchor {
		if a.versions = append(a.versions, e); len(a.versions) > versionsKept {
			c.remove(a.versions[0])
		}
	}
}

func (c *Cache) use(e *Entry) {
	for ; e != nil; e = e.anchor {
		c.byUse.MoveToFront(e.place)
	}
}

func (c *Cache) remove(e *Entry) {
	if c.entries[e.key] == e {
		delete(c.entries, e.key)
	}
	c.byUse.Remove(e.place)
	e.place, c.bytes = nil, c.bytes-e.weight()
	if !e.isAnchor {
		e.anchor.versions = slices.DeleteFunc(e.anchor.versions, func(other *Entry) bool { return other == e })
	}
}

// Drop empties the cache, and reports whether it held anything.
func (c *Cache) Drop() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.byUse.Len() > 0
	for c.byUse.Len() > 0 {
		c.remove(c.byUse.Back().Value.(*Entry))
	}
	return held
}

// Bytes estimates the memory that the cache holds.
func (c *Cache) Bytes() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}
