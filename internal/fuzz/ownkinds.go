package fuzz

import (
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
)

// mostReplicas keeps an obedient operator from filling the cluster with pods, which would be taken for its own unrest.
const mostReplicas = 10

// reportsConditions reports whether a kind's schema has room for the conditions that show it to have been reconciled.
func reportsConditions(kind *schemas.Kind) bool {
	status := kind.Stored.Root.Child("status")
	if status == nil {
		return false
	}
	return status.XPreserveUnknownFields || status.At(fieldpath.Path{"conditions"}) != nil
}

func asksForManyPods(kind *schemas.Kind, sequence mutation.Sequence) bool {
	isManyReplicas := func(place schemas.Place) bool {
		count, _ := place.Value.(int64)
		// A merge patch has been through JSON, where every number is a float.
		fraction, _ := place.Value.(float64)
		return strings.Contains(strings.ToLower(place.Node.Name()), "replica") && max(count, int64(fraction)) > mostReplicas
	}
	return slices.ContainsFunc(sequence, func(write mutation.Write) bool {
		return slices.ContainsFunc(kind.Version(write.Version).Places(write.Body), isManyReplicas)
	})
}
