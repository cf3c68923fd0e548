package suite

import (
	"fmt"
	"slices"
	"strings"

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
	// SinceTag and BeforeTag limit it to releases of the Open Data Hub operator.
	SinceTag  = "@since:"
	BeforeTag = "@before:"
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
	Since, Before  []semver.Version
	Provisional    bool
	AboutSimulator bool
}

// ParseTraits reads tags, and refuses one whose value means nothing.
func ParseTraits(tags []string) (Traits, error) {
	traits := Traits{Provisional: slices.Contains(tags, ProvisionalTag), AboutSimulator: slices.Contains(tags, SimulatorTag)}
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
	case SinceTag:
		t.Since, err = appendRelease(t.Since, value)
	case BeforeTag:
		t.Before, err = appendRelease(t.Before, value)
	}
	return err
}

func appendRelease(releases []semver.Version, text string) ([]semver.Version, error) {
	release, err := semver.Parse(text)
	if err != nil {
		return releases, fmt.Errorf("release %q is not a version such as 3.4.0", text)
	}
	return append(releases, release), nil
}

// RuledOut says why a scenario is not for a flavour or a release of the platform. It is empty if it is for them.
func (t Traits) RuledOut(flavour, platformRelease string) string {
	if len(t.Flavours) > 0 && !slices.Contains(t.Flavours, flavour) {
		return "it is for flavour " + t.Flavours[0]
	}
	release, _ := semver.Parse(platformRelease)
	if i := slices.IndexFunc(t.Since, release.LT); i >= 0 {
		return "it is for releases since " + t.Since[i].String()
	}
	if i := slices.IndexFunc(t.Before, release.GTE); i >= 0 {
		return "it is for releases before " + t.Before[i].String()
	}
	return ""
}
