package fleet

import (
	"fmt"
	"slices"
)

// fates are those that a pod may ask for.
var fates = []Fate{Run, Crash, FailToPull, Succeed, Fail}

// misspelt is what becomes of a pod that asks for any other: its containers are not created.
const misspelt Fate = "misspelt"

// Check refuses a fate that there is not.
func (f Fate) Check() error {
	if !slices.Contains(fates, f) {
		return fmt.Errorf("%s is %q, which is no fate: choose from %v", FateAnnotation, f, fates)
	}
	return nil
}
