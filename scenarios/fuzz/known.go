package fuzz

import (
	"regexp"

	"github.com/odhsim/odhsim/sim/defects"
)

// signatures recognise known defects among findings, by "invariant kind field: message". They play no part in the search.
var signatures = []struct {
	defect  defects.ID
	pattern *regexp.Regexp
}{
	{defects.V1WriteDropsComponents, regexp.MustCompile(`^older-clients DataScienceCluster spec\.components\.(trainer|mlflowoperator|sparkoperator)\.`)},
	{defects.KueueManagedAdmitted, regexp.MustCompile(`^versions-agree DataScienceCluster .*Managed is no longer supported`)},
	{defects.UnguardedRules, regexp.MustCompile(`^rules-evaluate DSCInitialization spec\.monitoring: .*no such key`)},
	{defects.InvalidInjection, regexp.MustCompile(`^valid-pod HardwareProfile .*\.resources\.(requests|limits)`)},
	{defects.TransitionTimeMoves, regexp.MustCompile(`^transition-times DataScienceCluster `)},
	{defects.UnreadableAdmitted, regexp.MustCompile(`^(versions-agree|reads-back) DSCInitialization .*conversion webhook .*(time: |quantit)`)},
	{defects.ImmutabilityBypassed, regexp.MustCompile(`^immutable-fields (DSCInitialization|DataScienceCluster) spec\.`)},
	{defects.V1beta1LosesEntries, regexp.MustCompile(`^older-clients PreflightValidation status`)},
}

// identify returns the known defect that a suspect is, or "".
func identify(s suspect, field string) defects.ID {
	text := s.invariant.Name + " " + s.kind.Stored.GVK.Kind + " " + field + ": " + s.Message
	for _, signature := range signatures {
		if signature.pattern.MatchString(text) {
			return signature.defect
		}
	}
	return ""
}
