package catalogue

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/internal/labelkey"
)

// WhyNothing says why a provisioner that is not idle itself has no offers.
func (c *Catalogue) WhyNothing(pool int, anyLost bool) (why string, lacksLabel bool) {
	s := c.setups[pool]
	if s.class.Idle != "" {
		return "has the " + manifest.Describe(s.class) + ", which " + s.class.Idle, false
	}
	var lacks []string
	for _, r := range s.requirements {
		if labelkey.OwnerOf(r.Key) == labelkey.User || r.Allows("", false) || c.supplies(s, r.Key) {
			continue
		}
		lack := r.Key + ", which no instance type has (" + howToGet(r.Key) + ")"
		if s.hides(r.Key) {
			lack = r.Key + ", which its machines do not carry (" + spellingAdvice(r.Key) + ")"
		}
		if !slices.Contains(lacks, lack) {
			lacks = append(lacks, lack)
		}
	}
	if lacks != nil {
		return "requires the label " + strings.Join(lacks, ", and "), true
	}
	why = "allows nothing in the catalogue"
	for _, r := range s.requirements {
		if !c.isChosen(s, r.Key) && !c.meets(s, r) {
			return why + ", where nothing has " + r.String(), false
		}
	}
	if s.hasClass {
		why += " under its " + manifest.Describe(s.class)
	}
	return why + only(anyLost, " that is not drained or down"), false
}

// meets reports whether some offering meets a requirement as a machine of the pool.
func (c *Catalogue) meets(s *setup, r match.Requirement) bool {
	return slices.ContainsFunc(c.Types, func(t *manifest.InstanceType) bool {
		for i := range t.Offerings {
			o := s.offer(t, &t.Offerings[i])
			if allowed := r.Allows(o.Label(r.Key)); allowed || !followsOffering(r.Key) {
				return allowed
			}
		}
		return false
	})
}

func (c *Catalogue) supplies(s *setup, key string) bool {
	return c.meets(s, match.Requirement{Key: key, Operator: match.Exists})
}

// Advice says how machines come by a cloud's label that they lack. It is empty for other keys.
func (c *Catalogue) Advice(key string) string {
	switch key = match.Modern(key); {
	case labelkey.OwnerOf(key) != labelkey.Cloud || len(c.Types) == 0:
		return ""
	case !c.carries(key) && !c.carries(otherSpelling(key)):
		return howToGet(key)
	case slices.ContainsFunc(c.setups, func(s *setup) bool { return s.hides(key) }):
		return spellingAdvice(key)
	}
	return ""
}

func spellingAdvice(key string) string {
	if other := otherSpelling(key); other != "" {
		return "Karpenter and EKS Auto Mode each have their own spelling, and the other is " + other
	}
	return "EKS Auto Mode's labels are under " + labelkey.AutoMode
}

func howToGet(key string) string {
	switch source := importerOf(key); {
	case source != "":
		return `"stowage catalogue import ` + source + `" writes it for the types that have it`
	case key == zoneID:
		return `give the node class with its status, or the output of describe-availability-zones to "stowage catalogue import aws"`
	case strings.Contains(key, "/capacity-reservation-"):
		return "it needs a reservation in the node class's status, and a reserved offering in the catalogue"
	case key == labelkey.GKE+"gke-spot":
		return `spot offerings have it, in a catalogue from "stowage catalogue import gcp" and under no GCENodeClass`
	case key == labelkey.AKS+"scalesetpriority":
		return `spot offerings have it, in a catalogue from "stowage catalogue import azure"`
	case labelkey.OwnerOf(key) == labelkey.Reserved:
		return "state it in the labels of the provisioner or of the InstanceTypes"
	}
	return "it comes from a node class, or from the labels of an InstanceType"
}

// importerOf names the importer that writes a key, if one does.
func importerOf(key string) string {
	for _, i := range []struct{ source, prefixes string }{
		{"aws", "karpenter.k8s.aws/instance- karpenter.k8s.aws/nitro-sandbox eks.amazonaws.com/instance-"},
		{"azure", "karpenter.azure.com/sku- kubernetes.azure.com/sku- kubernetes.azure.com/accelerator"},
		{"gcp", "karpenter.k8s.gcp/instance- disk-type.gke.io/ cloud.google.com/machine-family cloud.google.com/gke-accelerator"},
		{"gcp", "cloud.google.com/gke-cpu-scaling-level"},
		{"nodes", "kubernetes.io/arch kubernetes.io/os topology.kubernetes.io/region"},
	} {
		for prefix := range strings.FieldsSeq(i.prefixes) {
			if strings.HasPrefix(key, prefix) && labelkey.Options(key) == nil && key != labelkey.Azure+"sku-storage-ultra-ssd" {
				return i.source
			}
		}
	}
	return ""
}

