package catalogue

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// AKSMachine returns what Karpenter's Azure provider assumes.
func AKSMachine() Machine { return Machine{RootVolume: "128G", MemoryOverheadPercent: 7.5} }

// An azurePage is a page of the retail price list.
type azurePage struct {
	NextPageLink string
	Items        []azureMeter
}

type azureMeter struct {
	ArmSkuName, ArmRegionName, ServiceName, ProductName, SkuName, MeterName string
	Type, UnitOfMeasure, CurrencyCode, EffectiveStartDate                   string
	RetailPrice                                                             float64 `json:"retailPrice"`
}

// azureData is what the exports say together.
type azureData struct {
	priceList
	sizes   map[string]*azureSize
	regions []string
	prices  map[azurePriceKey]azureMeter
}

type azurePriceKey struct{ name, region, capacityType string } // in lower case

// FromAzure reads the Azure CLI's sizes for one region, and the pages of the retail price list. The files' content
// tells which is which.
func FromAzure(files []File, opts Options) (*Catalogue, error) {
	formula, err := opts.Machine.formula()
	if err != nil {
		return nil, err
	}
	b := builder{Options: opts}
	data := azureData{sizes: map[string]*azureSize{}, prices: map[azurePriceKey]azureMeter{}}
	for _, file := range files {
		if err := data.read(file, &b); err != nil {
			return nil, err
		}
	}
	region, err := data.region(opts.Zones)
	if err != nil {
		return nil, err
	}
	data.warnIfCut(&b, "NextPageLink")
	// Beside real zones, machines in none would be one more domain to every spread of pods.
	offersRegional := !data.hasZones() || slices.Contains(opts.Zones, regionalZone)
	for _, name := range sortedKeys(data.sizes) {
		size := data.sizes[name]
		zones := size.zones(region, offersRegional)
		if reason := size.unusable(zones); reason != "" {
			b.leaveOut(name, reason)
			continue
		}
		d := size.draft(formula, region)
		prices := map[string]float64{onDemand: data.price(name, region, onDemand)}
		if size.can("LowPriorityCapable") {
			prices[spot] = data.price(name, region, spot)
		}
		d.offerings = inEveryZone(zones, prices)
		b.addOfCloud(d)
	}
	b.warnOfSpotOnly()
	return b.finish()
}

func (a *azureData) read(file File, b *builder) error {
	e, err := readExport(file)
	if err != nil {
		return err
	}
	const expected = "what the Azure CLI prints under --output json, or a page of the retail price list"
	return eachValue(e, expected, func(v *listOrPage[azureSize, azurePage]) error {
		for _, size := range v.list {
			if !absentOr(strings.ToLower(size.ResourceType), "virtualmachines") {
				b.leaveOut(size.Name, "no virtual machine")
				continue
			}
			if err := size.parse(e.name); err != nil {
				return fmt.Errorf("size %s: %w", quote(size.Name), err)
			}
			a.sizes[size.Name] = &size
			for _, place := range size.LocationInfo {
				a.regions = append(a.regions, strings.ToLower(place.Location))
			}
		}
		if v.page == nil {
			return nil
		}
		return a.addPrices(v.page)
	})
}

func (a *azureData) addPrices(page *azurePage) error {
	if page.Items == nil {
		return errors.New(`is neither an array of sizes nor a page of "Items"`)
	}
	a.addPage(page.NextPageLink)
	for i, meter := range page.Items {
		if !meter.isForLinuxMachines() {
			continue
		}
		if err := a.check(meter.RetailPrice, meter.CurrencyCode); err != nil {
			return fmt.Errorf("Items[%d].retailPrice: %w", i, err)
		}
		key := azurePriceKey{strings.ToLower(meter.ArmSkuName), strings.ToLower(meter.ArmRegionName), onDemand}
		if strings.HasSuffix(meter.SkuName, " Spot") || strings.HasSuffix(meter.MeterName, " Spot") {
			key.capacityType = spot
		}
		known := a.prices[key]
		if cmp.Or(strings.Compare(meter.EffectiveStartDate, known.EffectiveStartDate), cmp.Compare(meter.RetailPrice, known.RetailPrice)) > 0 {
			a.prices[key] = meter
		}
	}
	return nil
}

// isForLinuxMachines tells the price of a size from the many others under its name.
func (m *azureMeter) isForLinuxMachines() bool {
	product := strings.ReplaceAll(strings.ToLower(m.ProductName), " ", "")
	isOther := slices.ContainsFunc([]string{"windows", "cloudservices", "dedicatedhost"}, func(word string) bool {
		return strings.Contains(product, word)
	})
	return !isOther && m.RetailPrice != 0 && !strings.Contains(m.MeterName+m.SkuName, "Low Priority") &&
		absentOr(m.ServiceName, "Virtual Machines") && absentOr(m.Type, "Consumption") && absentOr(m.UnitOfMeasure, "1 Hour")
}

func (a *azureData) price(name, region, capacityType string) float64 {
	return a.prices[azurePriceKey{strings.ToLower(name), region, capacityType}].RetailPrice
}

// region returns the one region of the sizes, which must be that of the given zones and of the prices.
func (a *azureData) region(given []string) (string, error) {
	switch {
	case len(a.sizes) == 0:
		return "", errors.New(`no sizes: add the output of "az vm list-skus --resource-type virtualMachines"`)
	case len(a.prices) == 0:
		return "", errors.New("no prices for Linux: add the pages of https://prices.azure.com/api/retail/prices")
	}
	region, err := oneRegion(a.regions)
	if err != nil {
		return "", err
	}
	for _, zone := range given {
		if zone != regionalZone && !strings.HasPrefix(zone, region+"-") {
			return "", fmt.Errorf("--zones: %s must be named as in %s-1, or be %s for no zone", quote(zone), region, regionalZone)
		}
	}
	for key := range a.prices {
		if key.region == region {
			return region, nil
		}
	}
	return "", fmt.Errorf("the price list has nothing for %s; export it with the filter armRegionName eq '%[1]s'", region)
}

func (a *azureData) hasZones() bool {
	for _, size := range a.sizes {
		if len(size.LocationInfo[0].Zones) > 0 {
			return true
		}
	}
	return false
}
