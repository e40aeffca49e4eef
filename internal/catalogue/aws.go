package catalogue

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// FromAWS reads the AWS CLI's exports for one region. Their content tells which is which.
func FromAWS(files []File, opts Options) (*Catalogue, error) {
	table, err := readEC2Table()
	if err != nil {
		return nil, err
	}
	return fromAWS(files, opts, table.figures())
}

func fromAWS(files []File, opts Options, figures map[string]tabulated) (*Catalogue, error) {
	formula, err := opts.Machine.formula()
	if err != nil {
		return nil, err
	}
	data := awsData{
		types: map[string]awsType{}, zones: map[string]map[string]bool{}, zoneIDs: map[string]string{},
		onDemand: map[onDemandKey]float64{}, spot: map[spotKey]spotPrice{},
	}
	b := builder{Options: opts, zoneIDs: data.zoneIDs}
	for _, file := range files {
		if err := data.read(file, &b); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(data.checkComplete(opts.Zones), data.nameZones()); err != nil {
		return nil, err
	}
	region, err := data.region(opts.Zones)
	if err != nil {
		return nil, err
	}
	for _, name := range sortedKeys(data.types) {
		t := data.types[name]
		zones := sortedKeys(data.zones[name])
		if len(data.zones) == 0 {
			zones = distinct(opts.Zones)
		}
		switch err := t.check(); {
		case err != nil:
			b.fail("%s: instance type %s: %w", t.origin, quote(name), err)
		case t.architecture() == "":
			b.leaveOut(name, "neither x86_64 nor arm64")
		case len(zones) == 0:
			b.leaveOut(name, "offered in no zone")
		default:
			machine := t.machine()
			if known, found := figures[name]; found {
				machine.adopt(known)
			}
			d := machine.draft(formula, t.origin, region)
			d.offerings = data.offerings(&t, region, zones)
			b.addOfCloud(d)
		}
	}
	warnOfUntabulated(&b, figures)
	warnOfZonesWithoutID(&b)
	b.warnOfSpotOnly()
	return b.finish()
}

func warnOfUntabulated(b *builder, figures map[string]tabulated) {
	var names []string
	for _, t := range b.catalogue.Types {
		if _, found := figures[t.Metadata.Name]; !found {
			names = append(names, t.Metadata.Name)
		}
	}
	if len(names) > 0 {
		b.warn("without %s, which no export holds and the built-in table lacks for them: %s", podENI, firstFew(names))
	}
}

func warnOfZonesWithoutID(b *builder) {
	zones := map[string]bool{}
	for _, t := range b.catalogue.Types {
		for _, o := range t.Spec.Offerings {
			if b.zoneIDs[o.Zone] == "" {
				zones[o.Zone] = true
			}
		}
	}
	if len(b.zoneIDs) > 0 && len(zones) > 0 {
		b.warn("without a zone id, as AvailabilityZones does not list them: %s", firstFew(sortedKeys(zones)))
	}
}

func (a *awsData) checkComplete(givenZones []string) error {
	switch {
	case len(a.types) == 0:
		return errors.New(`no instance types: add the output of "aws ec2 describe-instance-types"`)
	case len(a.zones) == 0 && len(givenZones) == 0:
		return errors.New(`no zones: add the output of "aws ec2 describe-instance-type-offerings --location-type availability-zone", ` +
			"or give --zones")
	case len(a.onDemand)+len(a.spot) == 0:
		return errors.New(`no prices for Linux: add the output of "aws pricing get-products" or "aws ec2 describe-spot-price-history"`)
	}
	return nil
}

var zoneIDPattern = regexp.MustCompile(`-az\d+$`)

// nameZones replaces the ids among the types' zones by the account's names for them.
func (a *awsData) nameZones() error {
	names := map[string]string{}
	for _, name := range sortedKeys(a.zoneIDs) {
		names[a.zoneIDs[name]] = name
	}
	for _, instanceType := range sortedKeys(a.zones) {
		zones := a.zones[instanceType]
		for _, zone := range sortedKeys(zones) {
			if !zoneIDPattern.MatchString(zone) {
				continue
			}
			if names[zone] == "" {
				return fmt.Errorf(`the zone id %s has no name: add the output of "aws ec2 describe-availability-zones"`, quote(zone))
			}
			delete(zones, zone)
			zones[names[zone]] = true
		}
	}
	return nil
}

var regionPattern = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+`)

// region returns the one region of the zones, which must be that of the prices.
func (a *awsData) region(given []string) (string, error) {
	regions := map[string]bool{}
	for _, zone := range given {
		regions[regionPattern.FindString(zone)] = true
	}
	for _, zones := range a.zones {
		for zone := range zones {
			regions[regionPattern.FindString(zone)] = true
		}
	}
	if regions[""] {
		return "", errors.New("zones must be named as in us-east-1a")
	}
	for key := range a.spot {
		regions[regionPattern.FindString(key.zone)] = true
	}
	delete(regions, "")
	region, err := oneRegion(sortedKeys(regions))
	if err != nil {
		return "", err
	}
	for key := range a.onDemand {
		if absentOr(key.region, region) {
			return region, nil
		}
	}
	if len(a.onDemand) > 0 {
		return "", fmt.Errorf("the price list has nothing for %s; export it with the filter regionCode=%[1]s", region)
	}
	return region, nil
}

func (a *awsData) offerings(t *awsType, region string, zones []string) []offering {
	name := t.InstanceType
	listed := cmp.Or(
		a.onDemand[onDemandKey{name, region, false}], a.onDemand[onDemandKey{name, "", false}],
		a.onDemand[onDemandKey{name, region, true}], a.onDemand[onDemandKey{name, "", true}])
	var offerings []offering
	for _, zone := range zones {
		for capacityType, price := range map[string]float64{onDemand: listed, spot: a.spot[spotKey{name, zone}].price} {
			if price > 0 && (t.SupportedUsageClasses == nil || slices.Contains(t.SupportedUsageClasses, capacityType)) {
				offerings = append(offerings, offering{Zone: zone, CapacityType: capacityType, Price: price})
			}
		}
	}
	return offerings
}
