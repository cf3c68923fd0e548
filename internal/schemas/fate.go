package schemas

import (
	"fmt"
	"reflect"
	"time"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/odhsim/odhsim/internal/manifest"
)

// A Fate is what became of a value between writing it and reading it back.
type Fate string

// The fates, from best to worst.
const (
	Kept      Fate = "kept"
	Renamed   Fate = "renamed"
	Respelled Fate = "respelled"
	Lost      Fate = "lost"
)

// Fates lists them from best to worst.
var Fates = []Fate{Kept, Renamed, Respelled, Lost}

// FateOf compares a value as it was written with what was read back from the same place. An empty value is never lost.
func FateOf(written, read any) Fate {
	if reflect.DeepEqual(written, read) {
		return Kept
	}
	if empty(written) || sameMeaning(fmt.Sprint(written), fmt.Sprint(read)) {
		return Respelled
	}
	return Lost
}

func sameMeaning(a, b string) bool {
	return a == b || sameQuantity(a, b) || sameDuration(a, b) || sameVersion(a, b)
}

func empty(value any) bool {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Map, reflect.Slice:
		return v.Len() == 0
	default:
		return v.IsZero()
	}
}

func sameQuantity(a, b string) bool {
	// Any text comes here, and parsing one such as 1e-999999999 would take hours.
	if manifest.CheckQuantity(a) != nil || manifest.CheckQuantity(b) != nil {
		return false
	}
	x, errX := resource.ParseQuantity(a)
	y, errY := resource.ParseQuantity(b)
	return errX == nil && errY == nil && (x.Cmp(y) == 0 || x.String() == b)
}

func sameDuration(a, b string) bool {
	x, errX := time.ParseDuration(a)
	y, errY := time.ParseDuration(b)
	return errX == nil && errY == nil && x == y
}

func sameVersion(a, b string) bool {
	version, err := semver.ParseTolerant(a)
	return err == nil && version.String() == b
}
