package defects

import (
	"slices"
	"testing"
)

func TestEveryDefectThatCanFailAScenarioHasASymptom(t *testing.T) {
	for _, defect := range Table {
		if has := len(symptoms[defect.ID]) > 0; has == (defect.Kind == Modelled) {
			t.Errorf("%s is of kind %s, and has %d symptoms", defect.ID, defect.Kind, len(symptoms[defect.ID]))
		}
		for _, s := range symptoms[defect.ID] {
			for _, p := range []pattern{s.after, s.answering, s.shows} {
				for _, expression := range []string{p.Kind, p.Version, p.Invariant, p.Field, p.Value} {
					// This panics on an expression that does not compile.
					matchesWhole(expression, "")
				}
			}
		}
	}
}

func TestADefectExplainsOnlyItsOwnSymptom(t *testing.T) {
	const sparkState = "spec.components.sparkoperator.managementState"
	sparkRemoved := Fact{Kind: dsc, Field: sparkState, Value: "Removed"}
	rayRemoved := Fact{Kind: dsc, Field: "spec.components.ray.managementState", Value: "Removed"}
	throughV1 := []Fact{{Kind: dsc, Version: "v1", Value: "patch"}}
	throughV2 := []Fact{{Kind: dsc, Version: "v2", Value: "patch"}}
	for name, row := range map[string]struct {
		failure  Failure
		explains bool
	}{
		"its symptom after its cause": {Failure{Seen: []Fact{sparkRemoved}, Written: throughV1}, true},
		"its symptom with no cause":   {Failure{Seen: []Fact{sparkRemoved}, Written: throughV2}, false},
		"another field":               {Failure{Seen: []Fact{rayRemoved}, Written: throughV1}, false},
		"another value":               {Failure{Seen: []Fact{{Kind: dsc, Field: sparkState, Value: "null"}}, Written: throughV1}, false},
		"its symptom, and more":       {Failure{Seen: []Fact{sparkRemoved, rayRemoved}, Written: throughV1}, false},
		"a failure with no facts":     {Failure{Written: throughV1}, false},
	} {
		got := Explain(row.failure, []ID{UnguardedRules, V1WriteDropsComponents})
		if slices.Equal(got, []ID{V1WriteDropsComponents}) != row.explains || !row.explains && len(got) > 0 {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAnAdmissionIsExcusedOnlyForTheLastWrite(t *testing.T) {
	kueue := []Fact{{Kind: dsc, Version: "v2", Field: "spec.components.kueue.managementState", Value: "Managed"}}
	failure := Failure{Seen: []Fact{{Kind: dsc, Value: Admitted}}, Written: kueue, LastWritten: kueue}
	if len(Explain(failure, []ID{KueueManagedAdmitted})) != 1 {
		t.Error("the write that the defect is about is not excused")
	}
	failure.LastWritten = []Fact{{Kind: dsc, Version: "v2", Field: "metadata.name", Value: "second"}}
	if len(Explain(failure, []ID{KueueManagedAdmitted})) != 0 {
		t.Error("a later write is excused")
	}
}

func TestAFindingIsKnownOnlyByItsExactFieldAndSymptom(t *testing.T) {
	const reset = `after a patch through v1 that changed nothing, x went from "Managed" to "Removed"`
	const lostEntry = `written and read through v1beta1, status.crStatuses[a/b].statusReason went from "x" to null`
	const invalid = "the Pod of a Notebook is invalid: spec.containers[0].resources."
	const noLimit = invalid + "limits: Required value: Limit must be set for this"
	const badName = invalid + "requests[a b]: Invalid value: must be a standard name"
	const otherRule = "no such key: logs evaluating rule: a new one"
	for fact, want := range map[Fact]ID{
		{dsc, "", "older-clients", "spec.components.trainer.managementState", reset}:            V1WriteDropsComponents,
		{dsc, "", "older-clients", "spec.components.mlflowoperator.gateway.domain", reset}:      "",
		{dsc, "", "older-clients", "spec.components.ogx.managementState", reset}:                "",
		{dsc, "", "round-trip", "spec.components.trainer.managementState", reset}:               "",
		{dsci, "", "immutable-fields", "spec.monitoring.namespace", "is got round"}:             ImmutabilityBypassed,
		{dsci, "", "immutable-fields", "spec.brandNew", "is got round"}:                         "",
		{dsci, "", "rules-evaluate", "spec.monitoring", otherRule}:                              "",
		{"HardwareProfile", "", "valid-pod", "", noLimit}:                                       InvalidInjection,
		{"HardwareProfile", "", "valid-pod", "", badName}:                                       "",
		{preflight, "", "round-trip", "", lostEntry + ", as all of status.crStatuses[a/b] did"}: V1beta1LosesEntries,
		{preflight, "", "round-trip", "", lostEntry}:                                            "",
	} {
		if got := Identify(fact); got != want {
			t.Errorf("%+v: got %q, want %q", fact, got, want)
		}
	}
}
