package steps

import (
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/release"
)

// longestName bounds the comparison of two names, whose time grows with the product of their lengths.
const longestName = 253

// slips counts the letters by which two names differ, apart from their case. Two that have changed places count as one.
func slips(a, b string) int {
	if len(a) > longestName || len(b) > longestName {
		return longestName
	}
	a = strings.ToLower(a)
	b = strings.ToLower(b)
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(lettersOf(a), lettersOf(b)) {
		return 1
	}
	return distance
}

func lettersOf(name string) []rune { return slices.Sorted(slices.Values([]rune(name))) }

// isMisspelling allows one slip in four letters.
func isMisspelling(written, right string) bool {
	return len(right) > 2 && slips(written, right) <= max(1, len(right)/4)
}

// closest returns the name that was most likely meant, or "". Failing a misspelling, it takes one that holds the other.
func closest(written string, names []string) string {
	holds := func(whole, part string) bool {
		return len(part) > 2 && 3*len(part) >= len(whole) && strings.Contains(strings.ToLower(whole), strings.ToLower(part))
	}
	candidates := slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool {
		return !isMisspelling(written, name) && !holds(name, written) && !holds(written, name)
	})
	if len(candidates) == 0 {
		return ""
	}
	return slices.MinFunc(candidates, func(a, b string) int { return slips(written, a) - slips(written, b) })
}

// kindsByLowerCase holds the kinds that are known without a cluster, and their usual abbreviations.
var kindsByLowerCase = sync.OnceValue(func() map[string]string {
	names := []string{api.DataScienceCluster.Kind, api.Notebook.Kind.Kind, api.InferenceService.Kind.Kind, api.Subscription.Kind}
	for kind := range api.Scheme.AllKnownTypes() {
		// Status is only the form of an error, and a word of our steps.
		if kind.Kind != "Status" {
			names = append(names, kind.Kind)
		}
	}
	for _, component := range release.EveryComponent() {
		names = append(names, component.Kind)
	}
	kinds := map[string]string{
		"dsc":  api.DataScienceCluster.Kind,
		"dsci": api.DSCInitialization.Kind,
		"isvc": api.InferenceService.Kind.Kind,
		"crd":  api.CRD.Kind,
	}
	for _, name := range names {
		kinds[strings.ToLower(name)] = name
	}
	return kinds
})
