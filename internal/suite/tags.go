package suite

import (
	"errors"
	"fmt"
	"go/build/constraint"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/testbed"
)

// Tags that mean something to the runner.
const (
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
	// SchemaTag marks a scenario that the CRDs decide alone, with no controller or webhook.
	SchemaTag = "@schema"
)

func tagValues(tags []string, prefix string) []string {
	var values []string
	for _, tag := range tags {
		if value, ok := strings.CutPrefix(tag, prefix); ok {
			values = append(values, value)
		}
	}
	return values
}

func checkTags(tags []string) error {
	for _, id := range tagValues(tags, DefectTag) {
		if _, known := defects.Find(defects.ID(id)); !known {
			return fmt.Errorf("unknown defect %q: odhsim defects lists them", id)
		}
	}
	for _, name := range tagValues(tags, FlavourTag) {
		if _, err := api.FlavourNamed(name); err != nil {
			return err
		}
	}
	for _, release := range append(tagValues(tags, SinceTag), tagValues(tags, BeforeTag)...) {
		if _, err := semver.Parse(release); err != nil {
			return fmt.Errorf("release %q is not a version such as 3.4.0", release)
		}
	}
	return nil
}

// expectedDefects returns the scenario's defects that the target is expected to have.
func expectedDefects(tags []string, target testbed.Target) []defects.ID {
	var expected []defects.ID
	for _, id := range tagValues(tags, DefectTag) {
		if slices.Contains(target.Defects, defects.ID(id)) {
			expected = append(expected, defects.ID(id))
		}
	}
	return expected
}

// inapplicable says why the tags rule a cluster out, or returns nil.
func inapplicable(tags []string, cluster *testbed.Cluster) error {
	return ruledOut(tags, cluster.Target.Flavour.Name, cluster.PlatformRelease())
}

// Excludes reports whether tags keep a scenario from a flavour, or from a release of the platform.
func Excludes(tags []string, flavour, platformRelease string) bool {
	return errors.As(ruledOut(tags, flavour, platformRelease), new(testbed.Unavailable))
}

func ruledOut(tags []string, flavour, platformRelease string) error {
	if flavours := tagValues(tags, FlavourTag); len(flavours) > 0 && !slices.Contains(flavours, flavour) {
		return testbed.Unavailable("it is for flavour " + flavours[0])
	}
	release, err := semver.Parse(platformRelease)
	for _, since := range tagValues(tags, SinceTag) {
		if release.LT(semver.MustParse(since)) {
			return testbed.Unavailable("it is for releases since " + since)
		}
	}
	for _, before := range tagValues(tags, BeforeTag) {
		if release.GTE(semver.MustParse(before)) {
			return testbed.Unavailable("it is for releases before " + before)
		}
	}
	return err
}

var (
	filterWord = regexp.MustCompile(`@?[^\s()&|,!~@]+`)
	// godog writes "or" as a comma, which binds tighter than its &&.
	commaList = regexp.MustCompile(`[^&|(),]+(,[^&|(),]+)+`)
	operators = map[string]string{"and": "&&", "or": "||", "not": "!"}
)

// Filter keeps the scenarios whose tags satisfy an expression, in Cucumber's notation or godog's. Keeping none is an error.
func Filter(all []Scenario, expression string) ([]Scenario, error) {
	if strings.TrimSpace(expression) == "" {
		return all, nil
	}
	// Go's build constraints have the same grammar, once each tag is a number.
	var tags []string
	text := filterWord.ReplaceAllStringFunc(expression, func(word string) string {
		if operator := operators[word]; operator != "" {
			return operator
		}
		tags = append(tags, "@"+strings.TrimPrefix(word, "@"))
		return strconv.Itoa(len(tags) - 1)
	})
	text = strings.NewReplacer(",", "||", "~", "!").Replace(commaList.ReplaceAllString(text, "($0)"))
	parsed, err := constraint.Parse("//go:build " + text)
	if err != nil {
		return nil, fmt.Errorf("the filter %q is not an expression such as \"@admission and not @provisional\"", expression)
	}
	kept := slices.DeleteFunc(slices.Clone(all), func(s Scenario) bool {
		return !parsed.Eval(func(number string) bool {
			i, _ := strconv.Atoi(number)
			return i < len(tags) && slices.Contains(s.Tags, tags[i])
		})
	})
	if len(kept) == 0 {
		return nil, fmt.Errorf("the filter %q matches no scenario", expression)
	}
	return kept, nil
}
