package admit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A claimUse is what one claim means for the pods that mount it.
type claimUse struct {
	key        string
	claim      *corev1.PersistentVolumeClaim // nil if there is none and none will come
	future     bool                          // a controller has yet to create it
	class      *storagev1.StorageClass
	attachment *attachment
	exclusive  bool // it has several users, and only one may run

	// The rest is worked out only for candidates.
	judged   bool
	refusal  string
	reaches  []*reach // all must hold
	together bool     // it has several users, and will be bound for one node
}

// A reach is where a volume is, or where a claim could get one. Like reaches are one object.
type reach struct {
	id      int
	text    string
	terms   [][]requirement // one must hold
	zones   []requirement   // all must hold, on a node that has zone labels at all
	choices []*corev1.PersistentVolume
	screen  *model.Screen
	local   *model.LocalClaim
}

var anywhere = [][]requirement{nil}

func (c *compiler) claimsOf(p *pod, candidate bool) []*claimUse {
	var uses []*claimUse
	for _, key := range c.storage.claimKeys(p) {
		use := c.storage.uses[key]
		if use == nil {
			use = c.newClaimUse(key)
			c.storage.uses[key] = use
		}
		if candidate && !use.judged {
			c.judge(use)
		}
		uses = append(uses, use)
	}
	return uses
}

func (c *compiler) newClaimUse(key string) *claimUse {
	s := c.storage
	use := &claimUse{key: key, claim: c.claims[key], class: s.defaultClass}
	if spec := s.promised[key]; use.claim == nil && spec != nil {
		use.claim, use.future = &corev1.PersistentVolumeClaim{Spec: *spec}, true
	}
	if use.claim == nil {
		return use
	}
	if name, ok := use.claim.Annotations[corev1.BetaStorageClassAnnotation]; ok {
		use.class = c.storageClasses[name]
	} else if name := use.claim.Spec.StorageClassName; name != nil {
		use.class = c.storageClasses[*name]
	}
	use.exclusive = s.users[key] > 1 && slices.Contains(use.claim.Spec.AccessModes, corev1.ReadWriteOncePod)
	if v := s.volumes[use.claim.Spec.VolumeName]; v != nil {
		driver, handle := driverOf(v)
		use.attachment = s.attach(driver, handle, s.users[key])
	} else if use.class != nil {
		use.attachment = s.attach(cmp.Or(csiSuccessors[use.class.Provisioner], use.class.Provisioner), "claim "+key, s.users[key])
	}
	return use
}

func (c *compiler) judge(use *claimUse) {
	s, claim := c.storage, use.claim
	if use.judged = true; use.attachment != nil {
		s.wanted[use.attachment.driver] = true
	}
	waits := use.class != nil && deref(use.class.VolumeBindingMode) == storagev1.VolumeBindingWaitForFirstConsumer
	switch {
	case claim == nil:
		use.refusal = "is not in the input"
		c.Warn(warnMissingObject, "PersistentVolumeClaim %s is not in the input, so its pods cannot be placed", use.key)
	case claim.DeletionTimestamp != nil:
		use.refusal = "is being deleted"
	case claim.Status.Phase == corev1.ClaimLost:
		use.refusal = "has lost its volume"
	case claim.Spec.VolumeName != "" && s.volumes[claim.Spec.VolumeName] == nil:
		use.refusal = "is bound to the volume " + claim.Spec.VolumeName + ", which is not in the input"
		c.Warn(warnMissingObject, "PersistentVolume %s is not in the input, so its pods cannot be placed", claim.Spec.VolumeName)
	case claim.Spec.VolumeName != "":
		use.reaches = []*reach{c.boundReach(s.volumes[claim.Spec.VolumeName])}
	case waits:
		c.judgeWaiting(use)
	case use.future:
		namespace, _, _ := strings.Cut(use.key, "/")
		c.Warn(warnVolumeZone, "claims yet to be made in namespace %s have no StorageClass that waits for its first consumer, so their volumes may come up in another zone than planned", namespace)
	default:
		use.refusal = "is unbound, and has no StorageClass that waits for its first consumer"
	}
}