// warnOfUnknownKey tells of a fact that the catalogue says nothing about, so that every type counts as lacking it.
func (c *Catalogue) warnOfUnknownKey(who, key string, findings *intake.Findings) {
	if key = match.Modern(key); (importerOf(key) != "" || key == zoneID) && !c.carries(key) && !c.carries(otherSpelling(key)) &&
		!slices.ContainsFunc(c.setups, func(s *setup) bool { return c.supplies(s, key) }) {
		findings.Warn(intake.WarnMissingLabel, "%s the label %s, which no instance type has, so no new machine does; %s", who, key, howToGet(key))
	}
}

// WarnOfAsked tells of the labels that are asked for and that no offer can have.
func (c *Catalogue) WarnOfAsked(asked match.Asked, findings *intake.Findings) {
	for key := range asked {
		c.warnOfUnknownKey("the input selects nodes by", key, findings)
	}
}

func (c *Catalogue) warnOfOffers(offers []Offer, findings *intake.Findings) {
	dedicated := map[*setup]bool{}
	for i := range offers {
		if o := &offers[i]; o.chosen[o.setup.option] == "dedicated" && !dedicated[o.setup] {
			dedicated[o.setup] = true
			findings.Warn(intake.WarnNotModelled, "provisioner %s may launch dedicated instances, which are given the catalogue's prices", o.Pool.Name)
		}
	}
}

// warnOfGaps names what bears on a provisioner's machines and is not known, or not followed.
func (c *Catalogue) warnOfGaps(s *setup, findings *intake.Findings) {
	name, class := "provisioner "+s.pool.Name, s.class
	for _, r := range s.requirements {
		if r.Allows("", false) {
			c.warnOfUnknownKey(name+" rules out machines by", r.Key, findings)
		}
	}
	if class.Group == manifest.AutoModeGroup {
		findings.Warn(intake.WarnNotModelled, "%s is EKS Auto Mode's, whose fee is not added to prices, "+
			"and which does not launch every instance family", name)
	}
	const asListed = "so its machines are taken to be as the catalogue lists them, in any of its zones"
	switch {
	case s.hasClass:
		c.warnOfClass(class, findings)
	case s.pool.HasProvider:
		findings.Warn(intake.WarnNotModelled, "%s has a provider or providerRef, which is not read, %s", name, asListed)
	case class.Name == "", class.Group == "example.com", class.Group == "karpenter.kwok.sh": // a pool must name one; these stand for none
	case class.Group == "" || manifest.IsNodeClassGroup(class.Group):
		findings.Warn(intake.WarnMissingObject, "%s names the node class %q, which is not in the input, %s", name, class.Name, asListed)
	default:
		findings.Warn(intake.WarnNotModelled, "%s names the node class %q of the group %q, which is not read, %s",
			name, class.Name, class.Group, asListed)
	}
}

func (c *Catalogue) warnOfClass(class *manifest.NodeClass, findings *intake.Findings) {
	name := manifest.Describe(class)
	warn := func(format string, args ...any) {
		findings.Warn(intake.WarnNotModelled, "%s %s", name, fmt.Sprintf(format, args...))
	}
	if fields := class.Unmodelled; len(fields) > 0 {
		warn("sets %s, which may change its machines and is not modelled", strings.Join(fields, ", "))
	}
	if class.Interfaces != nil {
		warn("sets spec.networkInterfaces, of which only the number of EFA-only ones counts; " +
			"types with too few network cards are not ruled out, and the pod capacity is not lowered")
	}
	if isWindows(class) {
		warn("is for Windows; its machines have the catalogue's prices, and no vpc.amazonaws.com/PrivateIPv4Address unless it lists that")
	}
	var unknown []string
	for _, selector := range []struct {
		unknown bool
		taken   string
	}{
		{class.ZonesUnknown, "it has a subnet in every zone"},
		{class.ImagesUnknown, "its images suit every type"},
		{class.ReservationsUnknown, "its reservations are the catalogue's reserved offerings"},
	} {
		if selector.unknown {
			unknown = append(unknown, selector.taken)
		}
	}
	if unknown != nil {
		warn("has no status to say what it selects, so the plan assumes that %s", strings.Join(unknown, ", and that "))
	}
	for _, r := range class.Reservations {
		if t := c.TypeNamed(r.InstanceType); t == nil ||
			!slices.ContainsFunc(t.Offerings, func(o manifest.Offering) bool { return o.Zone == r.Zone && o.CapacityType == reserved }) {
			warn("does not say how many machines the reservation %s has left, so it is not used; "+
				"give the InstanceType %q a reserved offering in %q", r.ID, r.InstanceType, r.Zone)
		}
	}
	if class.InstanceStore {
		c.warnOfUnknownKey(name+" sizes its instance store by", localDisks, findings)
	}
}
