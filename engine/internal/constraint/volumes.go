package constraint

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// attach adds n users of each volume, or removes them. A volume takes one attachment while it has any.
func (h *Host) attach(volumes []model.SharedVolume, n int) {
	for i, volume := range volumes {
		before := slices.Contains(h.shared, volume)
		h.shared = addCopies(h.shared, volumes[i:i+1], n)
		switch after := slices.Contains(h.shared, volume); {
		case after && !before:
			h.Free[volume.Resource]--
		case before && !after:
			h.Free[volume.Resource]++
		}
	}
}

// need returns the class's request with the shared volumes that the host lacks. It may use the buffer.
func (h *Host) need(c *model.Class, buffer model.Vector) model.Vector {
	if len(c.Shared) == 0 {
		return c.Request
	}
	need := buffer
	copy(need, c.Request)
	for _, volume := range c.Shared {
		if !slices.Contains(h.shared, volume) {
			need[volume.Resource]++
		}
	}
	return need
}

// A claimedVolume is a local volume that a planned pod will bind. Volume is None for one that will
// be provisioned, so that each pod has an entry for each of its claims.
type claimedVolume struct {
	class  *model.Class
	volume int
}

// pickLocalVolume finds the claim the smallest free volume, as kube-scheduler does.
func (s *State) pickLocalVolume(claim *model.LocalClaim, site int) (volume int, ok bool) {
	for _, volume := range claim.Volumes {
		if !s.taken[volume] && s.LocalVolumes[volume].Has(site) {
			return volume, true
		}
	}
	return model.None, claim.Provisioned.Has(site)
}

func (s *State) checkLocalVolumes(c *model.Class, h *Host) Refusal {
	return s.checkClaims(c.Claims, 0, h.Site)
}

// checkClaims holds each claim's volume while it checks the rest, since they may compete.
func (s *State) checkClaims(claims []model.LocalClaim, from, site int) Refusal {
	if from == len(claims) {
		return Refusal{}
	}
	volume, ok := s.pickLocalVolume(&claims[from], site)
	if !ok {
		return Refusal{Rule: model.Volume, Item: from}
	}
	if volume != model.None {
		s.taken[volume] = true
		defer func() { s.taken[volume] = false }()
	}
	return s.checkClaims(claims, from+1, site)
}

func (s *State) claimLocalVolumes(h *Host, c *model.Class, pods int) {
	for i := range pods * len(c.Claims) {
		volume, _ := s.pickLocalVolume(&c.Claims[i%len(c.Claims)], h.Site)
		s.record(change{op: opClaim, host: h, class: c, n: volume})
		s.setClaimed(h, claimedVolume{c, volume}, true)
	}
}

func (s *State) releaseLocalVolumes(h *Host, c *model.Class, pods int) {
	left := pods * len(c.Claims)
	for i := len(h.claimed) - 1; left > 0; i-- {
		if claimed := h.claimed[i]; claimed.class == c {
			s.record(change{op: opRelease, host: h, class: c, n: claimed.volume})
			s.setClaimed(h, claimed, false)
			left--
		}
	}
}

func (s *State) setClaimed(h *Host, claimed claimedVolume, held bool) {
	if claimed.volume != model.None {
		s.taken[claimed.volume] = held
	}
	if held {
		h.claimed = append(h.claimed, claimed)
		return
	}
	for i, other := range slices.Backward(h.claimed) {
		if other == claimed {
			h.claimed = slices.Delete(h.claimed, i, i+1)
			return
		}
	}
}

// KeepsLocalVolumes reports whether the volumes of a machine's pods would serve them on another site.
func (s *State) KeepsLocalVolumes(h *Host, site int) bool {
	for _, claimed := range h.claimed {
		if claimed.volume != model.None {
			if !s.LocalVolumes[claimed.volume].Has(site) {
				return false
			}
			continue
		}
		for _, claim := range claimed.class.Claims {
			if claim.Provisioned.Has(h.Site) && !claim.Provisioned.Has(site) {
				return false
			}
		}
	}
	return true
}