func (c *compiler) judgeWaiting(use *claimUse) {
	s, spec := c.storage, &use.claim.Spec
	shared := s.users[use.key] > 1
	use.together = shared && !slices.Contains(spec.AccessModes, corev1.ReadWriteMany) && !slices.Contains(spec.AccessModes, corev1.ReadOnlyMany)
	if node := use.claim.Annotations["volume.kubernetes.io/selected-node"]; node != "" {
		use.reaches = append(use.reaches, c.reach(reach{text: "has a volume that is being made for node " + node, terms: [][]requirement{{equals(nameField, node)}}}))
	}
	provision := provisionTerms(use.class)
	var choices []*corev1.PersistentVolume
	if v := s.reserved[use.key]; v != nil && suits(v, spec) && classOfVolume(v) == use.class.Name {
		choices = []*corev1.PersistentVolume{v}
	} else if len(s.unclaimed[use.class.Name]) > 0 {
		choices = s.choicesFor(use.class.Name, spec)
	}
	text := "needs a volume of StorageClass " + use.class.Name
	switch {
	case len(choices) > 0 && shared && provision == nil:
		// One volume must serve them all, so it is settled here, and no other claim may take it.
		s.unclaimed[use.class.Name] = slices.DeleteFunc(s.unclaimed[use.class.Name], func(v *corev1.PersistentVolume) bool { return v == choices[0] })
		s.settled = append(s.settled, choices[0])
		use.reaches = append(use.reaches, c.reach(reach{text: text + " and takes " + choices[0].Name, terms: volumeTerms(choices[0])}))
	case len(choices) > 0 && !shared:
		use.reaches = append(use.reaches, c.reach(reach{text: text + ", and none is in reach", terms: provision, choices: choices}))
	case provision == nil:
		use.refusal = "can get no volume: StorageClass " + use.class.Name + " makes none, and no unclaimed one suits it"
	case len(use.class.AllowedTopologies) > 0:
		use.reaches = append(use.reaches, c.reach(reach{text: text + ", which makes them only where " + describeAny(provision), terms: provision}))
	}
}

// provisionTerms returns where a class can make a volume; nil if nowhere.
func provisionTerms(class *storagev1.StorageClass) [][]requirement {
	if class.Provisioner == "" || class.Provisioner == "kubernetes.io/no-provisioner" {
		return nil
	}
	if len(class.AllowedTopologies) == 0 {
		return anywhere
	}
	var terms [][]requirement
	for _, allowed := range class.AllowedTopologies {
		var term []requirement
		for _, e := range allowed.MatchLabelExpressions {
			term = append(term, requirement{Key: e.Key, Operator: opIn, Values: e.Values})
		}
		if term != nil {
			terms = append(terms, term)
		}
	}
	return terms
}

func volumeTerms(v *corev1.PersistentVolume) [][]requirement {
	required := deref(v.Spec.NodeAffinity).Required
	if required == nil {
		return anywhere
	}
	terms := nodeTerms(required)
	for _, term := range terms {
		for i := range term {
			if term[i].Key == nameField { // kube-scheduler shows a volume the node's labels but not its name
				term[i].Key = "field:hidden"
			}
		}
	}
	return terms
}

var zoneKeys = []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion}

// boundReach leaves the volume's name out, so that pods with volumes in one zone stay alike.
func (c *compiler) boundReach(v *corev1.PersistentVolume) *reach {
	r := reach{terms: volumeTerms(v)}
	for _, key := range zoneKeys {
		if zones, ok := v.Labels[key]; ok {
			r.zones = append(r.zones, requirement{Key: key, Operator: opIn, Values: strings.Split(zones, "__")})
		}
	}
	where := slices.DeleteFunc([]string{describeAny(r.terms), describe(r.zones)}, func(text string) bool { return text == "" })
	r.text = "has a volume that can be reached only where " + strings.Join(where, " and ")
	return c.reach(r)
}

func (c *compiler) reach(r reach) *reach {
	var key strings.Builder
	key.WriteString(r.text)
	for _, v := range r.choices {
		key.WriteString(" " + v.Name)
	}
	if known := c.storage.reaches[key.String()]; known != nil {
		return known
	}
	c.reference(slices.Concat(r.zones, slices.Concat(r.terms...)))
	for _, v := range r.choices {
		c.reference(slices.Concat(volumeTerms(v)...))
	}
	r.id = len(c.storage.reaches)
	c.storage.reaches[key.String()] = &r
	return &r
}

