package suite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/blang/semver/v4"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
)

// Tags that mean something to the runner.
const (
	// IDTag gives a scenario a name that stays the same when its title or its file changes.
	IDTag = "@id:"
	// DefectTag names a defect that breaks the scenario.
	DefectTag = "@defect:"
	// FlavourTag limits a scenario to one flavour.
	FlavourTag = "@flavour:"
	// NeedsTag and LacksTag limit it to the releases that have a capability, and to those that do not.
	NeedsTag = "@needs:"
	LacksTag = "@lacks:"
	// SinceTag and BeforeTag limit it by the version of the Open Data Hub operator.
	SinceTag  = "@since:"
	BeforeTag = "@before:"
	// ModuleTag names a module whose own work a scenario is about, so that a stand-in will not do.
	ModuleTag = "@module:"
	// StartsModulesTag has the module that admits a workload brought up before the scenario writes one.
	StartsModulesTag = "@starts-modules"
	// ProvisionalTag marks a scenario that rests on our opinion alone.
	ProvisionalTag = "@provisional"
	// SimulatorTag marks a scenario about the simulator itself, which no operator can influence.
	SimulatorTag = "@simulator"
)

// Traits are what a scenario's tags say to the runner.
type Traits struct {
	ID             string
	Defects        []defects.ID
	Flavours       []string
	Needs, Lacks   []release.Capability
	Since, Before  []semver.Version
	Modules        []string
	StartsModules  bool
	Provisional    bool
	AboutSimulator bool
}

// ParseTraits reads tags, and refuses one whose value means nothing.
func ParseTraits(tags []string) (Traits, error) {
	traits := Traits{
		StartsModules:  slices.Contains(tags, StartsModulesTag),
		Provisional:    slices.Contains(tags, ProvisionalTag),
		AboutSimulator: slices.Contains(tags, SimulatorTag),
	}
	for _, tag := range tags {
		name, value, hasValue := strings.Cut(tag, ":")
		if !hasValue {
			continue
		}
		if err := traits.add(name+":", value); err != nil {
			return traits, err
		}
	}
	return traits, nil
}

func (t *Traits) add(prefix, value string) (err error) {
	switch prefix {
	case IDTag:
		t.ID = value
	case DefectTag:
		if _, known := defects.Find(defects.ID(value)); !known {
			return fmt.Errorf("unknown defect %q: odhsim defects lists them", value)
		}
		t.Defects = append(t.Defects, defects.ID(value))
	case FlavourTag:
		if _, err := api.FlavourNamed(value); err != nil {
			return err
		}
		t.Flavours = append(t.Flavours, value)
	case NeedsTag:
		t.Needs = append(t.Needs, release.Capability(value))
		return release.Capability(value).Validate()
	case LacksTag:
		t.Lacks = append(t.Lacks, release.Capability(value))
		return release.Capability(value).Validate()
	case ModuleTag:
		t.Modules = append(t.Modules, value)
	case SinceTag:
		t.Since, err = appendRelease(t.Since, value)
	case BeforeTag:
		t.Before, err = appendRelease(t.Before, value)
	}
	return err
}

func appendRelease(releases []semver.Version, text string) ([]semver.Version, error) {
	version, err := semver.Parse(text)
	if err != nil {
		return releases, fmt.Errorf("release %q is not a version such as 3.4.0", text)
	}
	return append(releases, version), nil
}

// RuledOut says why a scenario is not for a flavour or a release of the platform. It is empty if it is for them.
func (t Traits) RuledOut(flavour string, r *release.Release, platformRelease string) string {
	if len(t.Flavours) > 0 && !slices.Contains(t.Flavours, flavour) {
		return "it is for flavour " + t.Flavours[0]
	}
	for _, capability := range t.Needs {
		if !r.Has(capability) {
			return fmt.Sprintf("it needs %s, which %s lacks", capability, r.NameFor(capability))
		}
	}
	for _, capability := range t.Lacks {
		if r.Has(capability) {
			return fmt.Sprintf("it is for releases without %s, and %s has that", capability, r.NameFor(capability))
		}
	}
	version, _ := semver.Parse(platformRelease)
	for _, since := range t.Since {
		if version.LT(since) {
			return "it is for releases since " + since.String()
		}
	}
	for _, before := range t.Before {
		if version.GTE(before) {
			return "it is for releases before " + before.String()
		}
	}
	return ""
}
