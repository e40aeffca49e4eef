package manifest

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// ParseQuantity is resource.ParseQuantity for text from outside, on which that may never return.
// Its error is worded as a Fault's Problem.
func ParseQuantity(text string) (resource.Quantity, error) {
	text = strings.TrimSpace(text)
	if !isTractable(text) {
		return resource.Quantity{}, errors.New("is " + quote(text) + ", which is out of range for a quantity")
	}
	q, err := resource.ParseQuantity(text)
	// The library takes a bare suffix, such as "Gi" from an unset template value, for zero.
	if err != nil || !strings.ContainsAny(text, "0123456789") {
		return resource.Quantity{}, errors.New("is " + quote(text) + `, must be a quantity such as "500m" or "2Gi"`)
	}
	if q.Format == resource.DecimalExponent { // kubectl sends the number 1e9 in full, which prints as 1G
		return *resource.NewDecimalQuantity(*q.AsDec(), resource.DecimalSI), nil
	}
	return q, nil
}

// isTractable refuses what arbitrary precision would choke on: a long number, or a long exponent.
func isTractable[S string | []byte](text S) bool {
	if len(text) > 100 {
		return false
	}
	inExponent, digits := false, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == 'e' || c == 'E':
			inExponent = true
		case inExponent && isDigit(c) && (c != '0' || digits > 0):
			digits++
		}
	}
	return digits <= 2
}