// locate works out a reach's sites.
func (c *compiler) locate(r *reach) {
	sites := c.matchingAny(r.terms)
	if len(r.zones) > 0 {
		zoned, within := c.sites.none, c.sites.all
		for _, key := range zoneKeys {
			zoned = zoned.Or(c.having(key))
		}
		for _, zone := range r.zones {
			today := requirement{Key: modern(zone.Key), Operator: opIn, Values: zone.Values}
			within = within.And(c.matching(zone).Or(c.matching(today).Without(c.having(zone.Key))))
		}
		sites = sites.And(within.Or(c.sites.all.Without(zoned)))
	}
	if len(r.choices) > 0 {
		r.local = &model.LocalClaim{Provisioned: sites, Text: strings.TrimSuffix(r.text, ", and none is in reach")}
	}
	for _, v := range r.choices {
		if slices.Contains(c.storage.settled, v) {
			continue
		}
		id, known := c.storage.localIDs[v]
		if !known {
			id, c.problem.LocalVolumes = len(c.problem.LocalVolumes), append(c.problem.LocalVolumes, c.matchingAny(volumeTerms(v)))
			c.storage.localIDs[v] = id
		}
		r.local.Volumes, sites = append(r.local.Volumes, id), sites.Or(c.problem.LocalVolumes[id])
	}
	r.screen = c.screen(model.Volume, sites, r.text)
}

// volumesKey is equal for pods whose claims restrict them alike.
func volumesKey(uses []*claimUse) string {
	var key []byte
	for _, use := range uses {
		for _, r := range use.reaches {
			key = append(strconv.AppendInt(key, int64(r.id), 10), ' ')
		}
		if use.refusal != "" || use.exclusive || use.together || use.attachment != nil && use.attachment.users > 1 {
			key = append(append(key, use.key...), ' ')
		}
	}
	return string(key)
}

func (c *compiler) addVolumes(d *draft, uses []*claimUse) {
	d.Shared = c.sharedVolumes(uses)
	for _, use := range uses {
		if use.refusal != "" {
			d.Screens = append(d.Screens, c.refusal(model.Volume, "mounts the claim "+use.key+", which "+use.refusal))
		}
		for _, r := range use.reaches {
			if r.screen == nil {
				c.locate(r)
			}
			if d.Screens = append(d.Screens, r.screen); r.local != nil {
				d.Claims = append(d.Claims, *r.local)
			}
		}
		g := model.Guard{Self: true, Cause: model.Volume}
		switch {
		case use.exclusive:
			g.Rule, g.Tally, g.Text = model.AntiAffinity, c.namedTally("claim "+use.key, everywhere), "mounts the ReadWriteOncePod claim "+use.key+", which another pod uses"
		case use.together:
			g.Rule, g.Tally, g.Text = model.Affinity, c.namedTally("claim "+use.key, nameField), "must share a node with the other users of the unbound claim "+use.key
			g.Peers = []int{g.Tally}
		default:
			continue
		}
		d.Guards, d.joined = append(d.Guards, g), append(d.joined, g.Tally)
	}
}

// claimTallies returns the tallies that count a running user of the claims.
func (c *compiler) claimTallies(uses []*claimUse) []int {
	var tallies []int
	for _, use := range uses {
		if use.exclusive && use.judged {
			tallies = append(tallies, c.topology.named["claim "+use.key])
		}
	}
	return tallies
}

func (c *compiler) attachmentResource(use *claimUse) int {
	if use.attachment == nil {
		return model.None
	}
	return slices.Index(c.problem.Resources, model.AttachmentPrefix+use.attachment.driver)
}

func (c *compiler) sharedVolumes(uses []*claimUse) []model.SharedVolume {
	var shared []model.SharedVolume
	for _, use := range uses {
		if r := c.attachmentResource(use); r != model.None && use.attachment.users > 1 {
			if v := (model.SharedVolume{ID: use.attachment.id, Resource: r}); !slices.Contains(shared, v) {
				shared = append(shared, v)
			}
		}
	}
	return shared
}
