package catalogue

import (
	"cmp"
	_ "embed"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/internal/catalogue/sheet"
)

// ec2Text is written by WriteEC2Table: a row with the region and the date, one of headings, and one for each type.
//
//go:embed ec2.csv
var ec2Text string

// The columns of the table. Those of labels and resources follow, each headed by its prefix and name.
const (
	nameColumn = iota
	priceColumn
	zonesColumn // what follows the region in each name
	cpusColumn
	memoryColumn
	podsColumn
	volumesColumn
	keyedColumns
)

type ec2Table struct {
	region, date string
	rows         []ec2Row
}

type ec2Row struct {
	ec2Machine
	price float64
	zones []string
}

// FromEC2Table returns the built-in table of EC2's types. Its first warning says of when and where the prices are.
func FromEC2Table(opts Options) (*Catalogue, error) {
	formula, err := opts.Machine.formula()
	if err != nil {
		return nil, err
	}
	table, err := readEC2Table()
	if err != nil {
		return nil, err
	}
	b := builder{Options: opts}
	b.warn("the built-in EC2 table has the on-demand list prices of %s on %s, in US dollars, and no spot prices; "+
		"'stowage catalogue import aws' makes a catalogue of your own", table.region, table.date)
	for _, row := range table.rows {
		d := row.draft(formula, "the built-in EC2 table", table.region)
		d.offerings = inEveryZone(row.zones, map[string]float64{onDemand: row.price})
		b.addOfCloud(d)
	}
	return b.finish()
}

func readEC2Table() (*ec2Table, error) {
	reader := csv.NewReader(strings.NewReader(ec2Text))
	reader.Comment, reader.FieldsPerRecord = '#', -1
	records, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	table := &ec2Table{region: records[0][0], date: records[0][1]}
	for _, cells := range records[2:] {
		row, err := parseEC2Row(records[1], cells, table.region)
		if err != nil {
			return nil, fmt.Errorf("the built-in EC2 table: %s: %w", cells[nameColumn], err)
		}
		table.rows = append(table.rows, row)
	}
	return table, nil
}

func parseEC2Row(headings, cells []string, region string) (ec2Row, error) {
	price, err := strconv.ParseFloat(cells[priceColumn], 64)
	count := func(column int) int64 {
		n, countErr := strconv.ParseInt(cells[column], 10, 64)
		err = cmp.Or(err, countErr)
		return n
	}
	row := ec2Row{price: price, ec2Machine: ec2Machine{
		name: cells[nameColumn], cpus: count(cpusColumn), memoryMiB: count(memoryColumn), pods: count(podsColumn),
		volumes: count(volumesColumn), labels: map[string]string{}, devices: amounts{},
	}}
	for suffix := range strings.FieldsSeq(cells[zonesColumn]) {
		row.zones = append(row.zones, region+suffix)
	}
	for column := keyedColumns; column < len(cells); column++ {
		switch key, isLabel := strings.CutPrefix(headings[column], sheet.LabelPrefix); {
		case cells[column] == "":
		case isLabel:
			row.labels[key] = cells[column]
		default:
			row.devices[corev1.ResourceName(strings.TrimPrefix(key, sheet.ResourcePrefix))] = count(column)
		}
	}
	return row, err
}

func (t *ec2Table) figures() map[string]tabulated {
	figures := map[string]tabulated{}
	for _, row := range t.rows {
		figures[row.name] = tabulated{row.labels[networkBandwidthLabel], row.devices[podENI]}
	}
	return figures
}
