package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The limits on a quantity. Kubernetes writes out all of its digits to compare it, which for 1e999999999 takes hours.
const (
	maxQuantityDigits   = 1000
	maxQuantityExponent = 1000
	// maxBareExponent is for a value that stands alone, as in a step, and may as well be a short commit hash.
	maxBareExponent = 999_999
)

var quantityShape = regexp.MustCompile(`^[+-]?([0-9.]*)(?:[eE][+-]?([0-9]+)|[A-Za-z]{0,2})$`)

// CheckQuantity returns an error for a quantity that is past the limits. Any other text passes.
func CheckQuantity(text string) error {
	return checkQuantity(text, maxQuantityExponent)
}

func checkQuantity(text string, maxExponent uint64) error {
	parts := quantityShape.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return nil
	}
	// No exponent gives 0, and one that overflows gives the largest number.
	exponent, _ := strconv.ParseUint(parts[2], 10, 64)
	if exponent > maxExponent {
		return fmt.Errorf("quantity %.40q is past the limit: its exponent must be between -%[2]d and %[2]d", text, maxQuantityExponent)
	}
	if len(parts[1]) > maxQuantityDigits {
		return fmt.Errorf("quantity %.40q is past the limit of %d digits", text, maxQuantityDigits)
	}
	return nil
}

var (
	// quantityField matches the names of fields that hold a quantity, such as defaultCount, sizeLimit and memory.
	quantityField = regexp.MustCompile(`(?i)(count|quota|limit|request|size|divisor|cpu|memory|storage|averageValue)$`)
	// quantityGroups hold quantities under names of any kind, some of them in a field named value.
	quantityGroups = []string{
		"limits", "requests", "capacity", "allocatable", "allocatedResources", "overhead", "podFixed", "hard", "used",
		"min", "max", "default", "defaultRequest", "maxLimitRequestRatio", "counters", "target",
	}
	// textGroups hold text, whatever their keys are called.
	textGroups = []string{"annotations", "labels", "matchLabels", "nodeSelector", "data", "stringData", "parameters"}
)

// holdsQuantity tells by its path whether a field is a quantity, since 1e9999 is also a good commit hash.
func holdsQuantity(path []string) bool {
	name := keyFromEnd(path, 0)
	parent := keyFromEnd(path, 1)
	switch {
	case slices.Contains(textGroups, parent):
		return false
	case name == "value":
		return slices.Contains(quantityGroups, parent) || slices.Contains(quantityGroups, keyFromEnd(path, 2))
	case parent == "target":
		return name == "averageValue"
	}
	return slices.Contains(quantityGroups, parent) || quantityField.MatchString(name)
}

func keyFromEnd(path []string, distance int) string {
	if distance >= len(path) {
		return ""
	}
	return path[len(path)-1-distance]
}

// findOversizedQuantity returns the path of the first quantity that is past the limits, and why it is.
func findOversizedQuantity(value any, path []string) ([]string, error) {
	switch value := value.(type) {
	case string:
		if len(path) == 0 {
			return nil, checkQuantity(value, maxBareExponent)
		}
		err := CheckQuantity(value)
		if err != nil && holdsQuantity(path) {
			return path, err
		}
	case []any:
		for i, item := range value {
			at, err := findOversizedQuantity(item, append(path, strconv.Itoa(i)))
			if err != nil {
				return at, err
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			at, err := findOversizedQuantity(value[key], append(path, key))
			if err != nil {
				return at, err
			}
		}
	}
	return nil, nil
}
