package fleet

import (
	"fmt"
	"slices"
)

// fates are those that a pod may ask for.
var fates = []Fate{Run, Crash, FailToPull, Succeed, Fail}

// misspelt is the fate of a pod that asks for an unknown one: its containers are not created.
const misspelt Fate = "misspelt"

// Check returns an error for an unknown fate.
func (f Fate) Check() error {
	if !slices.Contains(fates, f) {
		return fmt.Errorf("%s is %q, which is no fate: choose from %v", FateAnnotation, f, fates)
	}
	return nil
}
