package catalogue

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/stowage-project/stowage/internal/catalogue/sheet"
)

// GKEMachine returns what Karpenter's Google Cloud provider assumes. The cpu is that of kube-proxy, which is a static
// pod on GKE, so that no DaemonSet accounts for it.
func GKEMachine() Machine {
	return Machine{RootVolume: "100Gi", MemoryOverheadPercent: 7, SystemReserved: map[string]string{"cpu": "100m"}}
}

// gcpData is what the exports say together.
type gcpData struct {
	machines []gcpMachine
	billing  gcpBilling
	table    *table
}

// FromGCP reads gcloud's machine types for one region, and prices from a CSV file or the Cloud Billing catalog. The
// files' content tells which is which.
func FromGCP(files []File, opts Options) (*Catalogue, error) {
	formula, err := opts.Machine.formula()
	if err != nil {
		return nil, err
	}
	b := builder{Options: opts}
	var data gcpData
	for _, file := range files {
		if err := data.read(file, &b); err != nil {
			return nil, err
		}
	}
	switch {
	case len(data.machines) == 0:
		return nil, errors.New(`no machine types: add the output of "gcloud compute machine-types list --format=json"`)
	case data.table == nil && data.billing.pages == 0:
		return nil, errors.New("no prices: add a CSV file with the columns name and price, or the pages of the Cloud Billing catalog")
	}
	region, err := data.region(opts.Zones)
	if err != nil {
		return nil, err
	}
	data.billing.warnIfCut(&b, "nextPageToken")
	data.addTypes(&b, formula, region)
	b.warnOfSpotOnly()
	return b.finish()
}

func (g *gcpData) read(file File, b *builder) error {
	e, err := readExport(file)
	if err != nil {
		return err
	}
	if !startsWithAny(e.text, "[{") {
		return g.readTable(e, b)
	}
	return eachValue(e, "what gcloud prints under --format=json", func(v *listOrPage[gcpMachine, gcpBillingPage]) error {
		for _, m := range v.list {
			m.origin, m.Zone = e.name, path.Base(m.Zone) // the API gives a zone's URL
			if err := m.check(); err != nil {
				return fmt.Errorf("machine type %s: %w", quote(m.Name), err)
			}
			g.machines = append(g.machines, m)
		}
		if v.page == nil {
			return nil
		}
		return g.billing.add(v.page)
	})
}

func (g *gcpData) readTable(e export, b *builder) error {
	t, err := parseTable(e, b)
	if err == nil {
		err = t.requirePrices()
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w\nmachine types must be exported with --format=json, and prices as CSV or JSON", err)
	case g.table != nil:
		return fmt.Errorf("%s: is a second table of prices; give one", e.name)
	}
	g.table, t.zeroIsNoOffer = t, true
	return nil
}

var gcpZonePattern = regexp.MustCompile(`^([a-z]+-[a-z]+\d+)-[a-z\d]+$`)

// gcpRegionOf returns "" for what is no zone's name.
func gcpRegionOf(zone string) string {
	if match := gcpZonePattern.FindStringSubmatch(zone); match != nil {
		return match[1]
	}
	return ""
}

// region is that of the given zones, if any, as gcloud lists the whole world unless it is told otherwise.
func (g *gcpData) region(given []string) (string, error) {
	var regions []string
	for _, zone := range given {
		regions = append(regions, gcpRegionOf(zone))
	}
	if slices.Contains(regions, "") {
		return "", errors.New("zones must be named as in us-central1-a")
	}
	if len(given) == 0 {
		for _, m := range g.machines {
			regions = append(regions, gcpRegionOf(m.Zone))
		}
	}
	return oneRegion(regions)
}

func (g *gcpData) addTypes(b *builder, f *formula, region string) {
	machines, zones := map[string]*gcpMachine{}, map[string][]string{}
	for i, m := range g.machines {
		if gcpRegionOf(m.Zone) != region {
			continue
		}
		machines[m.Name] = &g.machines[i]
		if m.Deprecated.State != "OBSOLETE" && m.Deprecated.State != "DELETED" {
			zones[m.Name] = append(zones[m.Name], m.Zone)
		}
	}
	if len(machines) == 0 {
		b.fail("no machine type is listed in %s, the region of --zones", region)
	}
	var rows map[string][]sheet.Row
	if g.table != nil {
		rows = g.table.byName()
	}
	for _, name := range sortedKeys(rows) {
		if machines[name] == nil {
			b.leaveOut(name, "with a price but not listed in "+region)
		}
	}
	for _, name := range sortedKeys(machines) {
		m, zones := machines[name], distinct(zones[name])
		if reason := m.unusable(zones); reason != "" {
			b.leaveOut(name, reason)
			continue
		}
		d := m.draft(f, region)
		if rows[name] == nil {
			d.offerings = inEveryZone(zones, g.billing.prices(m, region))
		} else {
			d.offerings = slices.DeleteFunc(g.table.offerings(rows[name], zones), func(o offering) bool { return !slices.Contains(zones, o.Zone) })
		}
		b.addOfCloud(d)
	}
}
