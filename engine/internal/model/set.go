package model

import (
	"encoding/binary"
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
)

// A Set is a bitset of sites, in blocks that sets share. A provisioner's offers are neighbours, so a set of
// them is small among many provisioners. Sets of one problem have the same length and are not changed once shared.
type Set []*block

const blockSites = 2048

type block [blockSites / 64]uint64

// vacant stands for every block without a site.
var vacant = new(block)

// NewSet returns an empty set with room for so many sites.
func NewSet(sites int) Set { return slices.Repeat(Set{vacant}, sites/blockSites+1) }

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

// Add puts a site in a set that NewSet has made.
func (s Set) Add(site int) {
	at := uint(site)
	if s[at/blockSites] == vacant {
		s[at/blockSites] = new(block)
	}
	s[at/blockSites][at%blockSites/64] |= 1 << (at % 64)
}

// Has reports whether the site is in the set.
func (s Set) Has(site int) bool {
	at := uint(site)
	return s[at/blockSites][at%blockSites/64]&(1<<(at%64)) != 0
}

// combine returns a new set, which shares the blocks that come out as they were.
func (s Set) combine(t Set, word func(a, b uint64) uint64) Set {
	result := make(Set, len(s))
	for i, a := range s {
		var made block
		switch b := t[i]; {
		case b == vacant && word(1, 0) == 1, a == b && word(1, 1) == 1:
			result[i] = a
		case a == vacant && word(0, 1) == 1:
			result[i] = b
		case a == vacant, b == vacant:
			result[i] = vacant
		default:
			for k := range made {
				made[k] = word(a[k], b[k])
			}
			switch made {
			case *vacant:
				result[i] = vacant
			case *a:
				result[i] = a
			case *b:
				result[i] = b
			default:
				result[i] = new(made)
			}
		}
	}
	return result
}

// And returns the intersection, which is s itself if t takes nothing away.
func (s Set) And(t Set) Set {
	if s.Within(t) {
		return s
	}
	return s.combine(t, func(a, b uint64) uint64 { return a & b })
}

// Or returns the union.
func (s Set) Or(t Set) Set { return s.combine(t, func(a, b uint64) uint64 { return a | b }) }

// Without returns the sites of s that are not in t.
func (s Set) Without(t Set) Set { return s.combine(t, func(a, b uint64) uint64 { return a &^ b }) }

// Len returns how many sites the set has.
func (s Set) Len() int {
	n := 0
	for _, b := range s {
		for k := 0; b != vacant && k < len(b); k++ {
			n += bits.OnesCount64(b[k])
		}
	}
	return n
}

// Within reports whether t has every site of s.
func (s Set) Within(t Set) bool {
	for i, b := range s {
		for k := 0; b != vacant && b != t[i] && k < len(b); k++ {
			if b[k]&^t[i][k] != 0 {
				return false
			}
		}
	}
	return true
}

// Meets reports whether the sets share a site.
func (s Set) Meets(t Set) bool {
	for i, b := range s {
		for k := 0; b != vacant && t[i] != vacant && k < len(b); k++ {
			if b[k]&t[i][k] != 0 {
				return true
			}
		}
	}
	return false
}

// Empty reports whether the set has no site.
func (s Set) Empty() bool { return !s.Meets(s) }

// All yields the sites in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, b := range s {
			for k := 0; b != vacant && k < len(b); k++ {
				for word := b[k]; word != 0; word &= word - 1 {
					if !yield(i*blockSites + k*64 + bits.TrailingZeros64(word)) {
						return
					}
				}
			}
		}
	}
}

// A SetID is equal for sets that share their storage, as equal sets from one SetPool do.
type SetID **block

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
	hash := uint64(0)
	for _, b := range s {
		if hash *= 31; b != vacant {
			hash += maphash.Comparable(setSeed, *b)
		}
	}
	for _, other := range p.byHash[hash] {
		if other.Within(s) && s.Within(other) {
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
	key, all := string(p.key), sets[0]
	for _, s := range sets[1:] {
		all = all.And(s)
	}
	p.common[key] = p.Intern(all)
	return p.common[key]
}
