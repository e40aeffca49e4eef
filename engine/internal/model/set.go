package model

import (
	"encoding/binary"
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
)

// A Set is a bitset of sites. Sets of one problem have the same length and are not changed once shared.
type Set []uint64

// NewSet returns an empty set with room for so many sites.
func NewSet(sites int) Set { return make(Set, sites/64+1) }

// SetOf returns the sites below n that pass the test.
func SetOf(n int, test func(site int) bool) Set {
	s := NewSet(n)
	for site := range n {
		if test(site) {
			s.Add(site)
		}
	}
	return s
}

// Add puts a site in the set.
func (s Set) Add(site int) { s[site>>6] |= 1 << (site & 63) }

// Remove takes a site out of the set.
func (s Set) Remove(site int) { s[site>>6] &^= 1 << (site & 63) }

// Has reports whether the site is in the set.
func (s Set) Has(site int) bool { return s[site>>6]&(1<<(site&63)) != 0 }

// And returns the intersection, which is s itself if t takes nothing away.
func (s Set) And(t Set) Set {
	if s.Within(t) {
		return s
	}
	both := slices.Clone(s)
	for i := range both {
		both[i] &= t[i]
	}
	return both
}

// Or returns the union.
func (s Set) Or(t Set) Set {
	either := slices.Clone(s)
	for i := range either {
		either[i] |= t[i]
	}
	return either
}

// Without returns the sites of s that are not in t.
func (s Set) Without(t Set) Set {
	rest := slices.Clone(s)
	for i := range rest {
		rest[i] &^= t[i]
	}
	return rest
}

// Len returns how many sites the set has.
func (s Set) Len() int {
	n := 0
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// Within reports whether t has every site of s.
func (s Set) Within(t Set) bool {
	for i, word := range s {
		if word&^t[i] != 0 {
			return false
		}
	}
	return true
}

// Meets reports whether the sets share a site.
func (s Set) Meets(t Set) bool {
	for i, word := range s {
		if word&t[i] != 0 {
			return true
		}
	}
	return false
}

// Empty reports whether the set has no site.
func (s Set) Empty() bool { return !s.Meets(s) }

// All yields the sites in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// A SetID is equal for sets that share their storage, as equal sets from one SetPool do.
type SetID *uint64

// ID returns the set's identity, for use as a map key.
func (s Set) ID() SetID { return &s[0] }

// A SetPool makes equal sets identical. The zero value is ready for use.
type SetPool struct {
	byHash  map[uint64][]Set
	known   map[SetID]bool
	numbers map[SetID]uint32 // of the sets that Common has been given
	common  map[string]Set   // by such numbers
	key     []byte
}

// Intern returns the pool's set with the content of s.
func (p *SetPool) Intern(s Set) Set {
	if p.known[s.ID()] {
		return s
	}
	p.key = p.key[:0]
	for _, word := range s {
		p.key = binary.LittleEndian.AppendUint64(p.key, word)
	}
	hash := maphash.Bytes(setSeed, p.key)
	for _, other := range p.byHash[hash] {
		if slices.Equal(other, s) {
			return other
		}
	}
	if p.known == nil {
		p.byHash, p.known = map[uint64][]Set{}, map[SetID]bool{}
	}
	p.byHash[hash], p.known[s.ID()] = append(p.byHash[hash], s), true
	return s
}

var setSeed = maphash.MakeSeed()

// Common returns the pool's set of the sites that are in each of some sets. It works that out once for each list.
func (p *SetPool) Common(sets []Set) Set {
	if p.common == nil {
		p.numbers, p.common = map[SetID]uint32{}, map[string]Set{}
	}
	p.key = p.key[:0]
	for _, s := range sets {
		if p.numbers[s.ID()] == 0 {
			p.numbers[s.ID()] = uint32(len(p.numbers) + 1)
		}
		p.key = binary.AppendUvarint(p.key, uint64(p.numbers[s.ID()]))
	}
	if known, ok := p.common[string(p.key)]; ok {
		return known
	}
	key, all := string(p.key), slices.Clone(sets[0])
	for _, s := range sets[1:] {
		for i := range all {
			all[i] &= s[i]
		}
	}
	p.common[key] = p.Intern(all)
	return p.common[key]
}
